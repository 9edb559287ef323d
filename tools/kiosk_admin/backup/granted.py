"""All that a site's rules grant, as single rights that can be compared and named.

The words are digested into ledgers that doors keep, so a change of wording reads as a change of
rights after a restore.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kiosk.access.rules import Door, Person, Rules, Schedule
from kiosk_admin.site.access.schedules import format_windows
from kiosk_admin.site.fields import format_card
from kiosk_admin.site.store import Site


@dataclass(frozen=True)
class Right:
    words: str
    detail: str = ""  # tells apart two rights that read the same


@dataclass(frozen=True)
class Holder:
    key: str
    name: str
    rights: list[Right]


def holders_of_rights(site: Site, rules: Rules) -> Iterator[Holder]:
    hands = defaultdict(list)
    for person_id, hand_id, label, added_at in site.db.execute(
        "SELECT person_id, id, label, added_at FROM hands ORDER BY id"
    ):
        hands[person_id].append(Right(f"hand {hand_id} ({label})", str(added_at)))
    for key, person in rules.people.items():
        if key not in rules.revoked:
            yield Holder(f"person {key}", person.name, list(_of_person(person, hands[key])))
    for name, door in rules.doors.items():
        yield Holder(f"door {name}", f"door {name}", list(_of_door(door)))
    yield Holder("rules", "the rules", list(_of_site(rules)))


def _of_person(person: Person, hands: list[Right]) -> Iterator[Right]:
    if not person.suspended:
        yield Right("not suspended")
    if hands:
        until = person.consent_until
        yield Right(f"consent until {until}" if until else "consent with no end")
    yield from hands
    yield from (Right(f"card {format_card(card)}") for card in person.cards)
    if person.pin_hash:
        yield Right("the PIN", person.pin_hash.hex())
    yield from (Right(f"group {group}") for group in person.groups)
    yield Right(f"valid from {person.valid_from}" if person.valid_from else "no first day")
    yield Right(f"valid until {person.valid_until}" if person.valid_until else "no last day")
    if person.unlock_seconds:
        yield Right(f"unlock seconds {person.unlock_seconds:g}")


def _of_door(door: Door) -> Iterator[Right]:
    if door.opening_hours:
        yield Right(f"unlocked {_when(door.opening_hours)}")
    if not door.second_factor:
        yield Right("no second factor")


def _of_site(rules: Rules) -> Iterator[Right]:
    for group, grants in rules.groups.items():
        for grant in grants:
            doors = ["every door"] if grant.doors is None else [f"door {d}" for d in grant.doors]
            for door in sorted(doors):
                yield Right(f"group {group} at {door} {_when(grant.schedule)}")
    days = " ".join(map(str, sorted(rules.holidays)))
    yield Right("an earlier list of holidays" if days else "no holidays", days)
    yield Right(f"the time zone {rules.timezone}")


def _when(schedule: Schedule | None) -> str:
    return f"during {format_windows(schedule.windows)}" if schedule else "at any time"
