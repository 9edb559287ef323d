"""Move people between groups, and give and take the groups' rights.

`site.access` holds the changes that are one step, such as setting a schedule.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk_admin.site.access import rights
from kiosk_admin.site.people import PersonRecord, get_unrevoked, person_by_id
from kiosk_admin.site.store import Site


@dataclass(frozen=True)
class Doors:
    """The doors that a right is about."""

    every_door: bool = False
    doors: Sequence[str] = ()
    door_groups: Sequence[str] = ()


@dataclass(frozen=True)
class Right:
    where: Doors
    schedule: str | None  # None: at any time


def rights_of(site: Site, group: str) -> list[Right]:
    return [
        Right(Doors(not (door or many), [door] if door else (), [many] if many else ()), schedule)
        for door, many, schedule in rights.grants_of(site, group)
    ]


def join_group(site: Site, group: str, names: Iterable[str]) -> list[PersonRecord]:
    """Return the people as they are now."""
    with site.transaction():
        ids = [get_unrevoked(site, name).id for name in names]
        for person_id in ids:
            rights.join_group(site, group, person_id)
        return [person_by_id(site, person_id) for person_id in ids]


def leave_group(site: Site, group: str, names: Iterable[str]) -> list[PersonRecord]:
    """Return the people as they are now."""
    with site.transaction():
        leavers = [get_unrevoked(site, name) for name in names]
        for person in leavers:
            if not rights.leave_group(site, group, person.id):
                raise KioskError(f"{person.name} is not in the group {group!r}")
        return [person_by_id(site, person.id) for person in leavers]


def allow(site: Site, group: str, where: Doors, schedule: str | None = None) -> list[str]:
    """Replace the group's hours at these doors, and return all that it may now use."""
    with site.transaction():
        for target in _targets(site, where):
            rights.allow(site, group, target, schedule)
        return rights.describe_grants(site, group)


def disallow(site: Site, group: str, where: Doors) -> list[str]:
    """Return what the group may still use.

    Taking a right that it never had is an error, because the real right would stay unnoticed.
    """
    with site.transaction():
        had = "; ".join(rights.describe_grants(site, group)) or "no door"
        for target in _targets(site, where):
            if not rights.disallow(site, group, target):
                raise KioskError(f"{group!r} was not given that right; it may use {had}")
        return rights.describe_grants(site, group)


def _targets(site: Site, where: Doors) -> list[rights.Target]:
    return rights.find_targets(site, where.every_door, where.doors, where.door_groups)
