"""Since when has the door been failing, for whom, and what changed then? Pure."""

import copy
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import get_args

import msgspec

from kiosk.access import policy
from kiosk.control import Fault
from kiosk.events.record import Event, Kind

ATTEMPTS: tuple[Kind, ...] = ("granted", "denied")
CHANGES: tuple[Kind, ...] = (
    "bundle",
    "started",
    "stopped",
    "fault",
    "recovered",
    "clock",
    "action",
)
MEASURES = ("score", "brightness", "sharpness")
# Refusals that show the door at work. They count neither for it nor against it.
RIGHTFUL = {
    *get_args(policy.Reason),
    *("blocked", "lockdown", "panel_refused", "unknown_card", "wrong_pin"),
} - {"clock_untrusted", "unknown_door"}

# Counting back from the last attempt, a refusal adds two and an admission takes one away. So a
# bad run is one in which over a third are refused, and at least three.
REFUSAL_WEIGHT = 2
BAD_RUN_WEIGHT = 5
GOOD_RUN_ATTEMPTS = 10  # so many admissions part an earlier failure from this one
MOST_CHANGES = 5
CHANGES_WITHIN = timedelta(days=7)


class Period(msgspec.Struct, frozen=True):
    first: datetime
    last: datetime
    attempts: int
    refused: int
    reasons: dict[str, int]
    medians: dict[str, float]


class ShutOut(msgspec.Struct, frozen=True):
    """Someone whom the door knows, and has only refused of late."""

    person: str
    since: datetime
    refusals: int
    reason: str
    changes: list[Event]


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    failing_since: datetime | None
    open_faults: list[Event]
    before: Period | None  # every attempt, if the door is not failing
    since: Period | None
    changes: list[Event]  # the last ones that led up to the failure
    shut_out: list[ShutOut]
    # A hand that is not recognised has no name, so who has gone missing is the only clue.
    not_let_in_since: list[str]
    still_let_in: list[str]


def summarise(events: Iterable[Event], present: Sequence[Fault] = ()) -> Summary:
    """Events count in the order of their ids, and not of their times, which may jump.

    The daemon's `present` faults give the latest causes, and those that a full disk left unlogged.
    """
    events = sorted(events, key=_place)
    attempts = [event for event in events if event.kind in ATTEMPTS]
    notable = [event for event in events if event.kind in CHANGES]
    faults, changes = _open_faults(notable, present), list(_real_changes(notable))
    start = start_of_bad_run(attempts)
    before, since = attempts[:start], attempts[start:]
    onset = min([*since[:1], *faults], key=_place, default=None)
    still_let_in = _let_in(since)
    admitted = set(still_let_in)
    missing = [name for name in _let_in(before) if name not in admitted]
    return Summary(
        failing_since=onset.time if onset else None,
        open_faults=faults,
        before=_period(before),
        since=_period(since),
        changes=_leading_up_to(onset, changes) if onset else [],
        shut_out=_shut_out(attempts, changes),
        not_let_in_since=missing if since else [],
        still_let_in=still_let_in,
    )


def start_of_bad_run(attempts: Sequence[Event]) -> int:
    """The index at which the present run of refusals began, or the length if there is none."""
    start, weight, heaviest = len(attempts), 0, 0
    for index in reversed(range(len(attempts))):
        if attempts[index].reason in RIGHTFUL:
            continue
        weight += REFUSAL_WEIGHT if attempts[index].kind == "denied" else -1
        if weight > heaviest:
            start, heaviest = index, weight
        elif weight <= heaviest - GOOD_RUN_ATTEMPTS:
            break
    return start if heaviest >= BAD_RUN_WEIGHT else len(attempts)


def _open_faults(changes: Sequence[Event], present: Sequence[Fault]) -> list[Event]:
    """A fault that a restart did not mend keeps its first time, and takes its latest cause."""
    faults: dict[str, Event] = {}
    before_restart: dict[str, Event] = {}
    for event in changes:
        if event.kind == "started":
            before_restart, faults = faults, {}
        elif event.kind == "fault":
            first = faults.get(event.reason) or before_restart.pop(event.reason, event)
            faults[event.reason] = copy.replace(first, detail=event.detail)
        elif event.kind == "recovered":
            faults.pop(event.reason, None)
    for fault in present:
        first = faults.get(fault.part) or Event(time=fault.since, kind="fault", reason=fault.part)
        faults[fault.part] = copy.replace(first, detail=fault.cause)
    stop = [event for event in changes[-1:] if event.kind == "stopped" and not present]
    return [*faults.values(), *stop]


def _real_changes(events: Sequence[Event]) -> Iterator[Event]:
    """Each start logs its bundle and its clock again, and an unlock leaves nothing changed."""
    previous: dict[Kind, str] = {}
    for event in events:
        was, previous[event.kind] = previous.get(event.kind), event.detail
        if event.kind == "started" and was not in (None, event.detail):
            yield copy.replace(event, detail=f"{event.detail} (CHANGED from {was})")
        elif event.kind in ("bundle", "clock") and was == event.detail:
            continue
        elif event.reason not in ("unlock", "end_unlock"):
            yield event


def _leading_up_to(onset: Event, changes: Sequence[Event]) -> list[Event]:
    end = bisect_left(changes, _place(onset), key=_place)
    earlier = changes[max(0, end - MOST_CHANGES) : end]
    return [each for each in earlier if onset.time - each.time <= CHANGES_WITHIN]


def _place(event: Event) -> float:
    """One that is not stored yet comes last."""
    return event.id or math.inf


def _let_in(attempts: Sequence[Event]) -> list[str]:
    """The most frequent first."""
    names = Counter(each.person for each in attempts if each.kind == "granted" and each.person)
    return [name for name, _ in names.most_common()]


def _shut_out(attempts: Sequence[Event], changes: Sequence[Event]) -> list[ShutOut]:
    runs: dict[str, list[Event]] = {}
    for attempt in attempts:
        if attempt.person_id and attempt.kind == "denied":
            runs.setdefault(attempt.person_id, []).append(attempt)
        elif attempt.person_id:
            runs.pop(attempt.person_id, None)
    return [
        ShutOut(
            person=run[-1].person or person_id,
            since=run[0].time,
            refusals=len(run),
            reason=run[-1].reason,
            changes=_leading_up_to(run[0], changes),
        )
        for person_id, run in reversed(runs.items())
    ]


def _period(attempts: Sequence[Event]) -> Period | None:
    if not attempts:
        return None
    reasons = Counter(attempt.reason for attempt in attempts if attempt.kind == "denied")
    medians = {}
    for measure in MEASURES:
        if values := [value for each in attempts if (value := getattr(each, measure)) is not None]:
            medians[measure] = median(values)
    return Period(
        first=attempts[0].time,
        last=attempts[-1].time,
        attempts=len(attempts),
        refused=reasons.total(),
        reasons=dict(reasons.most_common()),
        medians=medians,
    )
