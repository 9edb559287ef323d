"""What a door holds besides its bundle: the site that it trusts, and its memory."""

import copy
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import filelock

from kiosk.bundle.enrolments import keep_only_enrolments
from kiosk.bundle.installed import (
    BUNDLES_FOLDER,
    RECEIPT_FILE,
    LostMemory,
    Receipt,
    load_pending,
    newest_folder,
    stamp,
)
from kiosk.bundle.memory import MEMORY_FILE, Memory, barred_among
from kiosk.bundle.pairing import PAIRING_FILE, Pairing, load_pairing
from kiosk.bundle.records import DamagedState, read_record, write_record
from kiosk.bundle.withdrawals import WITHDRAWALS_FILE, reserve_space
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
        raise KioskError("another install is still running", "try again later") from error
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
        before = _readable_pairing(state_dir)
        had_bundle = bool(before and before.had_bundle and not reset)
        pairing = copy.replace(pairing, had_bundle=had_bundle)
        if reset:
            _keep_only(None, state_dir)
            keep_only_enrolments(state_dir, ())
            for name in (MEMORY_FILE, WITHDRAWALS_FILE):
                (state_dir / name).unlink(missing_ok=True)
        elif before == pairing:
            return False
        elif before and before.verify_key != pairing.verify_key:
            raise KioskError(
                "this door is paired with another site",
                "to drop that site's bundle and revocations, run `kiosk pair --reset FILE`",
            )
        write_record(state_dir / PAIRING_FILE, pairing)
        return True


def set_had_bundle(state_dir: Path, had_bundle: bool) -> None:
    """Note it in the pairing, which is the one file that a door cannot lose and still install."""
    if had_bundle:
        reserve_space(state_dir)  # from now on, missing withdrawals count as lost
    pairing = _readable_pairing(state_dir)
    if pairing and pairing.had_bundle != had_bundle:
        noted = copy.replace(pairing, had_bundle=had_bundle)
        write_record(state_dir / PAIRING_FILE, noted)


def note_earlier_install(state_dir: Path) -> None:
    """Release 0.1.0 did not note its bundles in the pairing, so a starting door does."""
    pairing = _readable_pairing(state_dir)
    if pairing and not pairing.had_bundle and exists(state_dir / MEMORY_FILE):
        with changing(state_dir):
            if exists(state_dir / MEMORY_FILE):
                set_had_bundle(state_dir, True)


def recall(state_dir: Path) -> Memory:
    """The door's memory, from whichever of its two copies can be read, and what is pending."""
    pairing = _readable_pairing(state_dir)  # in the opposite order to an install's writes
    pending, folder = load_pending(state_dir), newest_folder(state_dir)
    copies = _copies_of_memory(state_dir)
    had_some = folder or exists(state_dir / MEMORY_FILE) or (pairing and pairing.had_bundle)
    if had_some and not copies:
        raise LostMemory
    latest = max(copies, key=lambda memory: memory.number, default=Memory())
    return Memory(
        max(int(folder.name) if folder else 0, latest.number),
        pending.notices.union(*(copy.notices for copy in copies)),
        latest.ledger,
        latest.barred | barred_among(pending.withdrawals),
    )


def memory_loss(state_dir: Path) -> KioskError | None:
    """The fault, if the door has lost its memory. It reads the files only when they change."""
    return _memory_loss(state_dir, stamp(state_dir, MEMORY_FILE))


@lru_cache(maxsize=1)
def _memory_loss(state_dir: Path, _stamp: object) -> KioskError | None:
    try:
        recall(state_dir)
    except LostMemory as error:
        return error
    except (DamagedState, OSError):
        pass  # loading the bundle fails too, and names the file
    return None


def accept_memory_loss(state_dir: Path) -> None:
    """Keep what can still be read, and drop the bundle, so that the door waits for a new one."""
    with changing(state_dir):
        if not memory_loss(state_dir):
            return
        copies = _copies_of_memory(state_dir)
        _keep_only(None, state_dir)
        if copies:
            write_record(state_dir / MEMORY_FILE, max(copies, key=lambda memory: memory.number))
        else:
            (state_dir / MEMORY_FILE).unlink(missing_ok=True)
        try:
            load_pending(state_dir)
        except DamagedState:
            (state_dir / WITHDRAWALS_FILE).unlink(missing_ok=True)
        set_had_bundle(state_dir, bool(copies))


def _copies_of_memory(state_dir: Path) -> list[Memory]:
    copies = []
    with suppress(DamagedState):
        if spare := read_record(state_dir / MEMORY_FILE, Memory):
            copies.append(spare)
    with suppress(DamagedState):
        folder = newest_folder(state_dir)
        if folder and (receipt := read_record(folder / RECEIPT_FILE, Receipt)):
            copies.append(receipt.memory)
    return copies


def _readable_pairing(state_dir: Path) -> Pairing | None:
    with suppress(DamagedState):
        return load_pairing(state_dir)
    return None
