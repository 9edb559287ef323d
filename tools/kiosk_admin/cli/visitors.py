"""The command that lets a visitor in."""

from typing import Annotated, Any

import typer

from kiosk.command_line import new_app
from kiosk_admin.cli.people import DifferentPerson, asking_about_name
from kiosk_admin.cli.site_access import opened, say_changed

app = new_app("Visitors.")


def _time_option(name: str, summary: str) -> Any:
    return typer.Option(name, metavar="TIME", help=summary, show_default=False)


@app.command()
def visitor(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    door: Annotated[list[str] | None, typer.Option(help="A door to use. Repeat for more.")] = None,
    every_door: Annotated[bool, typer.Option("--every-door", help="All doors.")] = False,
    start: Annotated[str, _time_option("--from", "A day, a time or both. Default: now.")] = "",
    end: Annotated[str, _time_option("--until", "Default: the end of the first day.")] = "",
    hours: Annotated[
        str, typer.Option(help="Such as 09:00-17:00 or 'mon-fri 09:00-17:00'.", show_default=False)
    ] = "",
    different_person: DifferentPerson = False,
) -> None:
    """Give a visitor a PIN for some doors, which lapses by itself.

    Example: kiosk-admin visitor "Grace Hopper" --door front --until 17:00
    """
    from kiosk_admin.operations.visitors import Visit, add_visitor

    if bool(door) == every_door:
        raise typer.BadParameter("give either --door or --every-door")
    visit = Visit(door or (), every_door, start, end, hours)
    with opened(context) as site:
        made = asking_about_name(
            lambda sure: add_visitor(site, name, visit, different_person=sure), different_person
        )
    say_changed(
        f"{made.person.name} may use {'; '.join(made.may_use)}.",
        f"The visit is from {made.starts:%a %F %R} until {made.ends:%a %F %R}.",
        f"Their PIN is {made.pin}. It is not shown again.",
    )
