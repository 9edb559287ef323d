"""What a technician has decided at this door, kept across restarts.

Each decision is an empty file, named for it. Such a file cannot be half written, and fits on a
full disk. Whatever cannot be read or understood counts as a lockdown.

One more empty file, beside the folder, is named for a checksum of those names. It shows when some
or all of them have gone. A door that has no such file has never stored any.
"""

import copy
import zlib
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from kiosk.errors import KioskError
from kiosk.files import change_empty_files, make_private_folder

FOLDER = "overrides"
LOCKDOWN = "v1-lockdown"
HOURS_ENDED = "v1-hours-ended"
BLOCKED = "v1-blocked-"
LOST = "v1-lost"
CHECKSUM = "overrides-checksum-v1-"
LOSS = KioskError(
    "the stored lockdown and blocks have been lost, so the door is in lockdown",
    "set them again as they should be, then run `kiosk clear lost-state`",
)


class Overrides(msgspec.Struct, frozen=True, kw_only=True):
    lockdown: bool = False
    hours_ended: bool = False  # the opening hours now running were ended early
    blocked: frozenset[str] = frozenset()  # person ids
    lost: bool = False  # earlier ones have gone, and nobody has cleared that yet

    def file_names(self) -> set[str]:
        flags = {LOCKDOWN: self.lockdown, HOURS_ENDED: self.hours_ended, LOST: self.lost}
        blocks = {BLOCKED + quote(person_id, safe="") for person_id in self.blocked}
        return blocks | {name for name, on in flags.items() if on}


def _names_in(folder: Path, prefix: str = "") -> set[str]:
    try:
        return {path.name for path in folder.iterdir() if path.name.startswith(prefix)}
    except FileNotFoundError:
        return set()


def _checksum_name(names: set[str]) -> str:
    return f"{CHECKSUM}{zlib.crc32('/'.join(sorted(names)).encode()):08x}"


def load_overrides(state_dir: Path) -> Overrides:
    folder = state_dir / FOLDER
    try:
        names, checksums = _names_in(folder), _names_in(state_dir, CHECKSUM)
    except OSError as error:
        raise KioskError(
            f"cannot read {folder} ({error.strerror}), so the door is in lockdown",
            "make it a folder that the door's user owns",
        ) from error
    overrides = Overrides(
        lockdown=LOCKDOWN in names,
        hours_ended=HOURS_ENDED in names,
        lost=LOST in names,
        blocked=frozenset(
            unquote(name.removeprefix(BLOCKED)) for name in names if name.startswith(BLOCKED)
        ),
    )
    if strange := names - overrides.file_names():
        raise KioskError(
            f"{folder / min(strange)} is damaged or from a newer release, so the door is in "
            "lockdown",
            "remove it, or upgrade",
        )
    if checksums and _checksum_name(names) not in checksums:
        return copy.replace(overrides, lost=True)
    return overrides


def save_overrides(state_dir: Path, overrides: Overrides) -> None:
    """Restrictions are added before any is lifted, and the old checksum is removed last."""
    folder, names = state_dir / FOLDER, overrides.file_names()
    old, new = _names_in(state_dir, CHECKSUM), {_checksum_name(names)}
    make_private_folder(folder)
    change_empty_files(state_dir, old, old | new)
    change_empty_files(folder, _names_in(folder), names)
    change_empty_files(state_dir, old | new, new)
