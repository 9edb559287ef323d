"""The entry point. A command imports its work when it is called, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, ClassVar

import typer

from kiosk.command_line import CommandList, Version, new_app, run_app
from kiosk_admin.cli import (
    bundles,
    credentials,
    demo,
    doors,
    enrolment,
    explain,
    filters,
    hours,
    invitations,
    pages,
    papers,
    people,
    privacy,
    reports,
    rights,
    rules,
    staff_lists,
    status,
    visitors,
)
from kiosk_admin.cli import site as site_commands


class OfficeCommands(CommandList):
    sections: ClassVar = {
        "Start": "demo init serve login",
        "Hands": "enroll invite approve consent-text identify explain remove-hand",
        "People": "list show add visitor set rename card pin suspend resume revoke",
        "Staff lists": "import import-answers export",
        "Privacy": "consent export-person erase",
        "Rights": "rules check group door-group allow disallow schedule holiday",
        "Doors": "status unlock lockdown sync webhook door push pairing build sign rekey",
        "Reports": "events visits struggling audit keep-events",
        "The site": "timezone backup restore",
        "Research": "evaluate experiments learn-filters",
    }


app = new_app(
    "Enrol people, set their rights, and bring both to the doors. "
    "`kiosk-admin COMMAND --help` gives an example of each command.",
    OfficeCommands,
)
app.add_typer(demo.app)
app.add_typer(site_commands.app)
app.add_typer(pages.app)
app.add_typer(enrolment.app)
app.add_typer(invitations.app)
app.add_typer(people.app)
app.add_typer(visitors.app)
app.add_typer(credentials.cards, name="card")
app.add_typer(credentials.pins, name="pin")
app.add_typer(privacy.app)
app.add_typer(staff_lists.app)
app.add_typer(rules.app)
app.add_typer(rights.app)
app.add_typer(hours.app)
app.add_typer(bundles.app)
app.add_typer(status.app)
app.add_typer(doors.app, name="door")
app.add_typer(reports.app)
app.add_typer(papers.app)
app.add_typer(explain.app)
app.add_typer(filters.app)


@app.callback()
def choose_site(
    context: typer.Context,
    site: Annotated[Path, typer.Option(envvar="KIOSK_SITE", help="The site's folder.")] = Path(
        "site"
    ),
    _version: Version = False,
) -> None:
    context.obj = site.absolute()  # or a message would read "no site in site"


def main() -> None:
    run_app(app)
