"""What the logs of events and of changes share: a period as someone typed it, and pages."""

import re
from dataclasses import dataclass
from datetime import datetime

from kiosk.errors import KioskError
from kiosk.times import parse_moment
from kiosk_admin.site.store import Site

PAGE_SIZE = 50
BATCH = 5000  # rows read at a time for an export


@dataclass(frozen=True)
class Page[Item]:
    items: list[Item]  # newest first
    older: str | None  # pass it as `before` for the next page; None on the last page


def read_period(site: Site, since: str, until: str) -> tuple[float, float]:
    """In Unix seconds, from `since` to just before `until`. Empty text sets no limit."""
    now = site.now()

    def seconds(text: str, otherwise: str) -> float:
        if not text.strip():
            return float(otherwise)
        return parse_moment(text, now, now.tzinfo, past=True).timestamp()

    start, end = seconds(since, "-inf"), seconds(until, "inf")
    if start >= end:
        first, last = (f"{datetime.fromtimestamp(each, now.tzinfo):%F %R}" for each in (start, end))
        raise KioskError(
            f"the period from {first} until {last} is empty", "a day alone means its start"
        )
    return start, end


def read_place(before: str) -> int:
    """The row that a page's `older` names."""
    if not re.fullmatch("[0-9]{1,18}", before):
        raise KioskError("there is no such page", "start again from the first")
    return int(before)
