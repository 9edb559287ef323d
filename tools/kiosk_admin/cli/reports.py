"""Commands that look back: events, visits, people who struggle at the door, and the audit log."""

import sys
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import as_wrong_usage, new_app
from kiosk_admin.cli.site_access import Json, Yes, confirm, opened, say, say_records, say_table

if TYPE_CHECKING:
    from msgspec import Struct

    from kiosk_admin.operations.periods import Page
    from kiosk_admin.site.store import Site

app = new_app("Reports.")

Person = Annotated[str, typer.Option(metavar="NAME", help="Only this person.", show_default=False)]
Since = Annotated[
    str,
    typer.Option(metavar="TIME", help="2h, 7d, today, 08:30 or 2031-01-31.", show_default=False),
]
Until = Annotated[str, typer.Option(metavar="TIME", help="Before this time.", show_default=False)]
Door = Annotated[str, typer.Option(metavar="NAME", help="Only this door.", show_default=False)]
Csv = Annotated[bool, typer.Option("--csv", help="For a spreadsheet.")]
Latest = Annotated[
    int | None, typer.Option("--latest", "-n", min=1, max=100_000, help="The last so many.")
]
ON_SCREEN = 50


@app.command()
def events(
    context: typer.Context,
    person: Person = "",
    door: Door = "",
    kind: Annotated[list[str] | None, typer.Option(help="Such as denied,fault.")] = None,
    since: Since = "",
    until: Until = "",
    latest: Latest = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show what happened at the doors, on the site's clock.

    It shows the latest 50 events. With --since, --json or --csv it gives all that match.

    Example: kiosk-admin events --person "Ada Byron" --since 7d
    """
    from kiosk.diagnostics.events.text import event_line
    from kiosk.events.record import parse_kinds
    from kiosk_admin.operations.events import DoorEvent, EventFilter, all_events, event_page
    from kiosk_admin.site.named import DOORS

    _one_format(as_json, as_csv)
    with as_wrong_usage("--kind"):
        wanted = EventFilter(person, door, parse_kinds(kind or ()), since, until)
    with opened(context) as site:
        _check_period(site, since, until)
        if latest or not (since or as_json or as_csv):
            found = _oldest_first(event_page(site, wanted, size=latest or ON_SCREEN), latest)
        else:
            found = all_events(site, wanted)
        if as_json or as_csv:
            say_records(site, DoorEvent, found, as_csv)
            return
        zone, width = site.timezone, max(map(len, DOORS.names(site).values()), default=0)
        lines = (event_line(each, zone=zone, place=f"{each.door:<{width}}  ") for each in found)
        if not sum(sys.stdout.write(f"{line}\n") for line in lines):
            typer.echo("No events match. `push` and `sync` bring them from the doors.", err=True)


@app.command()
def visits(
    context: typer.Context,
    month: Annotated[
        str, typer.Option(help="2031-05, 2031 or last. Default: this month.", show_default=False)
    ] = "",
    person: Person = "",
    daily: Annotated[
        bool, typer.Option("--daily", help="Totals for each of the last 30 days instead.")
    ] = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Count each person's visits in a month.

    Example: kiosk-admin visits --month last --csv
    """
    from kiosk_admin.operations import reports
    from kiosk_admin.operations.events import EventFilter

    _one_format(as_json, as_csv)
    if daily and month:
        raise typer.BadParameter("--daily does not go with --month")
    with opened(context) as site:
        if daily:
            days = reports.daily_totals(site, EventFilter(person))
            _report(site, reports.DayTotal, days, as_json, as_csv, "")
        else:
            found = reports.monthly_visits(site, month, person)
            _report(site, reports.Visits, found, as_json, as_csv, "No visits are on record then.")


@app.command()
def struggling(context: typer.Context, as_json: Json = False, as_csv: Csv = False) -> None:
    """List people who are often refused, or whose scores are falling.

    Enrol them again before they complain.

    Example: kiosk-admin struggling
    """
    from kiosk_admin.operations import reports

    _one_format(as_json, as_csv)
    nobody = "Nobody is often refused, and nobody's scores are falling."
    with opened(context) as site:
        _report(site, reports.Struggling, reports.struggling(site), as_json, as_csv, nobody)


@app.command()
def keep_events(
    context: typer.Context,
    days: Annotated[int | None, typer.Argument(metavar="[DAYS]")] = None,
    yes: Yes = False,
) -> None:
    """Show or set for how many days the site keeps the doors' events.

    Example: kiosk-admin keep-events 90
    """
    from kiosk_admin.site.events import days_kept, set_days_kept

    with opened(context) as site:
        if days is not None:
            with site.transaction(keep=False):
                too_old = set_days_kept(site, days)
            if too_old:
                confirm(f"Delete {too_old} older events?", yes)
            set_days_kept(site, days)
        say(f"The site keeps events for {days_kept(site)} days.")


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
    wanted = AuditFilter(person, by, since, until)
    with opened(context) as site:
        _check_period(site, since, until)
        if latest or not (since or as_json or as_csv):
            found = _oldest_first(audit_page(site, wanted, size=latest or ON_SCREEN), latest)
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


def _one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("--csv does not go with --json")


def _check_period(site: "Site", since: str, until: str) -> None:
    from kiosk_admin.operations.periods import read_period

    with as_wrong_usage():
        read_period(site, since, until)


def _oldest_first[Item](page: "Page[Item]", latest: int | None) -> Iterator[Item]:
    if page.older and not latest:
        typer.echo(f"These are the latest {ON_SCREEN}; --since or --latest gives more.", err=True)
    return reversed(page.items)


def _report[Record: "Struct"](
    site: "Site",
    kind: type[Record],
    records: Sequence[Record],
    as_json: bool,
    as_csv: bool,
    if_empty: str,
) -> None:
    if as_json or as_csv:
        say_records(site, kind, records, as_csv)
    elif records:
        fields = [name for name in kind.__struct_fields__ if name != "person_id"]
        headings = tuple(name.replace("_", " ").upper() for name in fields)
        rows = map(attrgetter(*fields), records)
        say_table([headings, *(tuple(["" if v is None else str(v) for v in row]) for row in rows)])
    else:
        say(if_empty)
