"""What a technician has decided at this door, kept across restarts.

Each decision is an empty file, named for it. Such a file cannot be half written, and fits on a
full disk. Whatever cannot be read or understood counts as a lockdown.
"""

from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from kiosk.errors import KioskError
from kiosk.files import change_empty_files, make_private_folder, sync_folder

FOLDER = "overrides"
LOCKDOWN = "v1-lockdown"
HOURS_ENDED = "v1-hours-ended"
BLOCKED = "v1-blocked-"


class Overrides(msgspec.Struct, frozen=True, kw_only=True):
    lockdown: bool = False
    hours_ended: bool = False  # the opening hours now running were ended early
    blocked: frozenset[str] = frozenset()  # person ids

    def file_names(self) -> set[str]:
        flags = {LOCKDOWN: self.lockdown, HOURS_ENDED: self.hours_ended}
        blocks = {BLOCKED + quote(person_id, safe="") for person_id in self.blocked}
        return blocks | {name for name, on in flags.items() if on}


def load_overrides(state_dir: Path) -> Overrides:
    folder = state_dir / FOLDER
    try:
        names = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return Overrides()
    except OSError as error:
        raise KioskError(
            f"cannot read {folder} ({error.strerror}), so the door is in lockdown; "
            "make it a folder that the door's user owns"
        ) from error
    overrides = Overrides(
        lockdown=LOCKDOWN in names,
        hours_ended=HOURS_ENDED in names,
        blocked=frozenset(
            unquote(name.removeprefix(BLOCKED)) for name in names if name.startswith(BLOCKED)
        ),
    )
    if strange := names - overrides.file_names():
        raise KioskError(
            f"{folder / min(strange)} is damaged or from a newer release, so the door is in "
            "lockdown; remove it, or upgrade"
        )
    return overrides


def save_overrides(state_dir: Path, overrides: Overrides) -> None:
    """Restrictions are added before any is lifted."""
    folder = state_dir / FOLDER
    before, after = load_overrides(state_dir).file_names(), overrides.file_names()
    make_private_folder(folder)
    change_empty_files(folder, before, after)
    sync_folder(state_dir)
