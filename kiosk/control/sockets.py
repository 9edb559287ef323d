"""Unix sockets that carry JSON lines."""

import grp
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kiosk.errors import KioskError

LONGEST_ADDRESS_BYTES = 100  # sun_path holds 108 bytes on Linux, and 104 on macOS


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A name for `path` that fits in a socket address, however deep its folder is."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS_BYTES:
        yield str(path)
        return
    if not hasattr(os, "O_PATH"):
        raise KioskError(f"the path {path} is too long for a socket: set a shorter socket_dir")
    folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def listen(path: Path, group: str | None = None) -> socket.socket:
    """Take the place of any socket at `path`. Only its owner, and `group`, may connect.

    It is made under another name, so no client finds it missing or without its permissions.
    """
    unfinished = path.with_name(f".{path.name}")
    unfinished.unlink(missing_ok=True)
    server = socket.socket(socket.AF_UNIX)
    try:
        with _address(unfinished) as address:
            server.bind(address)
        unfinished.chmod(0o600)
        if group is not None:
            _share(unfinished, group)
        server.listen()
        unfinished.replace(path)
    except BaseException:
        server.close()
        unfinished.unlink(missing_ok=True)
        raise
    return server


def _share(path: Path, group: str) -> None:
    try:
        os.chown(path, -1, grp.getgrnam(group).gr_gid)
    except (KeyError, PermissionError) as error:
        raise KioskError(
            f"cannot give the socket to the group {group!r}: "
            "the group must exist, and the door's user must be in it"
        ) from error
    path.chmod(0o660)


def connect(path: Path, timeout_seconds: float | None = 5.0) -> socket.socket:
    """Raises OSError: FileNotFoundError or ConnectionRefusedError when nobody listens."""
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(timeout_seconds)
    try:
        with _address(path) as address:
            client.connect(address)
    except BaseException:
        client.close()
        raise
    return client
