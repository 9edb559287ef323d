"""Commands for aiming and focusing the camera."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import print_json
from kiosk.config import load_config
from kiosk.errors import KioskError

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


@app.command()
def watch(
    context: typer.Context,
    count: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="Stop after so many readings.")
    ] = None,
    as_json: AsJson = False,
) -> None:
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
            typer.echo(figures_line(figures))


@app.command()
def snapshot(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A .jpg or .png file.")] = Path("snapshot.jpg"),
    wait: Annotated[
        float, typer.Option(min=0, max=600, metavar="SECONDS", help="How long to wait for a hand.")
    ] = 2,
    as_json: AsJson = False,
) -> None:
    """Save one frame, with its landmarks and figures drawn on. Only you can read the file.

    Example: kiosk snapshot door.jpg --wait 10
    """
    from kiosk.diagnostics.camera.aiming import figures_line, figures_of
    from kiosk.diagnostics.camera.picture import best_of
    from kiosk.diagnostics.camera.snapshot import annotate
    from kiosk.diagnostics.camera.viewfinder import pictures
    from kiosk.diagnostics.output_file import open_output

    if file.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise typer.BadParameter("the name must end in .jpg or .png", param_hint="FILE")
    picture = best_of(pictures(load_config(context.obj), full=True), wait)
    if picture is None:
        raise KioskError("the camera gave no frame: run `kiosk doctor`")
    with open_output(file) as output:
        output.write(annotate(picture, file.suffix.lower()))
    if as_json:
        print_json(figures_of(picture))
    else:
        typer.echo(f"Saved {file}: {figures_line(figures_of(picture))}")
