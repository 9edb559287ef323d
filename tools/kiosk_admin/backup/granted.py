"""All that a site's rules grant, as single rights that can be compared and named."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kiosk.access.rules import Door, Person, Rules, Schedule
from kiosk_admin.site.access.schedules import format_windows
from kiosk_admin.site.access.visitors import describe_visit
from kiosk_admin.site.fields import format_card
from kiosk_admin.site.store import Site


class Right(NamedTuple):
    """Doors keep digests of `kind` and `values`, so both are a stored format. `words` is free."""

    kind: str
    values: tuple[Any, ...]
    words: str


class Holder(NamedTuple):
    kind: str  # "person", "door" or "rules"
    key: str
    name: str
    rights: list[Right]


def holders_of_rights(site: Site, rules: Rules, former_ids: Mapping[str, str]) -> Iterator[Holder]:
    """`former_ids` gives the ids by which doors know people who were added again."""
    hands = defaultdict(list)
    for person_id, *hand in site.db.execute(
        "SELECT person_id, id, label, added_at FROM hands "
        "WHERE id NOT IN (SELECT hand_id FROM disputes WHERE withheld) ORDER BY id"
    ):
        hands[person_id].append(Right("hand", tuple(hand), "hand {} ({})".format(*hand)))
    for key, person in rules.people.items():
        if key not in rules.revoked:
            rights = list(_of_person(person, hands[key]))
            yield Holder("person", former_ids.get(key, key), person.name, rights)
    for name, door in rules.doors.items():
        yield Holder("door", name, f"door {name}", list(_of_door(door)))
    yield Holder("rules", "", "the rules", list(_of_site(rules)))


def _of_person(person: Person, hands: list[Right]) -> Iterator[Right]:
    if not person.suspended:
        yield Right("active", (), "not suspended")
    elif end := person.suspended_until:
        yield Right("suspended_until", (end,), f"suspended only until {end:%F %R}")
    if hands:
        until = person.consent_until
        yield Right(
            "consent", (until,), f"consent until {until}" if until else "consent with no end"
        )
    yield from hands
    if person.no_fist:
        yield Right("no_fist", (), "excused from making a fist")
    else:
        yield Right("hand_alone", (), "the hand with no card or PIN")
    yield from (Right("card", (card,), f"card {format_card(card)}") for card in person.cards)
    if person.pin_hash:
        yield Right("pin", (person.pin_hash,), "the PIN")
    yield from (Right("group", (group,), f"group {group}") for group in person.groups)
    first, last = person.valid_from, person.valid_until
    if start := person.starts_at:
        yield Right("starts_at", (start,), f"valid from {start:%F %R}")
    else:
        yield Right("valid_from", (first,), f"valid from {first}" if first else "no first day")
    if end := person.ends_at:
        yield Right("ends_at", (end,), f"valid until {end:%F %R}")
    else:
        yield Right("valid_until", (last,), f"valid until {last}" if last else "no last day")
    if visit := person.visit:
        doors = None if visit.doors is None else sorted(visit.doors)
        yield Right("visit", (doors, visit.schedule), "; ".join(describe_visit(visit)))
    if seconds := person.unlock_seconds:
        yield Right("unlock_seconds", (seconds,), f"unlock seconds {seconds:g}")


def _of_door(door: Door) -> Iterator[Right]:
    if hours := door.opening_hours:
        yield Right("opening_hours", (hours.windows,), f"unlocked {_when(hours)}")
    if not door.second_factor:
        yield Right("one_factor", (), "no second factor")


def _of_site(rules: Rules) -> Iterator[Right]:
    for group, grants in rules.groups.items():
        for grant in grants:
            windows = grant.schedule.windows if grant.schedule else None
            for door in [None] if grant.doors is None else sorted(grant.doors):
                where = "every door" if door is None else f"door {door}"
                words = f"group {group} at {where} {_when(grant.schedule)}"
                yield Right("grant", (group, door, windows), words)
    days = tuple(sorted(rules.holidays))
    yield Right("holidays", days, "an earlier list of holidays" if days else "no holidays")
    yield Right("timezone", (rules.timezone,), f"the time zone {rules.timezone}")


def _when(schedule: Schedule | None) -> str:
    return f"during {format_windows(schedule.windows)}" if schedule else "at any time"
