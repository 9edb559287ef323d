"""Commands for who may use which door: groups of people, groups of doors, and grants."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from kiosk.command_line import CommandList
from kiosk_admin.cli.site_access import opened, say, say_changed

if TYPE_CHECKING:
    from kiosk_admin.operations import access
    from kiosk_admin.site.people import PersonRecord

app = click.Group()
groups = CommandList(help="Make groups of people. Rights belong to groups.")
door_groups = CommandList(help="Make groups of doors.")
app.add_command(groups, "group")
app.add_command(door_groups, "door-group")

names_argument = click.argument("names", nargs=-1, required=True, metavar="NAME...")
doors_option = click.option("--door", multiple=True, help="A door. May be repeated.")
door_groups_option = click.option("--door-group", multiple=True, help="A group of doors.")
every_door_option = click.option(
    "--every-door", is_flag=True, help="Future and nameless doors too."
)


@groups.command("add")
@click.argument("group")
@click.pass_context
def add_group(context: click.Context, group: str) -> None:
    """Make a group, which at first may use no door.

    Example: kiosk-admin group add cleaners
    """
    from kiosk_admin.site.names.named import GROUPS

    with opened(context) as site:
        GROUPS.add(site, group)
    say(f"Added the group {group}. It may use no door until you `allow` it.")


@groups.command("remove")
@click.argument("group")
@click.pass_context
def remove_group(context: click.Context, group: str) -> None:
    """Delete a group. Its members lose its rights.

    Example: kiosk-admin group remove cleaners
    """
    from kiosk_admin.site.access import rights

    with opened(context) as site:
        members = rights.remove_group(site, group)
    say_changed(f"Removed the group {group} (people who lose its rights: {members}).")


@groups.command()
@click.argument("group")
@names_argument
@click.pass_context
def join(context: click.Context, group: str, names: Sequence[str]) -> None:
    """Put people in a group, and take them out of the default one.

    Example: kiosk-admin group join cleaners "Ada Byron" "Ben Stone"
    """
    from kiosk_admin.operations.access import join_group

    with opened(context) as site:
        _say_groups(join_group(site, group, names))


@groups.command()
@click.argument("group")
@names_argument
@click.pass_context
def leave(context: click.Context, group: str, names: Sequence[str]) -> None:
    """Take people out of a group. Someone in no group may use no door.

    Example: kiosk-admin group leave cleaners "Ada Byron"
    """
    from kiosk_admin.operations.access import leave_group

    with opened(context) as site:
        _say_groups(leave_group(site, group, names))


def _say_groups(people: list["PersonRecord"]) -> None:
    say_changed(*(f"{each.name}: groups {', '.join(each.groups) or 'none'}." for each in people))


@door_groups.command("set")
@click.argument("name")
@click.argument("doors", nargs=-1, required=True)
@click.pass_context
def set_door_group(context: click.Context, name: str, doors: Sequence[str]) -> None:
    """Make a group of exactly these doors.

    Example: kiosk-admin door-group set outside front back
    """
    from kiosk_admin.site.access import rights

    with opened(context) as site:
        rights.set_door_group(site, name, doors)
    say_changed(f"The door group {name} is {', '.join(doors)}.")


@door_groups.command("remove")
@click.argument("name")
@click.pass_context
def remove_door_group(context: click.Context, name: str) -> None:
    """Delete a group of doors, and the rights that were given through it.

    Example: kiosk-admin door-group remove outside
    """
    from kiosk_admin.site.names.named import DOOR_GROUPS

    with opened(context) as site:
        DOOR_GROUPS.remove(site, name)
    say_changed(f"Removed the door group {name}.")


@app.command()
@click.argument("group")
@doors_option
@door_groups_option
@every_door_option
@click.option("--schedule", help="Only then. Default: at any time.")
@click.pass_context
def allow(
    context: click.Context,
    group: str,
    door: Sequence[str],
    door_group: Sequence[str],
    every_door: bool,
    schedule: str | None,
) -> None:
    """Let a group use doors. This replaces its hours at those same doors.

    Example: kiosk-admin allow cleaners --door front --schedule nights
    """
    from kiosk_admin.operations import access

    where = _chosen_doors(every_door, door, door_group)
    with opened(context) as site:
        _say_grants(group, access.allow(site, group, where, schedule))


@app.command()
@click.argument("group")
@doors_option
@door_groups_option
@every_door_option
@click.pass_context
def disallow(
    context: click.Context,
    group: str,
    door: Sequence[str],
    door_group: Sequence[str],
    every_door: bool,
) -> None:
    """Take back a right that `allow` gave.

    Example: kiosk-admin disallow default --every-door
    """
    from kiosk_admin.operations import access

    where = _chosen_doors(every_door, door, door_group)
    with opened(context) as site:
        _say_grants(group, access.disallow(site, group, where))


def _chosen_doors(
    every_door: bool, doors: Sequence[str], door_groups: Sequence[str]
) -> "access.Doors":
    from kiosk_admin.operations import access

    if not (every_door or doors or door_groups):
        raise click.BadParameter("give --door, --door-group or --every-door")
    return access.Doors(every_door, doors, door_groups or ())


def _say_grants(group: str, grants: list[str]) -> None:
    say_changed(f"The group {group} may use:", *(f"  {each}" for each in grants or ["no door"]))
