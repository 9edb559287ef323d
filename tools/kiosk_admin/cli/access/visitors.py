"""The command that lets a visitor in."""

from collections.abc import Sequence

import click

from kiosk_admin.cli.people import asking_about_name, different_person_option
from kiosk_admin.cli.site_access import opened, say_changed

app = click.Group()


@app.command()
@click.argument("name", metavar="NAME")
@click.option("--door", multiple=True, help="A door to use. Repeat for more.")
@click.option("--every-door", is_flag=True, help="All doors.")
@click.option(
    "--from", "start", default="", metavar="TIME", help="A day, a time or both. Default: now."
)
@click.option(
    "--until", "end", default="", metavar="TIME", help="Default: the end of the first day."
)
@click.option("--hours", default="", help="Such as 09:00-17:00 or 'mon-fri 09:00-17:00'.")
@different_person_option
@click.pass_context
def visitor(
    context: click.Context,
    name: str,
    door: Sequence[str],
    every_door: bool,
    start: str,
    end: str,
    hours: str,
    different_person: bool,
) -> None:
    """Give a visitor a PIN for some doors, which lapses by itself.

    Example: kiosk-admin visitor "Grace Hopper" --door front --until 17:00
    """
    from kiosk_admin.operations.visitors import Visit, add_visitor

    if bool(door) == every_door:
        raise click.BadParameter("give either --door or --every-door")
    visit = Visit(door, every_door, start, end, hours)
    with opened(context) as site:
        made = asking_about_name(
            lambda sure: add_visitor(site, name, visit, different_person=sure), different_person
        )
    say_changed(
        f"{made.person.name} may use {'; '.join(made.may_use)}.",
        f"The visit is from {made.starts:%a %F %R} until {made.ends:%a %F %R}.",
        f"Their PIN is {made.pin}. It is not shown again.",
    )
