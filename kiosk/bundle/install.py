"""Take a new bundle. A kill at any moment leaves the old one in force, or the new one."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.format import (
    LEDGER_PART,
    NOTICES_PART,
    RULES_PART,
    BundleRefused,
    Manifest,
    read_manifest,
    read_parts,
)
from kiosk.bundle.installed import (
    BUNDLES_FOLDER,
    GALLERY_FOLDER,
    RECEIPT_FILE,
    RULES_FILE,
    Receipt,
    checksum,
    load_folder,
    load_installed,
    read_chunks,
)
from kiosk.bundle.ledger import Ledger
from kiosk.bundle.memory import MEMORY_FILE, Memory, Notice, subjects
from kiosk.bundle.pairing import Pairing, require_pairing
from kiosk.bundle.records import DamagedState, write_record
from kiosk.bundle.state import changing, recall
from kiosk.bundle.trial import try_bundle
from kiosk.errors import KioskError
from kiosk.files import exists, make_private_folder, replacing, sync_folder
from kiosk.matching.gallery import blank_people

SPARE_DISK_BYTES = 8 << 20  # left for the event log


class Installed(msgspec.Struct, frozen=True):
    number: int
    people: int
    forgotten: int  # notices that the door remembers and the bundle lacks


def install(state_dir: Path, file: IO[bytes]) -> Installed:
    """Take a bundle that is whole, from this door's site, newer than its own, and that loads."""
    with changing(state_dir):
        pairing = require_pairing(state_dir)
        manifest = read_manifest(file, pairing)
        memory = recall(state_dir)
        _check_newer(manifest.number, memory.number, state_dir)
        _check_room(manifest, state_dir)

        staged = state_dir / BUNDLES_FOLDER / "incoming"
        rules, notices, ledger = _unpack(file, manifest, pairing, staged)
        _check_grants(ledger, memory.ledger)
        memory = Memory(manifest.number, memory.notices | notices, ledger)
        _complete(staged, manifest, rules, memory)
        bundle = load_folder(staged, state_dir)
        try:
            try_bundle(bundle)
        except KioskError as error:
            raise BundleRefused(str(error)) from error

        final = staged.with_name(str(manifest.number))
        if exists(final):  # the damaged copy that this one mends
            final.rename(staged.with_name("damaged"))
        staged.rename(final)
        sync_folder(final.parent)
        write_record(state_dir / MEMORY_FILE, memory)
        return Installed(bundle.number, len(bundle.rules.people), len(memory.notices - notices))


def _check_newer(offered: int, held: int, state_dir: Path) -> None:
    if offered < held:
        raise BundleRefused(f"it is older than this door's (number {offered} against {held})")
    if offered == held and _holds_whole(held, state_dir):
        raise BundleRefused(f"it is no newer than this door's: {held} is already installed")


def _holds_whole(number: int, state_dir: Path) -> bool:
    with suppress(DamagedState):
        if bundle := load_installed(state_dir):
            bundle.checked_gallery(bundle.feature_version)
            return bundle.number == number
    return False


def _check_grants(offered: Ledger, held: Ledger | None) -> None:
    if held and not offered.knows(held) and offered.beyond(held):
        raise BundleRefused(
            "its site was restored from a backup, and would grant again what was taken away "
            "since; carry `kiosk check-in` to the office, and build again"
        )


def _check_room(manifest: Manifest, state_dir: Path) -> None:
    needed = sum(part.size for part in manifest.parts) + SPARE_DISK_BYTES
    if needed > (free := shutil.disk_usage(state_dir).free):
        raise BundleRefused(
            f"the disk is too full: it needs {needed >> 20} MB, and {free >> 20} MB are free"
        )


def _unpack(
    file: IO[bytes], manifest: Manifest, pairing: Pairing, folder: Path
) -> tuple[Rules, frozenset[Notice], Ledger]:
    make_private_folder(folder)
    make_private_folder(folder / GALLERY_FOLDER)
    small_parts = {}
    for name, chunks in read_parts(file, manifest, pairing):
        if name in (LEDGER_PART, NOTICES_PART, RULES_PART):
            small_parts[name] = b"".join(chunks)
        else:
            with replacing(folder / name) as part:
                part.writelines(chunks)
    try:
        notices = msgspec.json.decode(small_parts[NOTICES_PART], type=frozenset[Notice])
        rules = msgspec.json.decode(small_parts[RULES_PART], type=Rules)
        ledger = msgspec.json.decode(small_parts[LEDGER_PART], type=Ledger)
    except (msgspec.DecodeError, KeyError) as error:
        raise BundleRefused(f"this release cannot read its rules ({error}): upgrade") from error
    return rules, notices, ledger


def _complete(folder: Path, manifest: Manifest, rules: Rules, memory: Memory) -> None:
    gallery = folder / GALLERY_FOLDER
    erased = subjects(memory.notices, "erased")
    if returned := erased.intersection(rules.people):  # the site was restored from a backup
        blank_people(gallery, returned)
    write_record(
        folder / RULES_FILE, rules.remembering(subjects(memory.notices, "revoked"), erased)
    )
    receipt = Receipt(
        site_id=manifest.site_id,
        built_at=manifest.built_at,
        feature_version=manifest.feature_version,
        memory=memory,
        gallery_checksums={path.name: checksum(read_chunks(path)) for path in gallery.iterdir()},
    )
    write_record(folder / RECEIPT_FILE, receipt)
