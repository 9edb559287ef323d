"""Under `sudo`, act as the door's own user, so that the daemon can read what was written."""

import os
import pwd
from contextlib import suppress
from pathlib import Path

from kiosk.files import exists


def become_owner_of(state_dir: Path) -> None:
    """Give up root for good, if another user owns the folder. Open root's own files first."""
    if os.geteuid() != 0 or not exists(state_dir):
        return
    owner = state_dir.stat()
    if owner.st_uid != 0:
        os.setgroups([])
        with suppress(KeyError):  # an owner with no account has no further groups
            os.initgroups(pwd.getpwuid(owner.st_uid).pw_name, owner.st_gid)
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)
