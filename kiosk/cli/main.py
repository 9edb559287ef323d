"""The entry point. A command imports its work when it is called, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.cli import (
    aiming,
    bench,
    bundles,
    diagnose,
    door,
    events,
    integrations,
    pictures,
    recordings,
    screen,
)
from kiosk.command_line import Version, new_app, run_app
from kiosk.config import DEFAULT_PATH

app = new_app("Run and look after one door.")
app.add_typer(door.app)
app.add_typer(diagnose.app)
app.add_typer(events.app)
app.add_typer(aiming.app)
app.add_typer(recordings.app)
app.add_typer(bench.app)
app.add_typer(screen.app)
app.add_typer(bundles.app)
app.add_typer(integrations.app)
app.add_typer(pictures.app)


@app.callback()
def choose_config(
    context: typer.Context,
    config: Annotated[
        Path, typer.Option(envvar="KIOSK_CONFIG", help="The door's configuration.")
    ] = DEFAULT_PATH,
    _version: Version = False,
) -> None:
    context.obj = config


def main() -> None:
    run_app(app)
