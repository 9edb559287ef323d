"""What a door holds besides its bundle: the site that it trusts, and its memory."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from kiosk.bundle.installed import BUNDLES_FOLDER, RECEIPT_FILE, Receipt, newest_folder
from kiosk.bundle.memory import MEMORY_FILE, Memory
from kiosk.bundle.pairing import PAIRING_FILE, Pairing, load_pairing
from kiosk.bundle.records import DamagedState, read_record, write_record
from kiosk.errors import KioskError
from kiosk.files import exists, is_folder, make_private_folder

LOCK_WAIT_SECONDS = 120


@contextmanager
def changing(state_dir: Path) -> Iterator[None]:
    """Hold the one lock under which pairings and bundles change."""
    make_private_folder(state_dir)
    make_private_folder(state_dir / BUNDLES_FOLDER)
    lock = filelock.FileLock(state_dir / "install.lock", LOCK_WAIT_SECONDS, mode=0o600)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise KioskError("another install is still running; try again later") from error
    try:
        _keep_only(newest_folder(state_dir), state_dir)
        yield
    finally:
        _keep_only(newest_folder(state_dir), state_dir)
        lock.release()


def _keep_only(kept: Path | None, state_dir: Path) -> None:
    """Delete earlier bundles, and what a killed install left: both may hold erased people."""
    for folder in (state_dir / BUNDLES_FOLDER).iterdir():
        if folder != kept and is_folder(folder):
            shutil.rmtree(folder)


def pair(state_dir: Path, pairing: Pairing, reset: bool = False) -> bool:
    """Trust a site. Return whether anything changed."""
    with changing(state_dir):
        before = None
        with suppress(DamagedState):
            before = load_pairing(state_dir)
        if reset:
            _keep_only(None, state_dir)
            (state_dir / MEMORY_FILE).unlink(missing_ok=True)
        elif before == pairing:
            return False
        elif before and before.verify_key != pairing.verify_key:
            raise KioskError(
                "this door is paired with another site; to drop that site's bundle and "
                "revocations, run `kiosk pair --reset FILE`"
            )
        write_record(state_dir / PAIRING_FILE, pairing)
        return True


def recall(state_dir: Path) -> Memory:
    """The door's memory, from whichever of its two copies can be read."""
    folder = newest_folder(state_dir)
    copies: list[Memory] = []
    with suppress(DamagedState):
        if spare := read_record(state_dir / MEMORY_FILE, Memory):
            copies.append(spare)
    with suppress(DamagedState):
        if folder and (receipt := read_record(folder / RECEIPT_FILE, Receipt)):
            copies.append(receipt.memory)
    if not copies and (folder or exists(state_dir / MEMORY_FILE)):
        raise DamagedState(
            "this door's record of revocations cannot be read; start afresh with "
            "`kiosk pair --reset FILE`, then install a bundle that was built just now"
        )
    return Memory(
        max([int(folder.name) if folder else 0, *(copy.number for copy in copies)]),
        frozenset().union(*(copy.notices for copy in copies)),
        max(copies, key=lambda copy: copy.number, default=Memory()).ledger,
    )
