"""Who is at the other end of a socket, by the kernel's word and not the client's."""

import os
import pwd
import socket
import struct
from contextlib import suppress
from pathlib import Path

CREDENTIALS = struct.Struct("iII")  # pid, uid, gid
NO_LOGIN = 2**32 - 1


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """The process and the user."""
    if not hasattr(socket, "SO_PEERCRED"):  # macOS, where only a demo runs
        return 0, os.getuid()
    packed = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
    pid, uid, _ = CREDENTIALS.unpack(packed)
    return pid, uid


def describe_peer(pid: int, uid: int) -> str:
    """Such as "ada", or "ada as root" under sudo. It may wait for a directory service."""
    login = NO_LOGIN
    with suppress(OSError, ValueError):
        login = int(Path(f"/proc/{pid}/loginuid").read_text())
    return _name(uid) if login in (NO_LOGIN, uid) else f"{_name(login)} as {_name(uid)}"


def _name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid {uid}"
