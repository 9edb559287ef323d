"""The door's end of a guided enrolment over SSH."""

import sys

import click

from kiosk.command_line import print_json
from kiosk.config import load_config

app = click.Group()


@app.command(hidden=True)
@click.pass_context
def send_pictures(context: click.Context) -> None:
    """Print the camera's picture as JSON, and another for each line of input.

    `kiosk-admin enroll --door` runs it. Example: kiosk send-pictures < /dev/null
    """
    from kiosk.recogniser.pictures import watch_pictures

    for picture in watch_pictures(load_config(context.obj), full=True):
        print_json(picture)
        if not sys.stdin.readline():
            return
