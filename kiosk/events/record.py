"""One thing that happened at the door, and a question about many."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

import msgspec

from kiosk.errors import KioskError

Kind = Literal[
    "granted",  # reason: "hand", "card", "pin", or two of them joined with "+"
    "denied",  # reason: why not
    "forwarded",  # sent to an access panel, whose answer is the next "granted" or "denied"
    "unlocked",  # reason: what unlocked it
    "locked",  # reason: what ended the unlock
    "enrolment",  # reason: "stored", "abandoned", "no_consent", "store_full" or "too_many_tries"
    "opened",
    "closed",
    "alarm",  # reason: an Alarm
    "alarm_ended",
    "fault",  # reason: a Part; detail: the cause
    "recovered",
    "action",  # reason: the command; user: who gave it
    "bundle",  # a bundle took effect
    "clock",  # reason: "trusted", "untrusted" or "jumped"
    "started",  # detail: the release, and a digest of the configuration
    "stopped",
]
Alarm = Literal["held_open", "forced_open", "exit_button_stuck", "fire", "tamper"]
Part = Literal["camera", "recogniser", "lamp", "bundle", "log", "state", "lock", "control"]


class Event(msgspec.Struct, frozen=True, kw_only=True):
    id: int | None = None  # rises by one with each stored event; None if it is not stored
    time: datetime
    kind: Kind
    person: str | None = None  # the name, joined on reading and never stored
    reason: str = ""
    detail: str = ""
    person_id: str | None = None
    user: str | None = None
    score: float | None = None
    sharpness: float | None = None
    brightness: float | None = None
    bundle_number: int | None = None
    clock_trusted: bool = True


class EventQuery(msgspec.Struct, frozen=True, kw_only=True):
    """Every condition must hold. Events come in the order in which they happened."""

    kinds: tuple[Kind, ...] = ()
    person: str | None = None  # a name or an id
    reason: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    after_id: int = 0
    latest: int | None = None  # only the last so many of those that match


def parse_kinds(texts: Iterable[str]) -> tuple[Kind, ...]:
    """Each text may name several, with commas between them."""
    words = [word.strip() for text in texts for word in text.lower().split(",")]
    if unknown := set(words) - set(get_args(Kind)):
        choices = ", ".join(get_args(Kind))
        raise KioskError(f"no kind of event is named {min(unknown)!r}", f"choose from {choices}")
    return tuple(kind for kind in get_args(Kind) if kind in words)
