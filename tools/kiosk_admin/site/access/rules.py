"""The store's contents as the `Rules` that a door decides by."""

from collections import defaultdict
from datetime import date

from kiosk.access.rules import Door, Grant, Person, Rules, Schedule, Window
from kiosk_admin.site.access.visitors import read_visits
from kiosk_admin.site.names.named import DOORS, GROUPS, SCHEDULES
from kiosk_admin.site.people import PersonRecord, list_people
from kiosk_admin.site.self_enrolment.invitations import with_invitations
from kiosk_admin.site.store import Site


def site_rules(site: Site) -> Rules:
    with site.transaction(write=False):
        people = list_people(site)
        schedules, visits = read_schedules(site), read_visits(site)
        rules = Rules(
            timezone=site.setting("timezone"),
            people={each.id: as_door_sees(each, visits.get(each.id)) for each in people},
            groups=_read_grants(site, schedules),
            doors=read_doors(site, schedules),
            holidays=frozenset(map(date.fromisoformat, site.column("SELECT day FROM holidays"))),
            revoked=frozenset(person.id for person in people if person.status == "revoked"),
            erased=frozenset(site.column("SELECT person_id FROM erasures")),
            pin_salt=site.setting("pin_salt"),
        )
        return with_invitations(site, rules)


def read_schedules(site: Site) -> dict[int, Schedule]:
    windows = defaultdict(list)
    for schedule_id, *window in site.db.execute("SELECT * FROM windows ORDER BY 1, 2, 3, 4"):
        windows[schedule_id].append(Window(*window))
    return {key: Schedule(name, tuple(windows[key])) for key, name in SCHEDULES.names(site).items()}


def read_doors(site: Site, schedules: dict[int, Schedule]) -> dict[str, Door]:
    rows = site.db.execute("SELECT name, opening_schedule_id, second_factor FROM doors ORDER BY 1")
    return {name: Door(schedules.get(hours), bool(second)) for name, hours, second in rows}


def read_door_groups(site: Site) -> dict[int, list[str]]:
    """The names of each door group's doors. An empty group reads as an empty list."""
    members = defaultdict(list)
    for door_group_id, door in site.db.execute(
        "SELECT door_group_id, name FROM door_group_members JOIN doors ON id = door_id "
        "ORDER BY name_key"
    ):
        members[door_group_id].append(door)
    return members


def as_door_sees(person: PersonRecord, visit: Grant | None = None) -> Person:
    if person.status == "revoked":
        return Person(person.name, cards=person.cards)  # so that the log can say who tried
    return Person(
        name=person.name,
        groups=person.groups,
        suspended=person.status == "suspended",
        valid_from=person.valid_from,
        valid_until=person.valid_until,
        consent_until=person.consent_until,
        cards=person.cards,
        pin_hash=person.pin_hash,
        unlock_seconds=person.unlock_seconds,
        no_fist=person.no_fist,
        starts_at=person.starts_at,
        ends_at=person.ends_at,
        suspended_until=person.suspended_until,
        visit=visit,
    )


def _read_grants(site: Site, schedules: dict[int, Schedule]) -> dict[str, tuple[Grant, ...]]:
    door_names, door_groups = DOORS.names(site), read_door_groups(site)
    grants = defaultdict(list)
    for group_id, every_door, door_id, door_group_id, schedule_id in site.db.execute(
        "SELECT group_id, every_door, door_id, door_group_id, schedule_id FROM grants ORDER BY id"
    ):
        doors = [door_names[door_id]] if door_id else door_groups[door_group_id]
        schedule = schedules[schedule_id] if schedule_id else None
        grants[group_id].append(Grant(None if every_door else frozenset(doors), schedule))
    return {name: tuple(grants[key]) for key, name in GROUPS.names(site).items()}
