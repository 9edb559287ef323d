"""The site's doors, and how each is reached."""

import re
from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk_admin.doors.keys import assign_key, new_key_id, rekey
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.store import Site

MAX_DOORS = 1000
DEFAULT_COMMAND = "kiosk"
# Nothing that ssh could take for an option, or hand to a shell through a ProxyCommand.
ADDRESS = re.compile(
    r"(?P<user>\w[\w.-]*@)?(?P<host>\w[\w.-]*|\[[\w:.%]+\])(:(?P<port>\d{1,5}))?", re.ASCII
)


@dataclass(frozen=True)
class Door:
    id: int
    name: str
    address: str | None  # None: its bundles travel on a stick
    command: str | None
    key_id: str
    bundle_number: int | None
    withdrawals_number: int | None
    heard_at: float | None
    log_id: str | None
    configuration: str | None


def list_doors(site: Site) -> list[Door]:
    columns = ", ".join(Door.__dataclass_fields__)
    return [Door(*row) for row in site.db.execute(f"SELECT {columns} FROM doors ORDER BY name_key")]


def find_door(site: Site, name: str) -> Door:
    with site.transaction(write=False):
        door_id = DOORS.id_of(site, name)
        return next(door for door in list_doors(site) if door.id == door_id)


def add_door(site: Site, name: str, address: str | None = None, command: str | None = None) -> None:
    with site.transaction():
        if site.value("SELECT count(*) FROM doors") >= MAX_DOORS:
            raise KioskError(f"a site has at most {MAX_DOORS} doors")
        DOORS.add(site, name)
        assign_key(site, name, new_key_id())
        set_route(site, name, address, command)


def set_route(site: Site, name: str, address: str | None, command: str | None) -> None:
    """None leaves a value as it is, and an empty text clears it."""
    if address:
        parts = ADDRESS.fullmatch(address)
        if not parts or not 0 < int(parts["port"] or 22) < 65536:
            raise KioskError(f"{address!r} is not an address such as kiosk@front.local:22")
    with site.transaction():
        site.db.execute(
            "UPDATE doors SET address = nullif(coalesce(?, address), ''), "
            "command = nullif(coalesce(?, command), '') WHERE id = ?",
            (address, command, DOORS.id_of(site, name)),
        )


def replace_door(site: Site, name: str, address: str | None, command: str | None) -> bool:
    """New hardware takes over the name, rights and events. Returns what `rekey` does."""
    with site.transaction():
        set_route(site, name, address, command)
        site.db.execute(
            "UPDATE doors SET bundle_number = NULL, withdrawals_number = NULL, heard_at = NULL "
            "WHERE id = ?",
            (DOORS.id_of(site, name),),
        )
        return rekey(site, [name])


def remove_door(site: Site, name: str) -> bool:
    """Returns what `rekey` does."""
    with site.transaction():
        shared = rekey(site, [name])
        DOORS.remove(site, name)
    return shared
