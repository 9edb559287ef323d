"""Groups of people, groups of doors, and the grants that join them."""

from collections.abc import Iterable

from kiosk.errors import KioskError
from kiosk_admin.site.names.named import DEFAULT_GROUP_ID, DOOR_GROUPS, DOORS, GROUPS, SCHEDULES
from kiosk_admin.site.store import Site


def remove_group(site: Site, name: str) -> int:
    """Its members lose its rights and gain none. Returns how many there were."""
    with site.transaction():
        group_id = GROUPS.id_of(site, name)
        if group_id == DEFAULT_GROUP_ID:
            raise KioskError("the default group cannot be removed", "`disallow` takes its rights")
        members = site.value("SELECT count(*) FROM group_members WHERE group_id = ?", group_id)
        GROUPS.remove(site, name)
    return members


def join_group(site: Site, name: str, person_id: str) -> None:
    """Joining a group leaves the default one, whose wide rights would hide the group's limits."""
    with site.transaction():
        _leave(site, DEFAULT_GROUP_ID, person_id)
        insert = "INSERT OR IGNORE INTO group_members VALUES (?, ?)"
        site.db.execute(insert, (person_id, GROUPS.id_of(site, name)))


def leave_group(site: Site, name: str, person_id: str) -> bool:
    return _leave(site, GROUPS.id_of(site, name), person_id)


def _leave(site: Site, group_id: int, person_id: str) -> bool:
    delete = "DELETE FROM group_members WHERE person_id = ? AND group_id = ?"
    return site.db.execute(delete, (person_id, group_id)).rowcount > 0


def set_door_group(site: Site, name: str, doors: Iterable[str]) -> None:
    with site.transaction():
        key = DOOR_GROUPS.find(site, name) or DOOR_GROUPS.add(site, name)
        rows = [(DOORS.id_of(site, door),) for door in doors]
        site.set_rows("door_group_members", "door_group_id", key, "door_id", rows)


Target = tuple[bool, int | None, int | None]  # every door, a door's id, a door group's id


def find_targets(
    site: Site, every_door: bool, doors: Iterable[str], door_groups: Iterable[str]
) -> list[Target]:
    targets: list[Target] = [(True, None, None)] if every_door else []
    targets += [(False, DOORS.id_of(site, name), None) for name in doors]
    return targets + [(False, None, DOOR_GROUPS.id_of(site, name)) for name in door_groups]


def allow(site: Site, group: str, target: Target, schedule: str | None) -> None:
    """Replaces the group's earlier grant for the same target, so that hours can be narrowed."""
    with site.transaction():
        schedule_id = None if schedule is None else SCHEDULES.id_of(site, schedule)
        disallow(site, group, target)
        site.db.execute(
            "INSERT INTO grants (group_id, every_door, door_id, door_group_id, schedule_id) "
            "VALUES (?, ?, ?, ?, ?)",
            (GROUPS.id_of(site, group), *target, schedule_id),
        )


def disallow(site: Site, group: str, target: Target) -> bool:
    deleted = site.db.execute(
        "DELETE FROM grants "
        "WHERE group_id = ? AND every_door = ? AND door_id IS ? AND door_group_id IS ?",
        (GROUPS.id_of(site, group), *target),
    )
    return deleted.rowcount > 0


def grants_of(site: Site, group: str) -> list[tuple[str | None, str | None, str | None]]:
    """Each grant's door, door group and schedule. With neither of the first two, every door."""
    return site.db.execute(
        "SELECT doors.name, door_groups.name, schedules.name FROM grants"
        " LEFT JOIN doors ON doors.id = door_id"
        " LEFT JOIN door_groups ON door_groups.id = door_group_id"
        " LEFT JOIN schedules ON schedules.id = schedule_id"
        " WHERE group_id = ? ORDER BY 2, 1",
        (GROUPS.id_of(site, group),),
    ).fetchall()


def describe_grants(site: Site, group: str) -> list[str]:
    return sorted(
        (f"door {door}" if door else f"door group {many}" if many else "every door")
        + (f" during {schedule}" if schedule else " at any time")
        for door, many, schedule in grants_of(site, group)
    )


def doors_of(site: Site, groups: Iterable[str]) -> list[str]:
    """What a member of all these groups may use, in words."""
    return sorted({grant for group in groups for grant in describe_grants(site, group)})


def set_opening_hours(site: Site, door: str, schedule: str | None) -> None:
    schedule_id = None if schedule is None else SCHEDULES.id_of(site, schedule)
    update = "UPDATE doors SET opening_schedule_id = ? WHERE id = ?"
    site.db.execute(update, (schedule_id, DOORS.id_of(site, door)))


def set_second_factor(site: Site, door: str, needed: bool) -> None:
    update = "UPDATE doors SET second_factor = ? WHERE id = ?"
    site.db.execute(update, (needed, DOORS.id_of(site, door)))
