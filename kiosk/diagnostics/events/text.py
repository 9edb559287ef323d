"""Events and their summary, for a terminal or a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from typing import TextIO

import msgspec

from kiosk.command_line import printable
from kiosk.diagnostics.events.summary import MEASURES, Period, Summary
from kiosk.events.record import Event
from kiosk.spreadsheet import guard_cell

MOST_NAMES = 8


def local_time(moment: datetime, zone: tzinfo | None = None) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"


def figure(measure: str, value: float) -> str:
    return f"{measure} {value:.3g}" if abs(value) < 100 else f"{measure} {value:.0f}"


def event_line(
    event: Event, figures: bool = True, zone: tzinfo | None = None, place: str = ""
) -> str:
    """`place` follows the time, for a list of several doors' events."""
    values = {measure: getattr(event, measure) for measure in MEASURES if figures}
    parts = (
        event.person or event.person_id,
        event.reason,
        event.detail,
        event.user and f"by {event.user}",
        ", ".join(figure(name, value) for name, value in values.items() if value is not None),
    )
    doubt = " " if event.clock_trusted else "?"
    text = "  ".join(filter(None, parts))
    return printable(
        f"{local_time(event.time, zone)}{doubt} {place}{event.kind:<9} {text}".rstrip()
    )


def write_csv(
    records: Iterable[msgspec.Struct],
    file: TextIO,
    kind: type[msgspec.Struct] = Event,
    zone: tzinfo | None = None,
) -> None:
    """Times are written on the clock of `zone`, or else on this machine's."""
    file.write("\ufeff")  # without it, Excel misreads accents
    writer = csv.writer(file)
    writer.writerow(kind.__struct_fields__)
    writer.writerows(
        [_cell(value, zone) for value in msgspec.structs.astuple(record)] for record in records
    )


def _cell(value: object, zone: tzinfo | None) -> object:
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ", "seconds")
    return guard_cell(printable(value)) if isinstance(value, str) and value else value


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary.failing_since:
        yield f"Failing since {local_time(summary.failing_since)}."
    else:
        yield (
            "No lasting fault, and no run of failed attempts." if summary.before else "No attempts."
        )
    yield from (f"  {event_line(fault)}" for fault in summary.open_faults)
    if summary.before:
        yield from _period_lines("Before" if summary.since else "Attempts", summary.before)
    if summary.since:
        yield from _period_lines("Since", summary.since)
    if summary.shut_out or summary.not_let_in_since or summary.still_let_in:
        yield "\nFor whom"
        yield from _people_lines(summary)
    if summary.failing_since:
        yield "\nWhat changed just before"
        yield from (f"  {event_line(change)}" for change in summary.changes)
        if not summary.changes:
            yield "  Nothing in the log. Look at the light, the lens and the camera's aim."


def _period_lines(title: str, period: Period) -> Iterator[str]:
    yield f"\n{title}: {local_time(period.first)} to {local_time(period.last)}"
    share = period.refused / period.attempts
    yield f"  {period.refused} of {period.attempts} refused ({share:.0%})"
    yield from (printable(f"  {count:>5}  {why}") for why, count in period.reasons.items())
    if period.medians:
        yield "  median " + ", ".join(figure(*pair) for pair in period.medians.items())


def _people_lines(summary: Summary) -> Iterator[str]:
    for each in summary.shut_out[:MOST_NAMES]:
        times = "once" if each.refusals == 1 else f"{each.refusals} times"
        yield printable(
            f"  {each.person}: refused {times} since {local_time(each.since)}, {each.reason}"
        )
        yield from (f"    after {event_line(change)}" for change in each.changes[-1:])
    if (more := len(summary.shut_out) - MOST_NAMES) > 0:
        yield f"  and {more} more; --json lists all"
    if summary.not_let_in_since:
        yield f"  Let in before, but not since: {some_names(summary.not_let_in_since)}"
    if summary.still_let_in:
        yield f"  Let in at least once since: {some_names(summary.still_let_in)}"


def some_names(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES
    return printable(", ".join(names[:MOST_NAMES])) + (f" and {more} more" if more > 0 else "")
