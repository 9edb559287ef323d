"""Which column of a staff list holds which detail."""

import re

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.named import nearest

MAX_COLUMNS = 1000

_HEADINGS = {
    "name": "name, full name, staff name, employee name",
    "first_name": "first name, forename, given name",
    "last_name": "last name, surname, family name",
    "staff_number": "staff number, staff num, staff no, staff nr, staff id, employee number, "
    "employee no, employee id, personnel number, personnel no",
    "groups": "groups, group, access groups, access group, user groups, user group, group names, "
    "group name",
    "valid_from": "valid from, access from, from, start, starts, start date, first day, "
    "access start, access start date, contract start, contract start date",
    "valid_until": "valid until, valid to, valid till, valid through, until, to, end, ends, "
    "end date, last day, expires, expiry, expiry date, expiration, expiration date, leaving date, "
    "expires on, valid thru, access until, contract end, finish date, access end, "
    "access end date, contract end date, date of expiry, termination date",
    "cards": "cards, card, card number, card numbers, card no, card id",
    "facility": "facility code",
    "pin": "pin, pin code",
    "unlock_seconds": "unlock seconds, unlock time",
    "status": "status",
}
_LIMITS = ("groups", "valid_from", "valid_until")
_FIELDS = {
    heading.replace(" ", ""): field
    for field, headings in _HEADINGS.items()
    for heading in headings.split(",")
}


def _heading_key(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", name_key(heading[:100]).replace("#", "no"))


def field_of(heading: str) -> str | None:
    return _FIELDS.get(_heading_key(heading))


def find_columns(header: list[str]) -> dict[str, int]:
    """Where each field is. A misspelt heading is refused: ignoring it would drop its limits."""
    if any(map(str.strip, header[MAX_COLUMNS:])):
        raise KioskError(f"the list has more than {MAX_COLUMNS} columns")
    columns: dict[str, int] = {}
    for index, heading in enumerate(header[:MAX_COLUMNS]):
        field = field_of(heading)
        if field in columns:
            first = header[columns[field]]
            raise KioskError(f"the columns {first!r} and {heading!r} mean the same; rename one")
        if field:
            columns[field] = index
    limits = [key for key, field in _FIELDS.items() if field in _LIMITS and field not in columns]
    for heading in header[:MAX_COLUMNS]:
        if not field_of(heading) and (guess := nearest(_heading_key(heading), limits, cutoff=0.82)):
            meant = _FIELDS[guess].replace("_", " ")
            raise KioskError(f"is the column {heading!r} meant to be {meant!r}? Rename it")
    return columns
