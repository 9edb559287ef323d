"""Commands that read and write staff lists."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import new_app
from kiosk_admin.cli.site_access import Out, opened, say, say_changed

app = new_app("Staff lists.")


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


@app.command("import")
def import_list(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE.csv")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    suspend_missing: Annotated[
        bool, typer.Option("--suspend-missing", help="Suspend everyone who is not on the list.")
    ] = False,
    resume_listed: Annotated[
        bool, typer.Option("--resume-listed", help="Resume the suspended who are on the list.")
    ] = False,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read a date such as 03/04/2031.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="For a file that is neither UTF-8 nor UTF-16.")
    ] = None,
) -> None:
    """Add and update people from a CSV file, all or nothing.

    It needs a "name" column. It also reads "staff number", "groups", "valid from",
    "valid until", "cards", "facility code", "pin", "unlock seconds" and "status".

    Example: kiosk-admin import staff.csv --suspend-missing --dry-run
    """
    from kiosk_admin.staff_import.importing import import_staff_list

    with opened(context) as site:
        outcome = import_staff_list(
            site,
            file,
            dry_run=dry_run,
            suspend_missing=suspend_missing,
            resume_listed=resume_listed,
            date_order=date_order,
            encoding=encoding,
        )
    lines = [*outcome.changes, *(f"note: {note}" for note in outcome.notes)]
    if dry_run:
        say(*lines, f"Dry run: nothing was stored. Changes: {len(outcome.changes)}.")
    elif outcome.changes:
        say_changed(*lines, f"Changes: {len(outcome.changes)}.")
    else:
        say(*lines, "No changes.")


@app.command("export")
def export_list(context: typer.Context, out: Out) -> None:
    """Write everyone but the revoked to a CSV file for `import`.

    Example: kiosk-admin export --out staff.csv
    """
    from kiosk_admin.site.exporting import export_staff_list

    with opened(context, out) as site:
        count = export_staff_list(site, out)
    say(f"Wrote {out} (people: {count}).")
