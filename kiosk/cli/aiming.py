"""Commands for aiming and focusing the camera."""

import sys
from itertools import islice
from pathlib import Path

import click

from kiosk.command_line import print_json
from kiosk.config import load_config
from kiosk.errors import KioskError

app = click.Group()

json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


@app.command()
@click.option("--count", type=click.IntRange(min=1, max=10**9), help="Stop after so many readings.")
@json_option
@click.pass_context
def watch(context: click.Context, count: int | None, as_json: bool) -> None:
    """Show live figures for aiming and focusing the camera, until Ctrl-C.

    Hold a hand where people will, and turn the lens until the sharpness is at its best.

    Example: kiosk watch
    """
    from rich.live import Live

    from kiosk.diagnostics.camera.aiming import dashboard, figures_line, live_figures
    from kiosk.diagnostics.camera.viewfinder import pictures

    readings = islice(live_figures(pictures(load_config(context.obj))), count)
    if as_json:
        for figures in readings:
            print_json(figures)
    elif sys.stdout.isatty():
        with Live(auto_refresh=False) as live:
            for figures in readings:
                live.update(dashboard(figures), refresh=True)
    else:
        for figures in readings:
            click.echo(figures_line(figures))


@app.command()
@click.argument(
    "file",
    type=click.Path(path_type=Path),
    default=Path("snapshot.jpg"),
    help="A .jpg or .png file.",
)
@click.option(
    "--wait",
    type=click.FloatRange(min=0, max=600),
    default=2,
    metavar="SECONDS",
    help="How long to wait for a hand.",
)
@json_option
@click.pass_context
def snapshot(context: click.Context, file: Path, wait: float, as_json: bool) -> None:
    """Save one frame, with its landmarks and figures drawn on. Only you can read the file.

    Example: kiosk snapshot door.jpg --wait 10
    """
    from kiosk.diagnostics.camera.aiming import figures_line, figures_of
    from kiosk.diagnostics.camera.picture import best_of
    from kiosk.diagnostics.camera.snapshot import annotate
    from kiosk.diagnostics.camera.viewfinder import pictures
    from kiosk.diagnostics.output_file import open_output

    if file.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise click.BadParameter("the name must end in .jpg or .png", param_hint="FILE")
    picture = best_of(pictures(load_config(context.obj), full=True), wait)
    if picture is None:
        raise KioskError("the camera gave no frame: run `kiosk doctor`")
    with open_output(file) as output:
        output.write(annotate(picture, file.suffix.lower()))
    if as_json:
        print_json(figures_of(picture))
    else:
        click.echo(f"Saved {file}: {figures_line(figures_of(picture))}")
