"""The command that reads the door's log."""

import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import click

from kiosk.command_line import as_wrong_usage, print_json
from kiosk.config import load_config
from kiosk.events.record import Event, EventQuery, Kind, parse_kinds
from kiosk.names import encodable
from kiosk.times import parse_moment

app = click.Group()

LATEST_ON_SCREEN = 20
MOST_EVENTS = 10_000_000


def _moment(text: str) -> datetime:
    with as_wrong_usage():
        return parse_moment(text, datetime.now(UTC), past=True)


def _kinds(texts: Sequence[str]) -> tuple[Kind, ...]:
    with as_wrong_usage("--kind"):
        return parse_kinds(texts)


@app.command()
@click.option("--kind", multiple=True, help="Such as denied,fault.")
@click.option("--person", metavar="NAME", help="Or a person's id.")
@click.option("--reason", help="Such as 'too dark'.")
@click.option("--since", type=_moment, metavar="TIME", help="2h, 7d, today, 08:30 or 2027-01-31.")
@click.option("--until", type=_moment, metavar="TIME", help="Before this time.")
@click.option(
    "--latest", "-n", type=click.IntRange(min=1, max=MOST_EVENTS), help="The last so many."
)
@click.option("--follow", "-f", is_flag=True, help="Then wait for more.")
@click.option("--summary", is_flag=True, help="Since when it fails, for whom, and what changed.")
@click.option("--json", "as_json", is_flag=True, help="An object a line.")
@click.option("--csv", "as_csv", is_flag=True, help="For a spreadsheet.")
@click.pass_context
def events(
    context: click.Context,
    kind: Sequence[str],
    person: str | None,
    reason: str | None,
    since: datetime | None,
    until: datetime | None,
    latest: int | None,
    follow: bool,
    summary: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show the door's log, whether the daemon runs or not.

    It shows the latest 20 events. With --since, --json or --csv it gives all that match.

    Example: kiosk events --kind denied --since 2h
    """
    from kiosk.control.event_reader import read_events
    from kiosk.diagnostics.events.lookups import follow_events, read_summary
    from kiosk.diagnostics.events.text import summary_lines

    if as_csv and (as_json or summary):
        raise click.BadParameter("--csv does not go with --json or --summary")
    if summary and (follow or kind or reason):
        raise click.BadParameter("--summary does not go with --follow, --kind or --reason")
    if not (latest or since or summary) and (follow or not (as_json or as_csv)):
        latest = LATEST_ON_SCREEN
    query = EventQuery(
        kinds=_kinds(kind),
        person=person and encodable(person),
        reason=reason and encodable(reason),
        since=since,
        until=until,
        latest=latest,
    )
    config = load_config(context.obj)
    if summary and as_json:
        print_json(read_summary(config, query))
    elif summary:
        print("\n".join(summary_lines(read_summary(config, query))))
    elif follow:
        found = follow_events(config, query, lambda notice: click.echo(notice, err=True))
        _print(_flushed(found), as_json, as_csv)
    else:
        _print(read_events(config, query), as_json, as_csv)


def _flushed(found: Iterable[Event]) -> Iterable[Event]:
    for event in found:
        yield event
        sys.stdout.flush()


def _print(found: Iterable[Event], as_json: bool, as_csv: bool) -> None:
    from kiosk.diagnostics.events.text import event_line, write_csv
    from kiosk.ipc.messages import encode_line

    if as_json:
        sys.stdout.buffer.writelines(map(encode_line, found))
    elif as_csv:
        write_csv(found, sys.stdout)
    elif not sum(sys.stdout.write(f"{event_line(event)}\n") for event in found):
        click.echo("No events match.", err=True)
