"""Dates, moments and lengths of time as people and spreadsheets write them.

Text that can be read in two ways is refused.
"""

import calendar
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from kiosk.errors import KioskError
from kiosk.names import name_key

ORDERS = ("dmy", "mdy", "ymd")
FIRST_YEAR = 1900
MAX_DATE_LENGTH = 60

_LATEST = date(9999, 1, 1)  # later days could overflow in another time zone
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LENGTH = r"(\d{1,9}(?:\.\d+)?) ?([smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)"
_DAY_AND_TIME = r"(?:(.+?)(?:,? at |,? |t))?(\d\d?)(?::(\d\d)(?::(\d\d))?|(?= ?[ap]m)) ?([ap]m)?"
_DATE_THEN_TIME = r"(.+?),?[ t](\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)"
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+"
# A spreadsheet adds the day's first or last minute to a plain date.
_WHOLE_DAY = r"[ t,]+((0?0:00|23:59)(:00|:59)?(\.\d+)?|12:00(:00)? ?am|11:59(:00|:59)? ?pm)z?$"


class AmbiguousDate(KioskError):
    """A date that reads differently in different countries."""


def parse_date(text: str, today: date, orders: Collection[str] = ORDERS) -> date:
    """Read a day. `orders` are those that day, month and year may be in."""
    if (days := _DAYS_AHEAD.get(text.strip().lower())) is not None:
        return today + timedelta(days)
    dates = sorted({day for order, day in _readings(text).items() if order in orders})
    if len(dates) > 1:
        choices = " or ".join(map(str, dates))
        raise AmbiguousDate(f"the date {text!r} is ambiguous; write it as {choices}")
    if not dates:
        order = f" in the order {' or '.join(orders)}" if _readings(text) else ""
        raise KioskError(f"{text[:40]!r} is not a whole day's date{order}; write it as 2031-12-31")
    return dates[0]


def possible_dates(text: str) -> set[date]:
    """Every day that the text may mean, which is none if it is not a date."""
    return set(_readings(text).values())


def common_orders(texts: Iterable[str]) -> Collection[str]:
    """The orders that fit all of a file's dates. Dates that contradict each other prove none."""
    orders = set(ORDERS)
    for text in texts:
        orders.intersection_update(_readings(text) or ORDERS)
    return sorted(orders) or ORDERS


def parse_length(text: str) -> timedelta:
    """Read a length of time above zero, such as 45s, 10 min, 1.5h, 7d or 2 weeks."""
    if found := re.fullmatch(_LENGTH, name_key(text)):
        with suppress(OverflowError):
            if length := timedelta(**{_UNITS[found[2][0]]: float(found[1])}):
                return length
    raise KioskError(f"cannot read {text[:40]!r} as a length of time", "write 45s, 10m, 2h or 7d")


def parse_moment(
    text: str,
    now: datetime,
    zone: tzinfo | None = None,
    *,
    past: bool = False,
    needs_time: bool = False,
) -> datetime:
    """Read a day, a time of day, both, or a length of time from `now`.

    The wall clock is that of `zone`, or else this machine's, unless the text gives an offset.
    A day alone means its start, and is refused with `needs_time`. A time alone is today's.
    With `past`, a length counts back, and a time that is yet to come today is yesterday's.
    """
    plain = name_key(text)
    with suppress(KioskError, ValueError, OverflowError):
        if re.fullmatch(_LENGTH, plain):
            length = parse_length(plain)
            return (now.astimezone(UTC) + (-length if past else length)).astimezone(zone)
        day, clock = _day_and_time(plain, now.astimezone(zone).date())
        if FIRST_YEAR <= (day or now).year < date.max.year and (clock or not needs_time):
            moment = _on_wall_clock(day or now.astimezone(zone).date(), clock or time(), zone)
            if past and clock and not day and moment > now:
                return _on_wall_clock(moment.date() - timedelta(1), clock, zone)
            return moment
    days = "" if needs_time else "today, 2031-12-31, "
    raise KioskError(
        f"{text[:40]!r} is not a date and time",
        f"write 2h, 17:30, {days}'{'yesterday' if past else 'tomorrow'} 08:30' "
        "or '2031-12-31 18:30'",
    )


def parse_day_or_moment(text: str, now: datetime, start: datetime | None = None) -> date:
    """A `datetime` if the text has a time of day or is a length of time, and else the whole day.

    The wall clock is that of `now`. A time alone or a length counts from `start`, if there is one.
    """
    with suppress(KioskError):
        names_day = re.search("|".join(_DAYS_AHEAD), name_key(text))
        base = now if names_day else start or now
        return parse_moment(text, base, now.tzinfo, needs_time=True).replace(microsecond=0)
    try:
        return parse_date(text, now.date())
    except AmbiguousDate:
        raise
    except KioskError as error:
        raise KioskError(
            f"{text[:40]!r} is not a date, or a date and time",
            "write 2031-12-31, today, 17:30, 'tomorrow 08:30' or '2031-12-31 18:30'",
        ) from error


def parse_dated(text: str, now: datetime, orders: Collection[str] = ORDERS) -> date:
    """Read a file's date, or a `datetime` if a time of day follows it, on the clock of `now`."""
    plain = name_key(text) if ":" in text else ""
    found = len(plain) <= MAX_DATE_LENGTH and re.fullmatch(_DATE_THEN_TIME, plain)
    if not found or re.search(_WHOLE_DAY, plain):
        return parse_date(text, now.date(), orders)
    return parse_moment(f"{parse_date(found[1], now.date(), orders)} {found[2]}", now, now.tzinfo)


def start_of(limit: date, zone: tzinfo | None) -> datetime:
    """When a whole day begins. A `datetime` is its own start."""
    if isinstance(limit, datetime):
        return limit
    return _on_wall_clock(min(limit, _LATEST), time(), zone)


def end_of(limit: date, zone: tzinfo | None) -> datetime:
    """When a whole day is over. A `datetime` is its own end."""
    if isinstance(limit, datetime):
        return limit
    return start_of(min(limit, _LATEST) + timedelta(days=1), zone)


def _day_and_time(plain: str, today: date) -> tuple[date | None, time | None]:
    if found := re.fullmatch(_DAY_AND_TIME, plain):
        hour, minute, second = (int(part or 0) for part in found.group(2, 3, 4))
        if found[5] and not 1 <= hour <= 12:
            raise ValueError(plain)
        hour = hour % 12 + 12 * (found[5] == "pm") if found[5] else hour
        return parse_date(found[1], today) if found[1] else None, time(hour, minute, second)
    if re.match(r"[\dw-]{8,10}[t ]\d", plain):  # ISO 8601, with an offset or a fraction
        moment = datetime.fromisoformat(plain.upper())
        return moment.date(), moment.timetz()
    return parse_date(plain, today), None


def _on_wall_clock(day: date, clock: time, zone: tzinfo | None) -> datetime:
    # By way of UTC, so that a time which daylight saving skips becomes one that exists.
    return datetime.combine(day, clock, clock.tzinfo or zone).astimezone(UTC).astimezone(zone)


@lru_cache(maxsize=2**16)
def _readings(text: str) -> dict[str, date]:
    """The date under each order that can explain it. A self-evident one holds under all."""
    if len(text) > MAX_DATE_LENGTH:
        return {}
    plain = re.sub(_WHOLE_DAY, "", re.sub(_WEEKDAY, "", name_key(text)))
    plain = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", plain)
    parts = re.findall(r"\d+|[^\W\d]+|:", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", plain))
    if len(parts) != len("dmy"):
        return {}
    readings = {}
    for order in ORDERS:
        fields = dict(zip(order, parts, strict=True))
        with suppress(ValueError, OverflowError):
            readings[order] = date(_year(fields["y"]), _month(fields["m"]), int(fields["d"]))
    if len(parts[0]) == len("yyyy") or not all(part.isdigit() for part in parts):
        return dict.fromkeys(ORDERS, next(iter(readings.values()))) if readings else {}
    if len(parts[0]) == 1 or re.search(r"[/.]", plain):
        readings.pop("ymd", None)  # 31/12/30 ends with its year wherever it is written so
    return readings


def _year(text: str) -> int:
    if len(text) == len("yy"):
        return datetime.strptime(text, "%y").year  # noqa: DTZ007
    if int(text) < FIRST_YEAR:
        raise ValueError(text)
    return int(text)


def _month(text: str) -> int:
    named = [number for name, number in _MONTHS.items() if name.startswith(text)]
    return named[0] if len(named) == 1 else int(text)
