"""The command that reads the door's log."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from kiosk.command_line import as_wrong_usage, print_json
from kiosk.config import load_config
from kiosk.events.record import Event, EventQuery, Kind, parse_kinds
from kiosk.names import encodable
from kiosk.times import parse_moment

app = typer.Typer()

LATEST_ON_SCREEN = 20
MOST_EVENTS = 10_000_000


def _moment(text: str) -> datetime:
    with as_wrong_usage():
        return parse_moment(text, datetime.now(UTC), past=True)


def _kinds(texts: list[str]) -> tuple[Kind, ...]:
    with as_wrong_usage("--kind"):
        return parse_kinds(texts)


def _time_option(meaning: str) -> Any:
    return typer.Option(parser=_moment, metavar="TIME", help=meaning)


@app.command()
def events(
    context: typer.Context,
    kind: Annotated[list[str] | None, typer.Option(help="Such as denied,fault.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Or a person's id.")] = None,
    reason: Annotated[str | None, typer.Option(help="Such as 'too dark'.")] = None,
    since: Annotated[datetime | None, _time_option("2h, 7d, today, 08:30 or 2027-01-31.")] = None,
    until: Annotated[datetime | None, _time_option("Before this time.")] = None,
    latest: Annotated[
        int | None, typer.Option("--latest", "-n", min=1, max=MOST_EVENTS, help="The last so many.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Then wait for more.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Since when it fails, for whom, and what changed.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="An object a line.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="For a spreadsheet.")] = False,
) -> None:
    """Show the door's log, whether the daemon runs or not.

    It shows the latest 20 events. With --since, --json or --csv it gives all that match.

    Example: kiosk events --kind denied --since 2h
    """
    from kiosk.control.event_reader import read_events
    from kiosk.diagnostics.events.lookups import follow_events, read_summary
    from kiosk.diagnostics.events.text import summary_lines

    if as_csv and (as_json or summary):
        raise typer.BadParameter("--csv does not go with --json or --summary")
    if summary and (follow or kind or reason):
        raise typer.BadParameter("--summary does not go with --follow, --kind or --reason")
    if not (latest or since or summary) and (follow or not (as_json or as_csv)):
        latest = LATEST_ON_SCREEN
    query = EventQuery(
        kinds=_kinds(kind or []),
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
        found = follow_events(config, query, lambda notice: typer.echo(notice, err=True))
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
        typer.echo("No events match.", err=True)
