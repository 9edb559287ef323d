"""Figures from the doors' events: visits by person and month, daily totals, and who struggles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from math import sqrt
from statistics import fmean, variance
from zoneinfo import ZoneInfo

import msgspec

from kiosk.errors import KioskError
from kiosk.events.causes import OTHER_THAN_THE_HAND
from kiosk.times import parse_date, start_of
from kiosk_admin.operations.logs.events import EventFilter, select
from kiosk_admin.operations.logs.periods import read_period
from kiosk_admin.site.events import DAY_SECONDS, MOST_DAYS
from kiosk_admin.site.people import ids_named, people_with_ids
from kiosk_admin.site.store import Site

RECENT_DAYS = 30

# Someone is often refused if a quarter of their recent attempts failed, and at least five.
FEWEST_REFUSALS = 5
REFUSED_SHARE = 0.25
RETRY_SECONDS = 30
MOST_REFUSALS_READ = 20_000
# Scores are falling if the last ten are a quarter below the first ten, and not by chance.
SCORES_COMPARED = 10
FALLEN_TO = 0.75
STANDARD_ERRORS = 3

_ENTRIES = (
    "door_events INDEXED BY door_events_by_person WHERE person_id = people.id AND kind = 'granted'"
)


class Visits(msgspec.Struct, frozen=True):
    month: str  # such as 2031-05
    person: str
    staff_number: str | None
    days: int  # on which they were let in
    entries: int  # through any door
    person_id: str


class DayTotal(msgspec.Struct, frozen=True):
    day: date
    entries: int
    refusals: int


class Struggling(msgspec.Struct, frozen=True):
    person: str
    why: str
    person_id: str


def monthly_visits(site: Site, month: str = "", person: str = "") -> list[Visits]:
    """By month and name, for whoever came. `month` may be a year, and is this month if empty."""
    with site.transaction(write=False):
        ids = ids_named(site, person) if person.strip() else []
        chosen = f"id IN ({','.join('?' * len(ids))})" if ids else "1"
        visits, zone = [], site.timezone
        for first in _months(month, site.today()):
            last = (first + timedelta(31)).replace(day=1)
            midnights = _midnights(first, last, zone)
            rows = site.db.execute(
                "SELECT name, staff_number, id, (SELECT count(*) * 100 + "
                f"count(DISTINCT {_day_number(midnights)}) FROM {_ENTRIES} "
                f"AND time >= ? AND time < ?) FROM people WHERE {chosen} ORDER BY name_key",
                (midnights[0], midnights[-1], *ids),
            )
            # A subquery gives one value, so the two counts come as one number.
            label = f"{first:%Y-%m}"
            visits += [
                Visits(label, name, number, counts % 100, counts // 100, key)
                for name, number, key, counts in rows
                if counts
            ]
    return visits


def _months(text: str, today: date) -> list[date]:
    """The first day of each month that the text names."""
    if found := re.fullmatch(r"([12][0-9]{3})(?:-(0?[1-9]|1[0-2]))?", text.strip()):
        months = [int(found[2])] if found[2] else range(1, 13)
        return [date(int(found[1]), month, 1) for month in months]
    if text.strip().lower() == "last":
        return [(today.replace(day=1) - timedelta(1)).replace(day=1)]
    try:
        return _months(f"{parse_date(text.strip() or 'today', today):%Y-%m}", today)
    except KioskError as error:
        raise KioskError(f"{text[:40]!r} is not a month", "write 2031-05, 2031 or last") from error


def _midnights(first: date, last: date, zone: ZoneInfo) -> list[float]:
    days = (first + timedelta(step) for step in range((last - first).days + 1))
    return [start_of(day, zone).timestamp() for day in days]


def _day_number(midnights: list[float]) -> str:
    """SQL for an event's day. A day that is shorter or longer is made up for at its noon."""
    shifts = "".join(
        f" + (time >= {start + DAY_SECONDS / 2}) * {DAY_SECONDS - (end - start)}"
        for start, end in pairwise(midnights)
        if end - start != DAY_SECONDS
    )
    return f"CAST((time - {midnights[0]}{shifts}) / {DAY_SECONDS} AS INTEGER)"


def daily_totals(site: Site, wanted: EventFilter) -> list[DayTotal]:
    """A total for every day of the period, which is by default its last 30. Kinds are ignored."""
    with site.transaction(write=False):
        zone = site.timezone
        start, end = read_period(site, wanted.since, wanted.until)
        last = datetime.fromtimestamp(min(end - 1, site.now().timestamp()), zone).date()
        first = last - timedelta(RECENT_DAYS - 1)
        if wanted.since.strip():
            first = max(datetime.fromtimestamp(start, zone).date(), last - timedelta(MOST_DAYS))
        edges = _midnights(first, last + timedelta(1), zone)
        days = list(pairwise(min(max(edge, start), end) for edge in edges))

        def counts(kind: str) -> Iterator[int]:
            selection = select(site, replace(wanted, kinds=[kind]))
            query = f"SELECT count(*) FROM {selection.source} AND time >= ? AND time < ?"
            return (site.value(query, *selection.values, *day) for day in days)

        totals = zip(counts("granted"), counts("denied"), strict=True)
        return [DayTotal(first + timedelta(step), *each) for step, each in enumerate(totals)]


def struggling(site: Site) -> list[Struggling]:
    """Active people who should be enrolled again. Events before their newest hand do not count."""
    with site.transaction(write=False):
        recent = site.now().timestamp() - RECENT_DAYS * DAY_SECONDS
        found: dict[str, list[str]] = {}
        for person_id, why in (*_often_refused(site, recent), *_falling(site, recent)):
            found.setdefault(person_id, []).append(why)
        return [
            Struggling(person.name, "; ".join(found[person.id]), person.id)
            for person in people_with_ids(site, list(found))
            if person.status == "active"
        ]


def _often_refused(site: Site, since: float) -> Iterator[tuple[str, str]]:
    """A hand that matched nobody is taken to be that of whoever got in there just afterwards."""
    rows = site.db.execute(
        "SELECT coalesce(person_id, (SELECT person_id FROM door_events "
        "INDEXED BY door_events_by_door WHERE door_id = refusal.door_id AND kind = 'granted' "
        "AND time BETWEEN refusal.time AND refusal.time + ? ORDER BY time LIMIT 1)), time "
        "FROM door_events AS refusal INDEXED BY door_events_by_kind "
        "WHERE kind = 'denied' AND time >= ? "
        f"AND reason NOT IN ({','.join('?' * len(OTHER_THAN_THE_HAND))}) "
        "ORDER BY time DESC LIMIT ?",
        (RETRY_SECONDS, since, *OTHER_THAN_THE_HAND, MOST_REFUSALS_READ),
    ).fetchall()
    if len(rows) == MOST_REFUSALS_READ:
        since = rows[-1][1]
    refusals = defaultdict(list)
    for person_id, when in rows:
        refusals[person_id].append(when)
    for person_id, times in refusals.items():
        if len(times) < FEWEST_REFUSALS:
            continue
        enrolled_at = site.value("SELECT max(added_at) FROM hands WHERE person_id = ?", person_id)
        if enrolled_at is None:
            continue
        count = sum(when >= enrolled_at for when in times)
        attempts = count + site.value(
            "SELECT count(*) FROM door_events "
            "WHERE person_id = ? AND kind = 'granted' AND time >= ?",
            person_id,
            max(since, enrolled_at),
        )
        if count >= max(FEWEST_REFUSALS, REFUSED_SHARE * attempts):
            yield person_id, f"refused in {count} of {attempts} recent attempts"


def _falling(site: Site, since: float) -> Iterator[tuple[str, str]]:
    def scores(order: str, after: str) -> str:
        return (
            f"(SELECT score FROM {_ENTRIES} AND time >= {after} AND score IS NOT NULL "
            f"ORDER BY time {order} LIMIT {SCORES_COMPARED})"
        )

    first, last = scores("ASC", "enrolled_at"), scores("DESC", "max(enrolled_at, ?1)")
    for person_id, *lists in site.db.execute(
        f"SELECT id, (SELECT json_group_array(score) FROM {first}), "
        f"(SELECT json_group_array(score) FROM {last}) FROM (SELECT person_id AS id, "
        "max(added_at) AS enrolled_at FROM hands GROUP BY 1) AS people "
        f"WHERE (SELECT avg(score) FROM {last}) < ?2 * (SELECT avg(score) FROM {first})",
        (since, FALLEN_TO),
    ):
        then, now = map(msgspec.json.decode, lists)
        if len(now) < SCORES_COMPARED / 2:
            continue
        chance = sqrt(variance(then) / len(then) + variance(now) / len(now))
        if fmean(then) - fmean(now) > STANDARD_ERRORS * chance:
            yield person_id, f"scores have fallen from {fmean(then):.1f} to {fmean(now):.1f}"
