"""Names as they are stored, and the things found by name: groups, doors and schedules."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.store import Site

MAX_NAME_LENGTH = 200
LIST_SEPARATORS = r"[;,|\r\n]"
NONE = "none"  # the word that clears a setting, and so cannot be a name


def clean_name(name: str) -> str:
    """The name as it is stored: composed, with single spaces, and safe to print."""
    cleaned = " ".join(unicodedata.normalize("NFC", name).split())
    if len(cleaned) > MAX_NAME_LENGTH:
        raise KioskError(f"{cleaned[:30]!r}... is longer than {MAX_NAME_LENGTH} characters")
    if not name_key(cleaned):
        raise KioskError("a name cannot be empty")
    for letter in cleaned:
        turns_text = unicodedata.bidirectional(letter) in ("LRO", "RLO")
        if turns_text or unicodedata.category(letter) in ("Cc", "Cs"):
            raise KioskError(f"{cleaned!r} holds the unprintable character {letter!a}")
    return cleaned


def is_none(text: str) -> bool:
    return name_key(text) == NONE


def split_names(text: str) -> list[str]:
    """The names in a list that someone typed."""
    return [clean_name(part) for part in re.split(LIST_SEPARATORS, text) if name_key(part)]


def nearest(name: str, names: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The one of `names` that `name` may be a misspelling of."""
    by_key = {name_key(known): known for known in names}
    close = difflib.get_close_matches(name_key(name), by_key, n=1, cutoff=cutoff)
    return by_key[close[0]] if close else None


def not_found(noun: str, name: str, names: Iterable[str]) -> KioskError:
    guess = nearest(name, names)
    return KioskError(f"no {noun} named {name!r}" + (f"; did you mean {guess!r}?" if guess else ""))


@dataclass(frozen=True)
class Named:
    """A table with `id`, `name` and `name_key`."""

    table: str
    noun: str

    def names(self, site: Site) -> dict[int, str]:
        return dict(site.db.execute(f"SELECT id, name FROM {self.table} ORDER BY name_key"))

    def find(self, site: Site, name: str) -> int | None:
        key = name_key(clean_name(name))
        return site.value(f"SELECT id FROM {self.table} WHERE name_key = ?", key)

    def id_of(self, site: Site, name: str) -> int:
        found = self.find(site, name)
        if found is None:
            raise not_found(self.noun, name, self.names(site).values())
        return found

    def spelling(self, site: Site, name: str) -> str:
        """The name as it is stored, and as the rules have it."""
        return site.value(f"SELECT name FROM {self.table} WHERE id = ?", self.id_of(site, name))

    def add(self, site: Site, name: str) -> int:
        with site.transaction():
            if self.find(site, name):
                raise KioskError(f"there is already a {self.noun} named {name!r}")
            if is_none(name) or re.search(LIST_SEPARATORS, name):
                raise KioskError(f"a {self.noun}'s name cannot be {NONE!r}, or hold , ; or |")
            insert = f"INSERT INTO {self.table} (name, name_key) VALUES (?, ?)"
            site.db.execute(insert, (clean_name(name), name_key(name)))
            return self.id_of(site, name)

    def remove(self, site: Site, name: str) -> None:
        site.db.execute(f"DELETE FROM {self.table} WHERE id = ?", (self.id_of(site, name),))


GROUPS = Named("groups", "group")
DOORS = Named("doors", "door")
DOOR_GROUPS = Named("door_groups", "door group")
SCHEDULES = Named("schedules", "schedule")

DEFAULT_GROUP_ID = 1
