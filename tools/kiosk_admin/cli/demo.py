"""Show the whole product at work, with no hardware."""

import signal
import sys
from pathlib import Path

import click

from kiosk.errors import KioskError
from kiosk_admin.cli.site_access import say

app = click.Group()


@app.command()
@click.option(
    "--camera",
    type=click.IntRange(min=0),
    metavar="N",
    help="Use your own hand at this webcam; the first is 0.",
)
@click.option("--browser", is_flag=True, help="Open the page at once.")
@click.option("--office", is_flag=True, help="Try the office's pages, on a drawn site.")
def demo(camera: int | None, browser: bool, office: bool) -> None:
    """Watch a simulated door at work, with no hardware.

    It enrols some drawn hands, and plays them, a stranger and a photograph to the real daemon.
    Then someone enrols herself at the door, and gets in once the office has approved it.
    It keeps nothing, and exits 1 if the door does the wrong thing.
    With --office it serves the office's pages, with live simulated doors, until Ctrl-C.

    Example: kiosk-admin demo --browser
    """
    if office and camera is not None:
        raise click.BadParameter("with --office, enrol your own hand from the browser's camera")
    if sys.platform == "win32":
        raise KioskError("the demo runs a door, which Windows cannot; run it under WSL")

    from tempfile import TemporaryDirectory

    from kiosk_admin.demo.story import play_camera, play_synthetic

    for ending in (signal.SIGTERM, signal.SIGHUP):  # stop the door and delete the hands, as Ctrl-C
        signal.signal(ending, signal.default_int_handler)
    with TemporaryDirectory(prefix="kiosk-demo-") as folder:
        if office:
            from kiosk_admin.demo.office import play_office

            play_office(Path(folder), say, browser=browser)
        elif camera is None:
            play_synthetic(Path(folder), click.echo, browser=browser)
        else:
            play_camera(Path(folder), str(camera), click.echo, browser=browser)
