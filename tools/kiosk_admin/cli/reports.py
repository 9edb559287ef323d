"""Commands that look back: events, visits, people who struggle at the door, and the audit log."""

from typing import Annotated

import typer

from kiosk.command_line import new_app
from kiosk_admin.cli.site_access import Json, opened, say, say_records, say_table

app = new_app("Reports.")

Person = Annotated[str, typer.Option(metavar="NAME", help="Only this person.", show_default=False)]
Since = Annotated[
    str,
    typer.Option(metavar="TIME", help="2h, 7d, today, 08:30 or 2031-01-31.", show_default=False),
]
Until = Annotated[str, typer.Option(metavar="TIME", help="Before this time.", show_default=False)]
Csv = Annotated[bool, typer.Option("--csv", help="For a spreadsheet.")]
Latest = Annotated[
    int | None, typer.Option("--latest", "-n", min=1, max=100_000, help="The last so many.")
]
ON_SCREEN = 50
MORE = "There are earlier ones; --since or --latest shows them."


@app.command()
def audit(
    context: typer.Context,
    person: Person = "",
    by: Annotated[
        str, typer.Option(metavar="USER", help="Only this user or login.", show_default=False)
    ] = "",
    since: Since = "",
    until: Until = "",
    latest: Latest = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show who changed what, by command or on a page.

    It shows the latest 50 changes. With --since, --json or --csv it gives all that match.

    Example: kiosk-admin audit --person "Ada Byron"
    """
    from kiosk_admin.operations.audit import AuditFilter, Entry, all_entries, audit_page

    _one_format(as_json, as_csv)
    wanted, more = AuditFilter(person, by, since, until), False
    with opened(context) as site:
        if latest or not (since or as_json or as_csv):
            page = audit_page(site, wanted, size=latest or ON_SCREEN)
            found, more = iter(page.items[::-1]), bool(page.older and not latest)
        else:
            found = all_entries(site, wanted)
        if as_json or as_csv:
            say_records(site, Entry, found, as_csv)
            return
        rows = [(f"{e.time:%F %T}", e.actor, e.person or "", e.action, e.detail) for e in found]
    if rows:
        say_table([("TIME", "BY", "PERSON", "CHANGE", "DETAIL"), *rows])
    else:
        say("No changes match.")
    if more:
        typer.echo(MORE, err=True)


def _one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("--csv does not go with --json")
