"""Which login is at the other end of a loopback connection, and whether it may watch."""

import grp
import os
import pwd
import socket
import sys
from contextlib import suppress
from pathlib import Path

TCP_TABLE = Path("/proc/net/tcp")
ESTABLISHED = "01"

type Address = tuple[str, int]


def _as_listed(address: Address) -> str:
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"


def user_at(client: Address, server: Address) -> int | None:
    """The owner of the client's socket. The kernel lists a closed one as root's, so skip those."""
    if sys.platform != "linux":  # only a demo runs there
        return os.getuid()
    wanted = [_as_listed(client), _as_listed(server), ESTABLISHED]
    with TCP_TABLE.open() as table:
        rows = map(str.split, table)
        return next((int(row[7]) for row in rows if row[1:4] == wanted and row[9] != "0"), None)


def may_watch(uid: int | None, pictures_group: str | None) -> bool:
    """The same users as may open the pictures socket. Joining the group counts at once."""
    if uid in (0, os.getuid()):
        return True
    if uid is not None and pictures_group:
        with suppress(KeyError):
            user = pwd.getpwuid(uid)
            return grp.getgrnam(pictures_group).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return False
