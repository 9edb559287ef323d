"""Run the door, and act on it."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kiosk.command_line import as_wrong_usage, new_app, printable
from kiosk.config import load_config
from kiosk.names import encodable
from kiosk.times import parse_length, parse_moment

if TYPE_CHECKING:
    from kiosk.control import AnyAction

app = new_app("Run the door, and act on it.")

Via = Annotated[str, typer.Option(metavar="WHO", help="Who asked for this, for the event log.")]


def _seconds(text: str) -> float:
    with as_wrong_usage():
        return parse_length(text).total_seconds()


def _end(text: str) -> datetime:
    """A bare time is today's: one that has passed is refused, and not taken for tomorrow's."""
    with as_wrong_usage():
        return parse_moment(text, datetime.now(UTC))


def _act(context: typer.Context, action: "AnyAction", via: str = "") -> None:
    from msgspec.structs import replace

    from kiosk.control_client import DoorClient

    action = replace(action, via=encodable(via))
    print(printable(DoorClient(load_config(context.obj)).act(action)))


@app.command()
def run(context: typer.Context) -> None:
    """Run the door until it is stopped.

    With a video file as the camera, play it, wait for the door to lock, and exit.

    Example: kiosk --config kiosk.toml run
    """
    from kiosk.door.daemon import run_door

    run_door(context.obj)


@app.command()
def unlock(
    context: typer.Context,
    until: Annotated[
        datetime | None,
        typer.Option(parser=_end, metavar="TIME", help="Stay unlocked until then."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option("--for", parser=_seconds, metavar="LENGTH", help="Such as 45s or 2h."),
    ] = None,
    end: Annotated[
        bool, typer.Option("--end", help="Lock now, even in opening hours. Not a lockdown.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the opening hours that --end has ended.")
    ] = False,
    via: Via = "",
) -> None:
    """Unlock once, or for a while.

    Example: kiosk unlock --until 17:30
    """
    from kiosk.control import EndUnlock, ResumeHours, Unlock

    if (until is not None) + (seconds is not None) + end + resume > 1:
        raise typer.BadParameter("give only one of --until, --for, --end and --resume")
    action = EndUnlock() if end else ResumeHours() if resume else Unlock(until, seconds)
    _act(context, action, via)


@app.command()
def lockdown(
    context: typer.Context,
    end: Annotated[bool, typer.Option("--end", help="Return to normal.")] = False,
    via: Via = "",
) -> None:
    """Let nobody in, even after a restart. People can still leave.

    Example: kiosk lockdown
    """
    from kiosk.control import Lockdown

    _act(context, Lockdown(not end), via)


@app.command()
def block(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A person's name or id.")],
    end: Annotated[bool, typer.Option("--end", help="Let them in again.")] = False,
) -> None:
    """Shut one person out of this door at once, without the office.

    Example: kiosk block "Ada Byron"
    """
    from kiosk.control import Block

    _act(context, Block(encodable(name), not end))


@app.command()
def clear(
    context: typer.Context,
    what: Annotated[Literal["keypad", "lost-state"], typer.Argument(metavar="keypad|lost-state")],
) -> None:
    """End a keypad's lockout, or the lockdown of a door that has lost stored state.

    Example: kiosk clear keypad
    """
    from kiosk.control import Clear

    _act(context, Clear("keypad" if what == "keypad" else "lost_state"))


@app.command("relay-off")
def relay_off(context: typer.Context) -> None:
    """Switch the relay off after the door has been killed. systemd runs this.

    Example: kiosk relay-off
    """
    from kiosk.door.relay_off import switch_off

    switch_off(context.obj)
    print("The relay is off.")
