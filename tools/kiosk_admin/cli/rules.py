"""Commands that explain the rules."""

from enum import StrEnum
from typing import Annotated

import typer

from kiosk.command_line import new_app, print_json
from kiosk_admin.cli.site_access import Json, Name, opened, say, say_table

app = new_app("Rules.")


class Shown(StrEnum):
    hand = "hand"
    card = "card"
    pin = "pin"


@app.command()
def rules(context: typer.Context, as_json: Json = False) -> None:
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
def check(
    context: typer.Context,
    name: Name,
    door: Annotated[str | None, typer.Option(help="Default: a door with no name.")] = None,
    at: Annotated[str | None, typer.Option(help="On the building's clock. Default: now.")] = None,
    shown: Annotated[
        list[Shown] | None, typer.Option("--with", help="What they show. Default: a hand.")
    ] = None,
    untrusted_clock: Annotated[
        bool, typer.Option("--untrusted-clock", help="As a door that is unsure of the time.")
    ] = False,
    as_json: Json = False,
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
    raise typer.Exit(0 if answer.allowed else 1)
