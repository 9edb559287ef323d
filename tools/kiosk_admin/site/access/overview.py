"""All of a site's rules, as an administrator reads them."""

import msgspec

from kiosk_admin.site.access.rights import describe_grants
from kiosk_admin.site.access.rules import read_door_groups, read_doors, read_schedules
from kiosk_admin.site.access.schedules import format_windows
from kiosk_admin.site.names.named import DOOR_GROUPS, GROUPS
from kiosk_admin.site.store import Site


class GroupOverview(msgspec.Struct, frozen=True):
    people: int
    may_use: list[str]

    def __str__(self) -> str:
        return f"{'; '.join(self.may_use) or 'no door'} (people: {self.people})"


class DoorOverview(msgspec.Struct, frozen=True):
    opening_hours: str | None
    second_factor: bool

    def __str__(self) -> str:
        hours = f"unlocked during {self.opening_hours}" if self.opening_hours else "always locked"
        return f"{hours}; asks for {'two' if self.second_factor else 'one'} of hand, card and PIN"


class Overview(msgspec.Struct, frozen=True):
    timezone: str
    groups: dict[str, GroupOverview]
    doors: dict[str, DoorOverview]
    door_groups: dict[str, list[str]]
    schedules: dict[str, str]
    holidays: dict[str, str]


def overview(site: Site) -> Overview:
    with site.transaction(write=False):
        sizes = dict(site.db.execute("SELECT group_id, count(*) FROM group_members GROUP BY 1"))
        schedules, door_groups = read_schedules(site), read_door_groups(site)
        return Overview(
            timezone=site.setting("timezone"),
            groups={
                name: GroupOverview(sizes.get(key, 0), describe_grants(site, name))
                for key, name in GROUPS.names(site).items()
            },
            doors={
                name: DoorOverview(
                    door.opening_hours.name if door.opening_hours else None, door.second_factor
                )
                for name, door in read_doors(site, schedules).items()
            },
            door_groups={name: door_groups[key] for key, name in DOOR_GROUPS.names(site).items()},
            schedules={each.name: format_windows(each.windows) for each in schedules.values()},
            holidays=dict(site.db.execute("SELECT day, name FROM holidays ORDER BY day")),
        )
