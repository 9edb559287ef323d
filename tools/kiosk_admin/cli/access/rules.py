"""Commands that explain the rules."""

from collections.abc import Sequence
from enum import StrEnum

import click

from kiosk.command_line import ValueChoice, print_json
from kiosk_admin.cli.site_access import json_option, name_argument, opened, say, say_table

app = click.Group()


class Shown(StrEnum):
    hand = "hand"
    card = "card"
    pin = "pin"


@app.command()
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """Show the groups' rights, doors, schedules and holidays.

    Example: kiosk-admin rules
    """
    from kiosk_admin.site.access.overview import overview

    with opened(context) as site:
        found = overview(site)
    if as_json:
        print_json(found)
        return
    door_groups = {name: ", ".join(doors) or "no door" for name, doors in found.door_groups.items()}
    say(f"Time zone: {found.timezone}")
    for title, items in (
        ("Groups", found.groups),
        ("Doors", found.doors),
        ("Door groups", door_groups),
        ("Schedules", found.schedules),
        ("Holidays", found.holidays),
    ):
        if items:
            say("", title)
            say_table(("", name, str(item)) for name, item in items.items())


@app.command()
@name_argument
@click.option("--door", help="Default: a door with no name.")
@click.option("--at", help="On the building's clock. Default: now.")
@click.option(
    "--with",
    "shown",
    type=ValueChoice(Shown),
    multiple=True,
    help="What they show. Default: a hand.",
)
@click.option("--untrusted-clock", is_flag=True, help="As a door that is unsure of the time.")
@json_option
@click.pass_context
def check(
    context: click.Context,
    name: str,
    door: str | None,
    at: str | None,
    shown: Sequence[Shown],
    untrusted_clock: bool,
    as_json: bool,
) -> None:
    """May this person open this door at this time, and why?

    It exits 1 if not.

    Example: kiosk-admin check "Ada Byron" --door front --at "2031-03-30 02:30"
    """
    from kiosk_admin.site.access.question import ask

    factors = [each.value for each in shown or [Shown.hand]]
    with opened(context) as site:
        answer = ask(site, name, door, at, factors, trusted_clock=not untrusted_clock)
    if as_json:
        print_json(answer)
    else:
        place = answer.door or "a door with no name"
        verdict = "Yes" if answer.allowed else "No"
        say(
            f"{verdict}: {answer.person} at {place}, {answer.time:%a %Y-%m-%d %H:%M %Z}.",
            f"Why: {answer.detail}.",
            *(f"Note: {note}." for note in answer.notes),
        )
    raise SystemExit(0 if answer.allowed else 1)
