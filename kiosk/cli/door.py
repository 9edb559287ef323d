"""Run the door, and act on it."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

import click

from kiosk.command_line import as_wrong_usage, printable
from kiosk.config import load_config
from kiosk.names import encodable
from kiosk.times import parse_length, parse_moment

if TYPE_CHECKING:
    from kiosk.control import AnyAction

app = click.Group()

via_option = click.option(
    "--via", default="", metavar="WHO", help="Who asked for this, for the event log."
)


def _seconds(text: str) -> float:
    with as_wrong_usage():
        return parse_length(text).total_seconds()


def _end(text: str) -> datetime:
    """A bare time is today's: one that has passed is refused, and not taken for tomorrow's."""
    with as_wrong_usage():
        return parse_moment(text, datetime.now(UTC))


def _act(context: click.Context, action: "AnyAction", via: str = "") -> None:
    from msgspec.structs import replace

    from kiosk.control_client import DoorClient

    action = replace(action, via=encodable(via))
    print(printable(DoorClient(load_config(context.obj)).act(action)))


@app.command()
@click.pass_context
def run(context: click.Context) -> None:
    """Run the door until it is stopped.

    With a video file as the camera, play it, wait for the door to lock, and exit.

    Example: kiosk --config kiosk.toml run
    """
    from kiosk.door.daemon import run_door

    run_door(context.obj)


@app.command()
@click.option("--until", type=_end, metavar="TIME", help="Stay unlocked until then.")
@click.option("--for", "seconds", type=_seconds, metavar="LENGTH", help="Such as 45s or 2h.")
@click.option("--end", is_flag=True, help="Lock now, even in opening hours. Not a lockdown.")
@click.option("--resume", is_flag=True, help="Keep the opening hours that --end has ended.")
@via_option
@click.pass_context
def unlock(
    context: click.Context,
    until: datetime | None,
    seconds: float | None,
    end: bool,
    resume: bool,
    via: str,
) -> None:
    """Unlock once, or for a while.

    Example: kiosk unlock --until 17:30
    """
    from kiosk.control import EndUnlock, ResumeHours, Unlock

    if (until is not None) + (seconds is not None) + end + resume > 1:
        raise click.BadParameter("give only one of --until, --for, --end and --resume")
    action = EndUnlock() if end else ResumeHours() if resume else Unlock(until, seconds)
    _act(context, action, via)


@app.command()
@click.option("--end", is_flag=True, help="Return to normal.")
@via_option
@click.pass_context
def lockdown(context: click.Context, end: bool, via: str) -> None:
    """Let nobody in, even after a restart. People can still leave.

    Example: kiosk lockdown
    """
    from kiosk.control import Lockdown

    _act(context, Lockdown(not end), via)


@app.command()
@click.argument("name", help="A person's name or id.")
@click.option("--end", is_flag=True, help="Let them in again.")
@click.pass_context
def block(context: click.Context, name: str, end: bool) -> None:
    """Shut one person out of this door at once, without the office.

    Example: kiosk block "Ada Byron"
    """
    from kiosk.control import Block

    _act(context, Block(encodable(name), not end))


@app.command()
@click.argument("what", type=click.Choice(["keypad", "lost-state"]), metavar="keypad|lost-state")
@click.pass_context
def clear(context: click.Context, what: Literal["keypad", "lost-state"]) -> None:
    """End a keypad's lockout, or the lockdown of a door that has lost stored state.

    Example: kiosk clear keypad
    """
    from kiosk.control import Clear

    _act(context, Clear("keypad" if what == "keypad" else "lost_state"))


@app.command("relay-off")
@click.pass_context
def relay_off(context: click.Context) -> None:
    """Switch the relay off after the door has been killed. systemd runs this.

    Example: kiosk relay-off
    """
    from kiosk.door.relay_off import switch_off

    switch_off(context.obj)
    print("The relay is off.")
