"""Record an attempt at a real door, and replay it anywhere."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json, printable
from kiosk.config import load_config

if TYPE_CHECKING:
    from kiosk.recogniser.recording import Decision

app = click.Group()


def _in_words(decision: "Decision") -> str:
    outcome = "accepted" if decision.is_accepted else "refused"
    return printable(f"The door {outcome} the hand: {decision.reason}. {decision.detail}".strip())


@app.command()
@click.argument(
    "file",
    type=click.Path(path_type=Path),
    default=Path("attempt.recording"),
    help="Where to save it.",
)
@click.option(
    "--wait",
    type=click.FloatRange(min=0.1, max=600),
    default=30,
    metavar="SECONDS",
    help="For the attempt to begin.",
)
@click.pass_context
def record(context: click.Context, file: Path, wait: float) -> None:
    """Save your own next attempt, with its lamp times. Only you can read the file.

    The daemon must be running. It treats the attempt like any other, so the door may unlock.

    Example: sudo kiosk record front.recording
    """
    from kiosk.diagnostics.output_file import open_output
    from kiosk.diagnostics.recordings.file import write_recording
    from kiosk.recogniser.recording import record_attempt

    config = load_config(context.obj)
    invitation = "Show your own hand to the camera, as you would to get in."
    recording = record_attempt(config, wait, lambda: click.echo(invitation, err=True))
    with open_output(file) as output:
        write_recording(output, recording)
    if recording.decision:
        click.echo(_in_words(recording.decision))
    click.echo(
        f"Saved {len(recording.shots)} frames to {file}. They show your hand and whatever else "
        "was in view, so send the file only to someone you trust."
    )


@app.command()
@click.argument(
    "file", type=click.Path(path_type=Path), help="A file from `kiosk record`, or any video."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines.")
@click.pass_context
def replay(context: click.Context, file: Path, as_json: bool) -> None:
    """Run a recording or a video through the recogniser, and print each decision.

    It uses this door's bundle, but moves no pin and logs nothing. The daemon need not run.

    Example: sudo kiosk replay front.recording
    """
    from kiosk.diagnostics.recordings.file import is_recording, read_recording
    from kiosk.diagnostics.recordings.replay import Replayer, replayed_lines

    config = load_config(context.obj)
    if is_recording(file):
        recording = read_recording(file)
        if recording.decision:
            release = printable(recording.setup.release)
            click.echo(f"Recorded by release {release}. {_in_words(recording.decision)}", err=True)
        decisions = Replayer(config).recording(recording)
    else:
        decisions = Replayer(config).video(file)
        if config.board.lamp_pin is not None:
            click.echo("A video holds no lamp times, so the lamp is not checked.", err=True)
    replayed = None
    for replayed in decisions:
        if as_json:
            print_json(replayed)
        else:
            click.echo("\n".join(map(printable, replayed_lines(replayed))))
    if replayed is None:
        click.echo("No hand was shown for long enough to be judged.", err=True)
