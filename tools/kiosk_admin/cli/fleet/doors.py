"""Commands for the list of doors, and for what they have reported."""

from pathlib import Path

import click

from kiosk.command_line import CommandList, print_json
from kiosk_admin.cli.site_access import (
    confirm_at_terminal,
    json_option,
    opened,
    say,
    say_changed,
    say_table,
    yes_option,
)

app = CommandList(help="Add, set up and remove doors, and see what they reported.")

address_option = click.option("--address", help="For SSH: USER@HOST, or USER@HOST:PORT.")
command_option = click.option("--command", help="What runs `kiosk` there. Default: kiosk.")

NEXT_STEP = "Pair it with `door pair`, or with a file from `pairing --door`."
SHARED_KEY = "It held the key of all unnamed doors, so pair those again."


@app.command()
@click.argument("name")
@address_option
@command_option
@click.pass_context
def add(context: click.Context, name: str, address: str | None, command: str | None) -> None:
    """Add a door. One with no address gets its bundles on a stick.

    Example: kiosk-admin door add front --address kiosk@front.local
    """
    from kiosk_admin.doors.registry import add_door

    with opened(context) as site:
        add_door(site, name, address, command)
    say(f"Added {name}. {NEXT_STEP}")


@app.command("set")
@click.argument("door")
@click.option("--opening-hours", metavar="SCHEDULE", help='Stay unlocked then, or "none".')
@click.option(
    "--second-factor/--no-second-factor",
    default=None,
    help="Ask for a card or PIN as well as the hand.",
)
@click.pass_context
def set_door_rules(
    context: click.Context, door: str, opening_hours: str | None, second_factor: bool | None
) -> None:
    """Set a door's opening hours, and whether a hand alone opens it.

    Example: kiosk-admin door set front --opening-hours office
    """
    from kiosk_admin.operations.fleet import doors

    if opening_hours is None and second_factor is None:
        raise click.BadParameter("give --opening-hours, --second-factor or --no-second-factor")
    with opened(context) as site:
        now_set = doors.set_door_rules(site, door, opening_hours, second_factor)
    say_changed(f"{now_set.door}: {now_set.description}.")


@app.command()
@click.argument("name")
@address_option
@command_option
@click.pass_context
def route(context: click.Context, name: str, address: str | None, command: str | None) -> None:
    """Change how a door is reached. An empty value clears it.

    Example: kiosk-admin door route front --address kiosk@192.0.2.7
    """
    from kiosk_admin.doors.registry import find_door, set_route

    with opened(context) as site:
        set_route(site, name, address, command)
        door = find_door(site, name)
    say(f"{door.name} is reached by {door.address or 'a stick'}.")


@app.command()
@click.argument("name")
@address_option
@command_option
@yes_option
@click.pass_context
def replace(
    context: click.Context, name: str, address: str | None, command: str | None, yes: bool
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
@click.argument("name")
@yes_option
@click.pass_context
def remove(context: click.Context, name: str, yes: bool) -> None:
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
@click.argument("name")
@click.pass_context
def pair(context: click.Context, name: str) -> None:
    """Send a door its pairing over SSH.

    Example: kiosk-admin door pair front
    """
    from kiosk_admin.operations.fleet.doors import pair_over_ssh

    with opened(context) as site:
        say(pair_over_ssh(site, name))


@app.command("list")
@json_option
@click.pass_context
def list_(context: click.Context, as_json: bool) -> None:
    """Show each door, the bundle that it is known to hold, and the changes that it lacks.

    Example: kiosk-admin door list
    """
    from kiosk_admin.operations.fleet.doors import door_states
    from kiosk_admin.site.changes import KINDS

    with opened(context) as site:
        doors = door_states(site)
    table = [("NAME", "ADDRESS", "BUNDLE", "LAST HEARD", "WAITS FOR")]
    for door in doors:
        heard = f"{door.heard_at:%F %R}" if door.heard_at else "never"
        waits = ", ".join(KINDS[kind] for kind in door.waits_for) if door.bundle else "a bundle"
        table.append(
            (door.name, door.address or "(stick)", str(door.bundle or "none"), heard, waits)
        )
    if as_json:
        for door in doors:
            print_json(door)
    elif doors:
        say_table(table)
    else:
        say("No doors yet. Add one with `door add NAME`.")


@app.command()
@click.argument("file", type=click.Path(path_type=Path), help="The output of `kiosk check-in`.")
@click.pass_context
def check_in(context: click.Context, file: Path) -> None:
    """Take in a door's state and events from a stick, as a push would.

    Example: kiosk-admin door check-in /media/stick/front.check-in
    """
    from kiosk_admin.operations.fleet.doors import take_check_in

    with opened(context) as site:
        taken = take_check_in(site, file, say)
    if taken.door is None:
        say("This door has no name, so its events are not kept.", *taken.warnings)
    else:
        say(
            f"{taken.door}: has bundle {taken.bundle or 'none'}; new events: {taken.new_events}",
            *(f"{taken.door}: warning: {warning}" for warning in taken.warnings),
        )
    if taken.new_enrolments:
        say(f"New enrolments: {taken.new_enrolments}; `approve` lists them.")


@app.command()
@click.argument("name")
@click.option("--last", type=click.IntRange(min=1, max=10**9), default=50, help="How many to show.")
@json_option
@click.pass_context
def events(context: click.Context, name: str, last: int, as_json: bool) -> None:
    """Show the events that were brought back from a door.

    Example: kiosk-admin door events front --last 200
    """
    from kiosk_admin.operations.logs.events import EventFilter, event_page

    with opened(context) as site:
        found = event_page(site, EventFilter(door=name), size=last).items[::-1]
    for event in found:
        if as_json:
            print_json(event)
        else:
            about = "  ".join(filter(None, [event.person, event.reason, event.detail]))
            say(f"{event.time:%F %T}  {event.kind:<11} {about}")
    if not found and not as_json:
        say("No events yet. `push` and `door check-in` bring them back.")


@app.command()
@click.argument("name")
@click.pass_context
def config(context: click.Context, name: str) -> None:
    """Print the configuration that was last brought back from a door, as TOML.

    Example: kiosk-admin door config front > kiosk.toml
    """
    from kiosk_admin.operations.fleet.doors import reported_configuration

    with opened(context) as site:
        click.echo(reported_configuration(site, name), nl=False)
