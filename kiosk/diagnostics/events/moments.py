"""A past moment as a technician types it."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
DAYS_AGO = {"today": 0, "yesterday": 1}
SPELLINGS = "2h, 30m, 7d, today, yesterday, 08:30, 2027-01-31 or '2027-01-31 08:30'"


def parse_past(text: str, now: datetime) -> datetime:
    """A time with no zone is this machine's. Raises ValueError."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        if ago := re.fullmatch(r"(\d+) ?([smhdw])", text.lower()):
            return now - timedelta(**{UNITS[ago[2]]: int(ago[1])})
        today = now.astimezone().date()
        if (days := DAYS_AGO.get(text.lower())) is not None:
            return datetime.combine(today - timedelta(days), time()).astimezone()
        if clock := re.fullmatch(r"(\d\d?):(\d\d)", text):
            moment = datetime.combine(today, time(int(clock[1]), int(clock[2])))
            return (moment - timedelta(days=moment.astimezone() > now)).astimezone()
        return datetime.fromisoformat(text).astimezone()
    raise ValueError(f"cannot read {text!r} as a time: write {SPELLINGS}")
