"""The entry point. A command imports its work when it is called, so that `--help` is quick."""

from pathlib import Path
from typing import ClassVar

import click

from kiosk.command_line import CommandList, program, run_app
from kiosk_admin.cli import (
    credentials,
    demo,
    enrolment,
    invitations,
    pages,
    people,
    privacy,
    reports,
    staff_lists,
)
from kiosk_admin.cli import site as site_commands
from kiosk_admin.cli.access import hours, rights, rules, visitors
from kiosk_admin.cli.fleet import bundles, doors, status
from kiosk_admin.cli.research import explain, filters, papers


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


@program(OfficeCommands)
@click.option(
    "--site",
    type=click.Path(path_type=Path),
    default=Path("site"),
    envvar="KIOSK_SITE",
    help="The site's folder.",
)
@click.pass_context
def app(context: click.Context, site: Path) -> None:
    """Enrol people, set their rights, and bring both to the doors.

    `kiosk-admin COMMAND --help` gives an example of each command.
    """
    context.obj = site.absolute()  # or a message would read "no site in site"


for topic in (
    demo,
    site_commands,
    pages,
    enrolment,
    invitations,
    people,
    visitors,
    privacy,
    staff_lists,
    rules,
    rights,
    hours,
    bundles,
    status,
    reports,
    papers,
    explain,
    filters,
):
    app.commands.update(topic.app.commands)
app.add_command(credentials.cards, "card")
app.add_command(credentials.pins, "pin")
app.add_command(doors.app, "door")


def main() -> None:
    run_app(app)
