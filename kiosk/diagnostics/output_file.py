"""A file that a technician asks for, and will copy off the door."""

import os
from pathlib import Path
from typing import BinaryIO

from kiosk.files import is_file


def open_output(path: Path) -> BinaryIO:
    """A new private file. Under `sudo` it belongs to whoever typed the command."""
    if is_file(path):
        path.unlink()
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    if os.geteuid() == 0 and (user := os.environ.get("SUDO_UID", "")).isdecimal():
        os.fchown(file.fileno(), int(user), -1)
    return file
