"""Weekly schedules and holidays, and how they are written: "mon-fri 08:00-12:00 13:00-17:30"."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from kiosk.access.rules import HOLIDAY, MINUTES_PER_DAY, Window
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.times import parse_date
from kiosk_admin.site.names.named import SCHEDULES, clean_name
from kiosk_admin.site.store import Site

MAX_HOLIDAY_DAYS = 366

_DAYS = [*(name.lower() for name in calendar.day_name), "holidays"]
_DAY_SETS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_EXAMPLE = "as in 'mon-fri 08:00-12:00 13:00-17:30' or 'sat,holiday 22:00-06:00'"


def parse_windows(text: str) -> set[Window]:
    """Days, then their hours, any number of times. Hours that end before they start run on."""
    plain = re.sub(r" ?(?:[-–—]|\bto\b) ?", "-", name_key(text))
    groups = re.findall(r"([a-z][^\d]*)(\d[^a-z]*)", plain)
    if not groups or "".join(map("".join, groups)) != plain:
        raise KioskError(f"cannot read {text!r}; give days and then hours, {_EXAMPLE}")
    return {
        Window(day, *_parse_hours(hours))
        for day_words, hour_words in groups
        for days in re.findall(r"[^ ,;:]+", day_words)
        for day in _parse_days(days)
        for hours in re.findall(r"[^ ,;]+", hour_words)
    }


def _parse_days(text: str) -> list[int]:
    ends = [
        next((day for day, name in enumerate(_DAYS) if name.startswith(word) and word[2:]), -1)
        for word in _DAY_SETS.get(text, text).split("-")
    ]
    if ends == [HOLIDAY]:
        return ends
    if -1 in ends or HOLIDAY in ends or len(ends) > 2:
        raise KioskError(f"{text!r} is not a day or a run of days; write them {_EXAMPLE}")
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def _parse_hours(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d\d?)[:.]([0-5]\d)-(\d\d?)[:.]([0-5]\d)", text)
    if not match:
        raise KioskError(f"{text!r} is not a span of 24-hour times; write them {_EXAMPLE}")
    start, end = (int(match[hour]) * 60 + int(match[hour + 1]) for hour in (1, 3))
    if start >= MINUTES_PER_DAY or end > MINUTES_PER_DAY or start == end:
        raise KioskError(f"{text!r} is not a span of time; a whole day is 00:00-24:00")
    if end < start and len(match[3]) == 1:  # 9:00-5:00 must not open the night
        raise KioskError(
            f"{text!r} is ambiguous; end it at {int(match[3]) + 12}:{match[4]} for the afternoon, "
            f"or at 0{match[3]}:{match[4]} for the next morning"
        )
    return start, end if end > start else end + MINUTES_PER_DAY


def format_windows(windows: Iterable[Window]) -> str:
    hours_by_day = defaultdict(list)
    for window in sorted(windows):
        end = window.end_minute - MINUTES_PER_DAY * (window.end_minute > MINUTES_PER_DAY)
        hours_by_day[window.day].append(f"{_clock(window.start_minute)}-{_clock(end)}")
    days_by_hours = defaultdict(list)
    for day, hours in hours_by_day.items():
        days_by_hours[" ".join(hours)].append("holiday" if day == HOLIDAY else _DAYS[day][:3])
    return "; ".join(f"{','.join(days)} {hours}" for hours, days in days_by_hours.items())


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def set_schedule(site: Site, name: str, windows: Iterable[Window]) -> None:
    with site.transaction():
        schedule_id = SCHEDULES.find(site, name) or SCHEDULES.add(site, name)
        rows = [(w.day, w.start_minute, w.end_minute) for w in windows]
        site.set_rows("windows", "schedule_id", schedule_id, "day, start_minute, end_minute", rows)


def remove_schedule(site: Site, name: str) -> None:
    with site.transaction():
        users = site.column(
            "SELECT 'group ' || name FROM grants JOIN groups ON groups.id = group_id "
            "WHERE schedule_id = ? "
            "UNION SELECT 'door ' || name FROM doors WHERE opening_schedule_id = ?",
            *[SCHEDULES.id_of(site, name)] * 2,
        )
        if users:
            raise KioskError(f"the schedule {name!r} is still used by {', '.join(users)}")
        SCHEDULES.remove(site, name)


def parse_run_of_days(first_day: str, last_day: str, today: date) -> list[str]:
    first, last = parse_date(first_day, today), parse_date(last_day, today)
    if not 0 <= (last - first).days < MAX_HOLIDAY_DAYS:
        raise KioskError(f"{first} to {last} is not a run of 1 to {MAX_HOLIDAY_DAYS} days")
    return [str(first + timedelta(days=step)) for step in range((last - first).days + 1)]


def add_holidays(site: Site, days: list[str], name: str) -> None:
    with site.transaction():
        rows = [(day, clean_name(name)) for day in days]
        site.db.executemany("INSERT OR REPLACE INTO holidays VALUES (?, ?)", rows)


def remove_holidays(site: Site, days: list[str]) -> None:
    with site.transaction():
        deleted = site.db.executemany("DELETE FROM holidays WHERE day = ?", [(d,) for d in days])
        if not deleted.rowcount:
            raise KioskError("there is no holiday then; `rules` lists them")
