"""Commands for the list of doors, and for what they have reported."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from kiosk.command_line import new_app, print_json, printable
from kiosk.errors import KioskError
from kiosk_admin.cli.site_access import (
    Json,
    Yes,
    changing,
    confirm_at_terminal,
    opened,
    say,
    say_changed,
    say_table,
)

app = new_app("Add, set up and remove doors, and see what they reported.")

Address = Annotated[str | None, typer.Option(help="For SSH: USER@HOST, or USER@HOST:PORT.")]
Command = Annotated[str | None, typer.Option(help="What runs `kiosk` there. Default: kiosk.")]

NEXT_STEP = "Pair it with `door pair`, or with a file from `pairing --door`."
SHARED_KEY = "It held the key of all unnamed doors, so pair those again."


@app.command()
def add(
    context: typer.Context, name: str, address: Address = None, command: Command = None
) -> None:
    """Add a door. One with no address gets its bundles on a stick.

    Example: kiosk-admin door add front --address kiosk@front.local
    """
    from kiosk_admin.doors.registry import add_door

    with opened(context) as site:
        add_door(site, name, address, command)
    say(f"Added {name}. {NEXT_STEP}")


@app.command("set")
def set_door_rules(
    context: typer.Context,
    door: str,
    opening_hours: Annotated[
        str | None, typer.Option(metavar="SCHEDULE", help='Stay unlocked then, or "none".')
    ] = None,
    second_factor: Annotated[
        bool | None, typer.Option(help="Ask for a card or PIN as well as the hand.")
    ] = None,
) -> None:
    """Set a door's opening hours, and whether a hand alone opens it.

    Example: kiosk-admin door set front --opening-hours office
    """
    from kiosk_admin.site.access import rights
    from kiosk_admin.site.access.overview import overview
    from kiosk_admin.site.named import DOORS, is_none

    if opening_hours is None and second_factor is None:
        raise typer.BadParameter("give --opening-hours, --second-factor or --no-second-factor")
    with changing(context) as site:
        door = DOORS.spelling(site, door)
        if opening_hours is not None:
            rights.set_opening_hours(site, door, None if is_none(opening_hours) else opening_hours)
        if second_factor is not None:
            rights.set_second_factor(site, door, second_factor)
        now_set = overview(site).doors[door]
    say_changed(f"{door}: {now_set}.")


@app.command()
def route(
    context: typer.Context, name: str, address: Address = None, command: Command = None
) -> None:
    """Change how a door is reached. An empty value clears it.

    Example: kiosk-admin door route front --address kiosk@192.0.2.7
    """
    from kiosk_admin.doors.registry import find_door, set_route

    with opened(context) as site:
        set_route(site, name, address, command)
        door = find_door(site, name)
    say(f"{door.name} is reached by {door.address or 'a stick'}.")


@app.command()
def replace(
    context: typer.Context,
    name: str,
    address: Address = None,
    command: Command = None,
    yes: Yes = False,
) -> None:
    """Give a door's name, rights and history to new hardware, and shut out the old.

    Example: kiosk-admin door replace front
    """
    from kiosk_admin.doors.registry import find_door, replace_door

    with opened(context) as site:
        name = find_door(site, name).name
        confirm_at_terminal(f"Shut out the hardware that is now {name}?", yes)
        shared = replace_door(site, name, address, command)
    say(f"The old {name} can read no later bundle. Set up the new one. {NEXT_STEP}")
    if shared:
        say(SHARED_KEY)


@app.command()
def remove(context: typer.Context, name: str, yes: Yes = False) -> None:
    """Forget a door, with its rights and events. It can read no later bundle.

    Example: kiosk-admin door remove shed
    """
    from kiosk_admin.doors.registry import find_door, remove_door

    with opened(context) as site:
        name = find_door(site, name).name
        confirm_at_terminal(f"Remove {name}, with its rights and events?", yes)
        shared = remove_door(site, name)
    say(f"Removed {name}. It keeps working on its last bundle until it is wiped.")
    if shared:
        say(SHARED_KEY)


@app.command()
def pair(context: typer.Context, name: str) -> None:
    """Send a door its pairing over SSH.

    Example: kiosk-admin door pair front
    """
    from kiosk.bundle.records import encode_record
    from kiosk_admin.doors.keys import pairing_for
    from kiosk_admin.doors.registry import find_door
    from kiosk_admin.doors.ssh import run_on

    with opened(context) as site:
        door, pairing = find_door(site, name), pairing_for(site, name)
    try:
        answer = run_on(door, "pair", "-", send=encode_record(pairing), seconds=180)
    except KioskError as error:
        raise KioskError(printable(f"{door.name}: {error}")) from error
    say(answer.decode(errors="replace"))


@app.command("list")
def list_(context: typer.Context, as_json: Json = False) -> None:
    """Show each door, and the bundle that it is known to hold.

    Example: kiosk-admin door list
    """
    from kiosk_admin.doors.registry import list_doors
    from kiosk_admin.site.removal import doors_awaiting_erasure, doors_awaiting_revocation

    with opened(context) as site:
        doors, zone = list_doors(site), site.timezone
        revoking, erasing = doors_awaiting_revocation(site), doors_awaiting_erasure(site)
    table = [("NAME", "ADDRESS", "BUNDLE", "LAST HEARD", "WAITS FOR")]
    for door in doors:
        heard = datetime.fromtimestamp(int(door.heard_at), zone) if door.heard_at else None
        row = {
            "name": door.name,
            "address": door.address,
            "bundle": door.bundle_number,
            "heard_at": heard,
            "waits_for_revocation": door.name in revoking,
            "waits_for_erasure": door.name in erasing,
        }
        if as_json:
            print_json(row)
        bundle, when = str(door.bundle_number or "none"), f"{heard:%F %R}" if heard else "never"
        awaited = {"a revocation": revoking, "an erasure": erasing}
        late = ", ".join(what for what, names in awaited.items() if door.name in names)
        table.append((door.name, door.address or "(stick)", bundle, when, late))
    if as_json:
        return
    if doors:
        say_table(table)
    else:
        say("No doors yet. Add one with `door add NAME`.")


@app.command()
def check_in(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The output of `kiosk check-in`.")],
) -> None:
    """Take in a door's state and events from a stick, as a push would.

    Example: kiosk-admin door check-in /media/stick/front.check-in
    """
    from kiosk_admin.doors.check_ins import take_file

    with opened(context) as site:
        for line in take_file(site, file):
            say(line)


@app.command()
def events(
    context: typer.Context,
    name: str,
    last: Annotated[int, typer.Option(min=1, max=10**9, help="How many to show.")] = 50,
    as_json: Json = False,
) -> None:
    """Show the events that were brought back from a door.

    Example: kiosk-admin door events front --last 200
    """
    from kiosk_admin.doors.check_ins import stored_events
    from kiosk_admin.doors.registry import find_door

    with opened(context) as site:
        found, zone = stored_events(site, find_door(site, name), last), site.timezone
    for event in found:
        if as_json:
            print_json(event)
        else:
            about = "  ".join(filter(None, [event.person, event.reason, event.detail]))
            say(f"{event.time.astimezone(zone):%F %T}  {event.kind:<11} {about}")
    if not found and not as_json:
        say("No events yet. `push` and `door check-in` bring them back.")


@app.command()
def config(context: typer.Context, name: str) -> None:
    """Print the configuration that was last brought back from a door, as TOML.

    Example: kiosk-admin door config front > kiosk.toml
    """
    from kiosk_admin.doors.registry import find_door

    with opened(context) as site:
        stored = find_door(site, name).configuration
    if stored is None:
        raise KioskError(f"{name!r} has not reported its configuration yet: push to it")
    typer.echo(msgspec.toml.encode(msgspec.json.decode(stored)), nl=False)
