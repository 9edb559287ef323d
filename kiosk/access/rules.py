"""Who may open which door when: the part of a bundle that the door process reads."""

import copy
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Annotated

import msgspec
from msgspec import Meta

MINUTES_PER_DAY = 24 * 60
HOLIDAY = 7  # an eighth kind of day, after Monday (0) to Sunday (6)
MAX_UNLOCK_SECONDS = 60

Moment = Annotated[datetime, Meta(tz=True)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An unknown field is refused, because it may be a limit that this release would ignore."""


class Window(Record, frozen=True, order=True):
    """Wall-clock minutes from the start of `day`. An end beyond 1440 lies in the next day."""

    day: Annotated[int, Meta(ge=0, le=HOLIDAY)]
    start_minute: Annotated[int, Meta(ge=0, lt=MINUTES_PER_DAY)]
    end_minute: Annotated[int, Meta(gt=0, le=2 * MINUTES_PER_DAY)]


class Schedule(Record, frozen=True):
    name: str
    windows: tuple[Window, ...]


class Grant(Record, frozen=True):
    """A group's right. Neither field has a default, so that a missing one cannot mean "all"."""

    doors: frozenset[str] | None  # None: every door, the nameless ones too
    schedule: Schedule | None  # None: at any time, holidays too


class Person(Record, frozen=True):
    name: str
    groups: tuple[str, ...] = ()
    suspended: bool = False
    valid_from: date | None = None
    valid_until: date | None = None  # the last day, whole
    consent_until: date | None = None  # limits the hand alone, not cards or the PIN
    cards: tuple[int, ...] = ()  # Wiegand data bits: facility << 16 | number
    pin_hash: bytes | None = None
    unlock_seconds: Annotated[float, Meta(gt=0, le=MAX_UNLOCK_SECONDS)] | None = None
    no_fist: bool = False  # excused the gesture, so the hand counts only with a card or PIN
    starts_at: Moment | None = None  # narrows the first day
    ends_at: Moment | None = None  # narrows the last day
    suspended_until: Moment | None = None  # when `suspended` ends by itself
    visit: Grant | None = None  # a visitor's own right, beside those of any groups


def latest_end(ends: Collection[datetime | None]) -> datetime | None:
    """Of several suspensions, the longest holds. None is one with no end."""
    return None if None in ends else max(filter(None, ends), default=None)


class Door(Record, frozen=True):
    opening_hours: Schedule | None = None
    second_factor: bool = False


class Invitation(Record, frozen=True):
    """Lets one person enrol at a door. It opens nothing."""

    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{1,64}\Z")]  # it names a file
    expires_at: float  # seconds since 1970
    code_hash: bytes | None = None  # hashed as a PIN is
    consent_recorded: bool = False  # so a door with no screen may take it up
    renews: bool = False  # the person has a hand already


class Rules(Record, frozen=True):
    """People are keyed by id, groups and doors by name. `Rules()` admits nobody."""

    timezone: str = "UTC"
    people: dict[str, Person] = {}
    groups: dict[str, tuple[Grant, ...]] = {}
    doors: dict[str, Door] = {}
    holidays: frozenset[date] = frozenset()
    revoked: frozenset[str] = frozenset()
    erased: frozenset[str] = frozenset()
    pin_salt: bytes = b""
    invitations: dict[str, Invitation] = {}  # by person
    consent_text: str = ""
    enrolment_key: bytes = b""  # public: a door seals enrolments with it, and cannot open them

    def name_of(self, person_id: str | None) -> str | None:
        person = self.people.get(person_id or "")
        return person.name if person else None

    def card_holder(self, card: int) -> str | None:
        return next((key for key, person in self.people.items() if card in person.cards), None)

    def remembering(self, revoked: Iterable[str], erased: Iterable[str]) -> "Rules":
        """Add what a door knows from earlier bundles, which a restored site may have forgotten."""
        gone = self.erased.union(erased)
        people = {key: person for key, person in self.people.items() if key not in gone}
        barred = self.revoked.union(revoked)
        invited = (self.invitations.keys() & people.keys()) - barred
        invitations = {key: each for key, each in self.invitations.items() if key in invited}
        return copy.replace(
            self, people=people, revoked=barred, erased=gone, invitations=invitations
        )
