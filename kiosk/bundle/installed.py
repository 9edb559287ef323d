"""The bundle that a door has now. Both of its processes read it, and neither writes it.

state_dir/bundles/NUMBER/   the highest number is the one in force
    receipt.json            what was installed, with a checksum of each file
    rules.json
    gallery/
state_dir/withdrawals.json  taken away since, and applied to the rules as they are loaded
"""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.chunks import CHUNK_BYTES
from kiosk.bundle.memory import Memory, Numbered
from kiosk.bundle.pairing import PAIRING_FILE, load_pairing
from kiosk.bundle.records import DamagedState, NewerFormat, read_record
from kiosk.bundle.withdrawals import WITHDRAWALS_FILE, Pending, read_pending
from kiosk.files import exists

BUNDLES_FOLDER = "bundles"
RECEIPT_FILE = "receipt.json"
RULES_FILE = "rules.json"
GALLERY_FOLDER = "gallery"


class LostMemory(DamagedState):
    def __init__(self) -> None:
        super().__init__(
            "this door has lost its memory of bundles and revocations",
            "check its SD card, run `kiosk clear lost-state`, then push or install a new bundle",
        )


class ShortReceipt(msgspec.Struct, frozen=True, kw_only=True):
    """What a running door reads of a receipt. The rest of its memory takes megabytes."""

    site_id: str
    built_at: float
    feature_version: str
    memory: Numbered
    # CRC-32, as this guards against a failing card and is checked at every start. Whoever can
    # write these files can replace the pairing too, so a signature would add nothing.
    gallery_checksums: dict[str, int]
    gallery_id: str = ""  # by which the office knows that it need not send the gallery again
    lifted: frozenset[str] = frozenset()  # marks of pending withdrawals that this bundle supersedes


class Receipt(ShortReceipt, frozen=True, kw_only=True):
    memory: Memory


class InstalledBundle(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    built_at: float  # seconds since 1970, by the office's clock
    site_id: str
    door_name: str | None
    feature_version: str
    rules: Rules
    folder: Path
    gallery_checksums: dict[str, int]
    gallery_id: str

    def time_zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.rules.timezone)
        except ZoneInfoNotFoundError as error:
            raise DamagedState(
                f"the bundle's time zone {self.rules.timezone} is unknown here", "upgrade tzdata"
            ) from error

    def checked_gallery(self, feature_version: object) -> Path:
        """Read every byte of the gallery, and return its folder if it is as it was installed."""
        if self.feature_version != str(feature_version):
            raise DamagedState(
                f"bundle {self.number} has features of version {self.feature_version}, and this "
                f"door computes version {feature_version}",
                "run the same release of hand-kiosk in the office and here, then build again",
            )
        gallery = self.folder / GALLERY_FOLDER
        for name, expected in self.gallery_checksums.items():
            try:
                if checksum(read_chunks(gallery / name)) != expected:
                    raise damaged(gallery / name, "has changed")
            except OSError as error:
                raise damaged(gallery / name, f"cannot be read ({error.strerror})") from error
        return gallery


def damaged(path: Path, how: str) -> DamagedState:
    return DamagedState(f"the bundle is damaged: {path} {how}", "push or install a bundle again")


def read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def checksum(chunks: Iterable[bytes]) -> int:
    running = 0
    for chunk in chunks:
        running = zlib.crc32(chunk, running)
    return running


def newest_folder(state_dir: Path) -> Path | None:
    bundles = state_dir / BUNDLES_FOLDER
    try:
        numbered = [folder for folder in bundles.iterdir() if folder.name.isdecimal()]
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedState(f"cannot read {bundles}: {error.strerror}") from error
    return max(numbered, key=lambda folder: int(folder.name), default=None)


def load_pending(state_dir: Path) -> Pending:
    pairing = load_pairing(state_dir)  # read first, as it is written last
    try:
        pending = read_pending(state_dir)
    except NewerFormat:
        raise
    except DamagedState as error:
        raise LostMemory from error
    if pending is None and pairing and pairing.had_bundle:
        raise LostMemory
    return pending or Pending()


def load_folder(folder: Path, state_dir: Path, pending: Pending) -> InstalledBundle:
    pairing = load_pairing(state_dir)
    try:
        receipt = read_record(folder / RECEIPT_FILE, ShortReceipt)
        rules = read_record(folder / RULES_FILE, Rules)
    except DamagedState as error:
        raise DamagedState(str(error), "push or install a bundle again") from error
    if receipt is None or rules is None:
        raise damaged(folder, "lacks a file")
    if pairing is None or pairing.site_id != receipt.site_id:
        raise DamagedState("this door is not paired with its bundle's site", "run `kiosk pair`")
    return InstalledBundle(
        number=receipt.memory.number,
        built_at=receipt.built_at,
        site_id=receipt.site_id,
        door_name=pairing.door_name,
        feature_version=receipt.feature_version,
        rules=pending.applied_to(rules, receipt.lifted),
        folder=folder,
        gallery_checksums=receipt.gallery_checksums,
        gallery_id=receipt.gallery_id,
    )


def load_installed(state_dir: Path) -> InstalledBundle | None:
    """Return None if nothing is installed. Damage raises, and never falls back to an older one."""
    pending = load_pending(state_dir)  # read first, as an install clears it last
    while folder := newest_folder(state_dir):
        try:
            return load_folder(folder, state_dir, pending)
        except DamagedState:
            if newest_folder(state_dir) == folder:  # otherwise an install removed it meanwhile
                raise
    return None


class BundleWatch:
    """Tells, for the price of a few `stat` calls, when to load the bundle again."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._seen: object = None

    def changed(self) -> bool:
        """True at first, and then once for each new bundle, withdrawal, pairing or touched file."""
        before, self._seen = self._seen, stamp(self._state_dir)
        return before != self._seen


def stamp(state_dir: Path, *more_files: str) -> object:
    """A hashable value that changes whenever the bundle, the pairing or a withdrawal does."""
    try:
        folder = newest_folder(state_dir)
        paths = [state_dir / name for name in (PAIRING_FILE, WITHDRAWALS_FILE, *more_files)]
        paths += folder.rglob("*") if folder else []
        stats = {path: path.stat() for path in paths if exists(path)}
    except (OSError, DamagedState) as error:
        return str(error)
    return frozenset((path, s.st_ino, s.st_size, s.st_ctime_ns) for path, s in stats.items())
