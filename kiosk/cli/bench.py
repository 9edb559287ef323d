"""The command that times this machine."""

import click

from kiosk.cli.diagnose import json_option
from kiosk.command_line import print_json
from kiosk.config import load_config

app = click.Group()


@app.command()
@click.option("--runs", type=click.IntRange(min=1, max=10_000), default=50, help="Of each stage.")
@json_option
@click.pass_context
def bench(context: click.Context, runs: int, as_json: bool) -> None:
    """Time each stage of recognition on this machine, with this door's bundle.

    It uses neither the camera nor the pins, so the door may keep running.

    Example: sudo kiosk bench
    """
    from kiosk.diagnostics.bench import time_stages, timing_lines

    timings = time_stages(load_config(context.obj), runs)
    if as_json:
        print_json(timings)
    else:
        click.echo("\n".join(timing_lines(timings)))
