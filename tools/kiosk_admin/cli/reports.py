"""Commands that look back: events, visits, people who struggle at the door, and the audit log."""

import sys
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

import click

from kiosk.command_line import as_wrong_usage
from kiosk_admin.cli.site_access import (
    confirm,
    json_option,
    opened,
    say,
    say_records,
    say_table,
    yes_option,
)

if TYPE_CHECKING:
    from msgspec import Struct

    from kiosk_admin.operations.logs.audit import AuditFilter
    from kiosk_admin.operations.logs.events import EventFilter
    from kiosk_admin.operations.logs.periods import Page
    from kiosk_admin.site.store import Site

app = click.Group()

person_option = click.option("--person", default="", metavar="NAME", help="Only this person.")
since_option = click.option(
    "--since", default="", metavar="TIME", help="2h, 7d, today, 08:30 or 2031-01-31."
)
until_option = click.option("--until", default="", metavar="TIME", help="Before this time.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="For a spreadsheet.")
latest_option = click.option(
    "--latest", "-n", type=click.IntRange(min=1, max=100_000), help="The last so many."
)
ON_SCREEN = 50


@app.command()
@person_option
@click.option("--door", default="", metavar="NAME", help="Only this door.")
@click.option("--kind", multiple=True, help="Such as denied,fault.")
@since_option
@until_option
@latest_option
@json_option
@csv_option
@click.pass_context
def events(
    context: click.Context,
    person: str,
    door: str,
    kind: Sequence[str],
    since: str,
    until: str,
    latest: int | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show what happened at the doors, on the site's clock.

    It shows the latest 50 events. With --since, --json or --csv it gives all that match.

    Example: kiosk-admin events --person "Ada Byron" --since 7d
    """
    from kiosk.diagnostics.events.text import event_line
    from kiosk.events.record import parse_kinds
    from kiosk_admin.operations.logs.events import DoorEvent, EventFilter, all_events, event_page
    from kiosk_admin.site.names.named import DOORS

    _one_format(as_json, as_csv)
    with as_wrong_usage("--kind"):
        wanted = EventFilter(person, door, parse_kinds(kind), since, until)
    with opened(context) as site:
        found = _read_log(site, wanted, event_page, all_events, latest, as_json or as_csv)
        if as_json or as_csv:
            say_records(site, DoorEvent, found, as_csv)
            return
        zone, width = site.timezone, max(map(len, DOORS.names(site).values()), default=0)
        lines = (event_line(each, zone=zone, place=f"{each.door:<{width}}  ") for each in found)
        if not sum(sys.stdout.write(f"{line}\n") for line in lines):
            click.echo("No events match. `push` and `sync` bring them from the doors.", err=True)


@app.command()
@click.option("--month", default="", help="2031-05, 2031 or last. Default: this month.")
@person_option
@click.option("--daily", is_flag=True, help="Totals for each of the last 30 days instead.")
@json_option
@csv_option
@click.pass_context
def visits(
    context: click.Context, month: str, person: str, daily: bool, as_json: bool, as_csv: bool
) -> None:
    """Count each person's visits in a month.

    Example: kiosk-admin visits --month last --csv
    """
    from kiosk_admin.operations.logs import reports
    from kiosk_admin.operations.logs.events import EventFilter

    _one_format(as_json, as_csv)
    if daily and month:
        raise click.BadParameter("--daily does not go with --month")
    with opened(context) as site:
        if daily:
            days = reports.daily_totals(site, EventFilter(person))
            _report(site, reports.DayTotal, days, as_json, as_csv, "")
        else:
            found = reports.monthly_visits(site, month, person)
            _report(site, reports.Visits, found, as_json, as_csv, "No visits are on record then.")


@app.command()
@json_option
@csv_option
@click.pass_context
def struggling(context: click.Context, as_json: bool, as_csv: bool) -> None:
    """List people who are often refused, or whose scores are falling.

    Enrol them again before they complain.

    Example: kiosk-admin struggling
    """
    from kiosk_admin.operations.logs import reports

    _one_format(as_json, as_csv)
    nobody = "Nobody is often refused, and nobody's scores are falling."
    with opened(context) as site:
        _report(site, reports.Struggling, reports.struggling(site), as_json, as_csv, nobody)


@app.command()
@click.argument("days", type=int, required=False, metavar="[DAYS]")
@yes_option
@click.pass_context
def keep_events(context: click.Context, days: int | None, yes: bool) -> None:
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
@person_option
@click.option("--by", default="", metavar="USER", help="Only this user or login.")
@since_option
@until_option
@latest_option
@json_option
@csv_option
@click.pass_context
def audit(
    context: click.Context,
    person: str,
    by: str,
    since: str,
    until: str,
    latest: int | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show who changed what, by command or on a page.

    It shows the latest 50 changes. With --since, --json or --csv it gives all that match.

    Example: kiosk-admin audit --person "Ada Byron"
    """
    from kiosk_admin.operations.logs.audit import AuditFilter, Entry, all_entries, audit_page

    _one_format(as_json, as_csv)
    wanted = AuditFilter(person, by, since, until)
    with opened(context) as site:
        found = _read_log(site, wanted, audit_page, all_entries, latest, as_json or as_csv)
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
        raise click.BadParameter("--csv does not go with --json")


def _read_log[Filter: "EventFilter | AuditFilter", Item](
    site: "Site",
    wanted: Filter,
    read_page: Callable[["Site", Filter, None, int], "Page[Item]"],
    read_all: Callable[["Site", Filter], Iterator[Item]],
    latest: int | None,
    for_a_program: bool,
) -> Iterator[Item]:
    """The latest entries, or all of them if --since or a format asks for that. Oldest first."""
    from kiosk_admin.operations.logs.periods import read_period

    with as_wrong_usage():
        read_period(site, wanted.since, wanted.until)
    if not latest and (wanted.since or for_a_program):
        return read_all(site, wanted)
    page = read_page(site, wanted, None, latest or ON_SCREEN)
    if page.older and not latest:
        click.echo(f"These are the latest {ON_SCREEN}; --since or --latest gives more.", err=True)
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
