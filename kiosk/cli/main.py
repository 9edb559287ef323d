"""The entry point. A command imports its work when it is called, so that `--help` is quick."""

from pathlib import Path

import click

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
from kiosk.command_line import program, run_app
from kiosk.config import DEFAULT_PATH


@program()
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    default=DEFAULT_PATH,
    envvar="KIOSK_CONFIG",
    help="The door's configuration.",
)
@click.pass_context
def app(context: click.Context, config: Path) -> None:
    """Run and look after one door."""
    context.obj = config


for topic in (
    door,
    diagnose,
    events,
    aiming,
    recordings,
    bench,
    screen,
    bundles,
    integrations,
    pictures,
):
    app.commands.update(topic.app.commands)


def main() -> None:
    run_app(app)
