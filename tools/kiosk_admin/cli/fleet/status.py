"""Commands that watch the doors, and work their locks."""

import signal
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from kiosk.command_line import as_wrong_usage, print_json
from kiosk.errors import KioskError
from kiosk.times import parse_length, parse_moment
from kiosk_admin.cli.fleet.bundles import door_names_argument
from kiosk_admin.cli.site_access import json_option, opened, say, say_table

if TYPE_CHECKING:
    from kiosk_admin.operations.fleet.locks import Order
    from kiosk_admin.operations.fleet.status import DoorStatus
    from kiosk_admin.site.store import Site

app = click.Group()

all_option = click.option("--all", "every_door", is_flag=True, help="Every door.")


@app.command()
@json_option
@click.pass_context
def status(context: click.Context, as_json: bool) -> None:
    """Show each door's health, lock, last contact and the changes that it lacks.

    Exits 1 if a door is faulty or cannot be reached.

    Example: kiosk-admin status
    """
    from kiosk_admin.operations.fleet.status import ask_doors, door_statuses, is_syncing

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
        raise SystemExit(1)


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
@click.pass_context
def sync(context: click.Context) -> None:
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
@click.argument("url", required=False, metavar="[URL]")
@click.option("--off", is_flag=True, help="Send no more alerts.")
@click.option("--test", is_flag=True, help="Send a test alert now.")
@click.pass_context
def webhook(context: click.Context, url: str | None, off: bool, test: bool) -> None:
    """Show or set the address that sync alerts when a door is in trouble for five minutes.

    Example: kiosk-admin webhook https://chat.example.org/hooks/doors --test
    """
    from kiosk_admin.operations.fleet.webhook import Alert, send_alert, set_webhook, webhook_url

    if off and (url is not None or test):
        raise click.BadParameter("give --off by itself")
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
@door_names_argument
@all_option
@click.option("--for", "length", metavar="LENGTH", help="Such as 45s or 2h.")
@click.option("--until", metavar="TIME", help="Stay unlocked until then.")
@click.option("--end", is_flag=True, help="Lock now, even in opening hours. Not a lockdown.")
@click.option("--resume", is_flag=True, help="Keep the opening hours that --end has ended.")
@click.pass_context
def unlock(
    context: click.Context,
    names: Sequence[str],
    every_door: bool,
    length: str | None,
    until: str | None,
    end: bool,
    resume: bool,
) -> None:
    """Unlock doors once, or for a while.

    Example: kiosk-admin unlock front --until 17:30
    """
    if (length is not None) + (until is not None) + end + resume > 1:
        raise click.BadParameter("give only one of --for, --until, --end and --resume")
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
@door_names_argument
@all_option
@click.option("--end", is_flag=True, help="Return to normal.")
@click.pass_context
def lockdown(context: click.Context, names: Sequence[str], every_door: bool, end: bool) -> None:
    """Let nobody in at these doors. People can still leave.

    Example: kiosk-admin lockdown --all
    """
    chosen = _chosen(names, every_door)
    with opened(context) as site:
        _order(site, chosen, "end_lockdown" if end else "lockdown")


def _chosen(names: Sequence[str], every_door: bool) -> list[str] | None:
    if bool(names) == every_door:
        raise click.BadParameter("name the doors, or give --all")
    return list(names) or None


def _order(
    site: "Site", names: list[str] | None, order: "Order", seconds: float | None = None
) -> None:
    from kiosk_admin.operations.fleet.locks import order_doors

    outcomes = order_doors(site, names, order, site.actor, seconds)
    say(*(f"{each.door}: {'' if each.done else 'FAILED: '}{each.text}" for each in outcomes))
    if failed := sum(not each.done for each in outcomes):
        raise KioskError(
            f"{failed} of {len(outcomes)} doors did not confirm it",
            "the order is not kept for later, so give it again",
        )
