"""Commands that watch the doors, and work their locks."""

import signal
import threading
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import as_wrong_usage, new_app, print_json
from kiosk.errors import KioskError
from kiosk.times import parse_length, parse_moment
from kiosk_admin.cli.bundles import DoorNames
from kiosk_admin.cli.site_access import Json, opened, say, say_table

if TYPE_CHECKING:
    from kiosk_admin.operations.locks import Order
    from kiosk_admin.operations.status import DoorStatus
    from kiosk_admin.site.store import Site

app = new_app("Watch the doors, and work their locks.")

All = Annotated[bool, typer.Option("--all", help="Every door.")]


@app.command()
def status(context: typer.Context, as_json: Json = False) -> None:
    """Show each door's health, lock, last contact and the changes that it lacks.

    Exits 1 if a door is faulty or cannot be reached.

    Example: kiosk-admin status
    """
    from kiosk_admin.operations.status import ask_doors, door_statuses, is_syncing

    with opened(context) as site:
        if not (syncing := is_syncing(site)):
            ask_doors(site)
        doors = door_statuses(site)
    if as_json:
        for door in doors:
            print_json(door)
    elif doors:
        _print_statuses(doors)
        if not syncing and any(door.lacks and door.address for door in doors):
            say("", "Sync is not running. Send the changes with `push`, or start `sync`.")
    else:
        say("This site has no doors yet. Add one with `door add NAME --address ...`.")
    if any(door.health in ("fault", "silent") for door in doors):
        raise typer.Exit(1)


def _print_statuses(doors: list["DoorStatus"]) -> None:
    def row(door: "DoorStatus") -> tuple[str, ...]:
        health = door.health.upper() if door.trouble_since else door.health
        since = f" since {door.trouble_since:%Y-%m-%d %H:%M}" if door.trouble_since else ""
        until = f" until {door.unlocked_until:%H:%M}" if door.unlocked_until else ""
        return (
            door.name,
            health + since if door.address else "no address",
            (door.lock or "-") + until,
            f"{door.heard_at:%Y-%m-%d %H:%M:%S}" if door.heard_at else "never",
            ", ".join(door.lacks) or "nothing",
        )

    say_table([("door", "health", "lock", "last contact", "lacks"), *map(row, doors)])
    lines = [
        f"{door.name}: {each.level}: {each.part}: {each.cause}"
        + (f" (at the door: {each.remedy})" if each.remedy else "")
        for door in doors
        for each in door.concerns
    ]
    if lines:
        say("", *lines)


@app.command()
def sync(context: typer.Context) -> None:
    """Keep running: send each change to the doors, and collect their events and health.

    `serve` does this too. Stop it with Ctrl-C.

    Example: kiosk-admin sync
    """
    from kiosk_admin.sync.loop import syncing

    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    with syncing(context.obj, say):
        say(f"Keeping the doors of {context.obj} up to date.")
        while not stop.wait(1):  # on Windows, an endless wait would not hear Ctrl-C
            pass


@app.command()
def webhook(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", show_default=False)] = None,
    off: Annotated[bool, typer.Option("--off", help="Send no more alerts.")] = False,
    test: Annotated[bool, typer.Option("--test", help="Send a test alert now.")] = False,
) -> None:
    """Show or set the address that sync alerts when a door is in trouble for five minutes.

    Example: kiosk-admin webhook https://chat.example.org/hooks/doors --test
    """
    from kiosk_admin.operations.webhook import Alert, send_alert, set_webhook, webhook_url

    if off and (url is not None or test):
        raise typer.BadParameter("give --off by itself")
    with opened(context) as site:
        if off or url is not None:
            set_webhook(site, url)
        url = webhook_url(site)
    if test and not url:
        raise KioskError("no webhook is set", "give its address")
    say(f"Alerts go to {url}" if url else "No webhook is set.")
    if test and url:
        send_alert(url, Alert(event="test"))
        say("It took the test alert.")


@app.command()
def unlock(
    context: typer.Context,
    names: DoorNames = None,
    every_door: All = False,
    length: Annotated[
        str | None, typer.Option("--for", metavar="LENGTH", help="Such as 45s or 2h.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stay unlocked until then.")
    ] = None,
    end: Annotated[
        bool, typer.Option("--end", help="Lock now, even in opening hours. Not a lockdown.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the opening hours that --end has ended.")
    ] = False,
) -> None:
    """Unlock doors once, or for a while.

    Example: kiosk-admin unlock front --until 17:30
    """
    if (length is not None) + (until is not None) + end + resume > 1:
        raise typer.BadParameter("give only one of --for, --until, --end and --resume")
    chosen, now, seconds = _chosen(names, every_door), datetime.now(UTC), None
    with opened(context) as site:
        with as_wrong_usage():
            if length is not None:
                seconds = parse_length(length).total_seconds()
            if until is not None:
                ends = parse_moment(until, now, site.timezone, needs_time=True)
                seconds = (ends - now).total_seconds()
        _order(
            site, chosen, "end_unlock" if end else "resume_hours" if resume else "unlock", seconds
        )


@app.command()
def lockdown(
    context: typer.Context,
    names: DoorNames = None,
    every_door: All = False,
    end: Annotated[bool, typer.Option("--end", help="Return to normal.")] = False,
) -> None:
    """Let nobody in at these doors. People can still leave.

    Example: kiosk-admin lockdown --all
    """
    chosen = _chosen(names, every_door)
    with opened(context) as site:
        _order(site, chosen, "end_lockdown" if end else "lockdown")


def _chosen(names: list[str] | None, every_door: bool) -> list[str] | None:
    if bool(names) == every_door:
        raise typer.BadParameter("name the doors, or give --all")
    return names or None


def _order(
    site: "Site", names: list[str] | None, order: "Order", seconds: float | None = None
) -> None:
    from kiosk_admin.operations.locks import order_doors

    outcomes = order_doors(site, names, order, site.actor, seconds)
    say(*(f"{each.door}: {'' if each.done else 'FAILED: '}{each.text}" for each in outcomes))
    if failed := sum(not each.done for each in outcomes):
        raise KioskError(
            f"{failed} of {len(outcomes)} doors did not confirm it",
            "the order is not kept for later, so give it again",
        )
