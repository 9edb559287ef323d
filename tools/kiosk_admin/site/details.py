"""A person's changeable details. Commands and staff lists read and apply them the same way."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any, TypedDict, cast

from kiosk.access.pins import hash_pin
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site import fields
from kiosk_admin.site.barred import is_barred_card, is_barred_pin
from kiosk_admin.site.names.named import NONE, is_none, split_names
from kiosk_admin.site.people import PersonRecord, person_by_id, set_groups, update_person
from kiosk_admin.site.store import Site


class Details(TypedDict, total=False):
    """A missing key leaves that detail as it is."""

    staff_number: str | None
    groups: tuple[str, ...]
    valid_from: date | None
    valid_until: date | None
    cards: tuple[int, ...]
    pin_hash: bytes | None
    unlock_seconds: float | None
    no_fist: bool
    starts_at: datetime | None
    ends_at: datetime | None


LISTS = ("groups", "cards")
TIME_ON = {"valid_from": "starts_at", "valid_until": "ends_at"}


def parse_details(texts: Mapping[str, str | None], pin_salt: bytes) -> Details:
    """Read details as typed, keyed as in `Details` but for "pin". Dates go to `limit_details`.

    The word "none" clears one. Empty text never grants more: it empties a list, and leaves anything
    else as it is.
    """
    parsers: dict[str, Callable[[str], Any]] = {
        "staff_number": fields.parse_staff_number,
        "groups": lambda text: tuple(split_names(text)),
        "cards": lambda text: tuple(map(fields.parse_card, fields.split_cards(text))),
        "pin": lambda text: hash_pin(fields.parse_pin(text), pin_salt),
        "unlock_seconds": fields.parse_unlock_seconds,
    }
    details: dict[str, Any] = {}
    for field, parse in parsers.items():
        text, key = texts.get(field), "pin_hash" if field == "pin" else field
        if text is not None and is_none(text):
            details[key] = () if field in LISTS else None
        elif text is not None and (name_key(text) or field in LISTS):
            details[key] = parse(text.strip())
    return cast(Details, details)


def limit_details(key: str, limit: date | None) -> Details:
    """`key` is "valid_from" or "valid_until", and `limit` a whole day or a `datetime`."""
    moment = limit if isinstance(limit, datetime) else None
    if moment:
        limit = moment.date()
        if moment.time() == time():  # midnight begins one whole day, and ends the one before
            limit, moment = limit - timedelta(days=key == "valid_until"), None
    return cast(Details, {key: limit, TIME_ON[key]: moment and _with_fixed_offset(moment)})


def _with_fixed_offset(moment: datetime) -> datetime:
    """As it is stored. Otherwise a time in the hour that repeats would equal nothing."""
    return datetime.fromisoformat(moment.isoformat())


def apply_details(
    site: Site, person_id: str, details: Details, since: PersonRecord | None = None
) -> list[str]:
    """Store the details, and say what has changed, by default `since` just before."""
    with site.transaction():
        before = since or person_by_id(site, person_id)
        changed = {
            key: value
            for key, value in details.items()
            if _comparable(key, value) != _comparable(key, getattr(before, key))
        }
        if not changed:
            return []
        for day, moment in TIME_ON.items():
            if day in changed and moment not in details:  # a time belongs to the day it came with
                changed[moment] = None
        if columns := {key: value for key, value in changed.items() if key not in _SETTERS}:
            update_person(site, person_id, **columns)
        for key, value in changed.items():
            if key in _SETTERS:
                _SETTERS[key](site, person_id, value)
        after = person_by_id(site, person_id)
        if (after.valid_from and after.valid_until and after.valid_from > after.valid_until) or (
            after.starts_at and after.ends_at and after.starts_at >= after.ends_at
        ):
            first, last = (" ".join(describe(after, key)) for key in TIME_ON)
            raise KioskError(f"{first} is later than {last}")
    return list(dict.fromkeys(" ".join(describe(after, key)) for key in changed))


def describe(person: PersonRecord, key: str) -> tuple[str, str]:
    """The label and the value of one detail, for people to read."""
    for day, moment in TIME_ON.items():
        if key in (day, moment):
            exact = getattr(person, moment)
            shown = f"{exact:%F %R}" if exact else str(getattr(person, day) or NONE)
            return day.replace("_", " "), shown
    value = getattr(person, key)
    if key == "pin_hash":
        return "PIN", "set" if value else NONE
    if key == "no_fist":
        return "fist", "not asked for" if value else "asked for"
    if key in LISTS:
        value = ", ".join(map(fields.format_card, value) if key == "cards" else value)
    elif isinstance(value, float):
        value = f"{value:g}"
    return key.replace("_", " "), str(value or NONE)


def describe_no_fist(person: PersonRecord) -> str:
    """What being marked so means for this person. It follows the word "they"."""
    rule = "cannot make a fist, so their hand counts only with a card or PIN"
    if person.lacks_second_factor:
        return f"{rule}. They have neither, so no door opens until `card add` or `pin set`"
    return rule


def _comparable(key: str, value: Any) -> Any:
    if key in LISTS:
        return {name_key(str(item)) for item in value}
    return fields.staff_key(value) if key == "staff_number" and value else value


def _refuse_if_held(site: Site, what: str, condition: str, value: Any) -> None:
    row = site.db.execute(f"SELECT name, status FROM people WHERE {condition}", (value,)).fetchone()
    if row:
        remedy = " (revoked); `card remove` frees it" if row[1] == "revoked" else ""
        raise KioskError(f"{what} belongs to {row[0]}{remedy}")


def _set_staff_number(site: Site, person_id: str, number: str | None) -> None:
    key = fields.staff_key(number) if number else None
    _refuse_if_held(site, f"staff number {number}", "staff_key = ? AND status != 'revoked'", key)
    update_person(site, person_id, staff_number=number, staff_key=key)


def _set_cards(site: Site, person_id: str, cards: tuple[int, ...]) -> None:
    held = site.column("SELECT card FROM cards WHERE person_id = ?", person_id)
    for card in set(cards).difference(held):
        holder = "id = (SELECT person_id FROM cards WHERE card = ?)"
        what = f"card {fields.format_card(card)}"
        _refuse_if_held(site, what, holder, card)
        if is_barred_card(site, card):
            raise KioskError(f"{what} belongs to a revoked person; `card remove` frees it")
    site.set_rows("cards", "person_id", person_id, "card", [(card,) for card in cards])


def _set_pin(site: Site, person_id: str, pin_hash: bytes | None) -> None:
    if site.value("SELECT 1 FROM people WHERE pin_hash = ?", pin_hash):
        raise KioskError("someone else has that PIN; choose another")
    if pin_hash and is_barred_pin(site, pin_hash):
        raise KioskError("a revoked person knows that PIN; choose another")
    update_person(site, person_id, pin_hash=pin_hash)


_SETTERS: dict[str, Callable[[Site, str, Any], None]] = {
    "staff_number": _set_staff_number,
    "groups": set_groups,
    "cards": _set_cards,
    "pin_hash": _set_pin,
}
