"""What is remembered of the revoked, even once erased, so that no stale list brings them back.

Only keyed digests are kept: they recognise a name, number, card or PIN, and do not spell it.
"""

import hmac

from kiosk.names import name_key
from kiosk_admin.site.fields import staff_key
from kiosk_admin.site.names.near_names import spellings_of
from kiosk_admin.site.people import PersonRecord, former_names
from kiosk_admin.site.store import Site


def bar(site: Site, person: PersonRecord) -> None:
    kind = "numbered name" if person.staff_number else "name"
    names = [person.name, *(name for key, name in former_names(site) if key == person.id)]
    marks = [(kind, form) for name in names for form in _forms(name)]
    if person.staff_number:
        marks.append(("number", staff_key(person.staff_number)))
    if person.pin_hash:
        marks.append(("pin", person.pin_hash.hex()))
    marks += [("card", str(card)) for card in person.cards]
    for mark in marks:
        site.db.execute("INSERT OR IGNORE INTO barred VALUES (?)", (_digest(site, *mark),))


def anyone_barred(site: Site) -> bool:
    return bool(site.value("SELECT 1 FROM barred"))


def is_barred(site: Site, name: str, staff_number: str | None) -> bool:
    """Only two different staff numbers tell a namesake from the revoked person."""
    if staff_number and is_barred_number(site, staff_number):
        return True
    kinds = ["name"] if staff_number else ["name", "numbered name"]
    return any(_has(site, kind, form) for form in _forms(name) for kind in kinds)


def is_barred_number(site: Site, staff_number: str) -> bool:
    return _has(site, "number", staff_key(staff_number))


def is_barred_pin(site: Site, pin_hash: bytes) -> bool:
    return _has(site, "pin", pin_hash.hex())


def is_barred_card(site: Site, card: int) -> bool:
    return _has(site, "card", str(card))


def free_card(site: Site, card: int) -> bool:
    """Returns whether it was barred."""
    digest = _digest(site, "card", str(card))
    return site.db.execute("DELETE FROM barred WHERE digest = ?", (digest,)).rowcount > 0


def _forms(name: str) -> list[str]:
    """The name, and what its other spellings share with it."""
    return [name, *spellings_of(name)]


def _has(site: Site, kind: str, text: str) -> bool:
    return bool(site.value("SELECT 1 FROM barred WHERE digest = ?", _digest(site, kind, text)))


def _digest(site: Site, kind: str, text: str) -> bytes:
    return hmac.digest(site.setting("pin_salt"), f"{kind}:{name_key(text)}".encode(), "sha256")
