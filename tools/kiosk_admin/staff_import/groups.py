"""Which groups a staff list makes, gives and takes away."""

from collections import defaultdict
from collections.abc import Iterable

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.names.named import DEFAULT_GROUP_ID, GROUPS, nearest
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.store import Site
from kiosk_admin.staff_import.faults import Faults
from kiosk_admin.staff_import.staff_list import Entry

MAX_NEW_GROUPS = 500


def add_groups(site: Site, entries: Iterable[Entry], faults: Faults) -> list[str]:
    """Make the unknown groups, with no rights, and name them. A likely misspelling is a fault."""
    existing = list(GROUPS.names(site).values())
    seen = set(map(name_key, existing))
    added = []
    for entry in entries:
        for group in entry.details.get("groups", ()):
            if name_key(group) in seen:
                continue
            seen.add(name_key(group))
            if len(seen) > len(existing) + MAX_NEW_GROUPS:
                raise KioskError(f"the list names more than {MAX_NEW_GROUPS} new groups")
            with faults.on_line(entry.line):
                if guess := nearest(group, existing):
                    raise KioskError(
                        f"no group named {group!r}; did you mean {guess!r}? "
                        "If it is new, make it with `group add`"
                    )
                GROUPS.add(site, group)
                added.append(group)
    return added


class ListedGroups:
    """Tells the groups that a list manages from those that were added by hand.

    A list manages `default`, every group that it names, and those that a list gave a person before.
    """

    def __init__(self, site: Site, entries: Iterable[Entry]) -> None:
        self._site = site
        self._ids = {name_key(name): group_id for group_id, name in GROUPS.names(site).items()}
        named = {name_key(group) for entry in entries for group in entry.details.get("groups", ())}
        self._managed = {DEFAULT_GROUP_ID} | {self._ids[key] for key in named & self._ids.keys()}
        self._given: dict[str, set[int]] = defaultdict(set)
        for person_id, group_id in site.db.execute("SELECT person_id, group_id FROM listed_groups"):
            self._given[person_id].add(group_id)

    def added_by_hand(self, person: PersonRecord) -> tuple[str, ...]:
        return tuple(
            group
            for group in person.groups
            if (group_id := self._ids[name_key(group)]) not in self._managed
            and group_id not in self._given[person.id]
        )

    def remember(self, person_id: str, groups: Iterable[str]) -> None:
        """Record that the list now gives the person just these groups."""
        ids = {self._ids[name_key(group)] for group in groups}
        if ids != self._given[person_id]:
            self._site.db.execute("DELETE FROM listed_groups WHERE person_id = ?", (person_id,))
            rows = [(person_id, group_id) for group_id in ids]
            self._site.db.executemany("INSERT INTO listed_groups VALUES (?, ?)", rows)
