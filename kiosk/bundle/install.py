"""Take a new bundle. A kill at any moment leaves the old one in force, or the new one.

Withdrawals come first in the file, and take effect even if the rest is then refused.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.enrolments import ENROLMENTS_FOLDER, keep_only_enrolments
from kiosk.bundle.format import (
    FIRST_PARTS,
    LEDGER_PART,
    NOTICES_PART,
    PATCH_PART,
    RULES_PART,
    WITHDRAWALS_PART,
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
    InstalledBundle,
    Receipt,
    checksum,
    load_folder,
    load_installed,
    load_pending,
    read_chunks,
)
from kiosk.bundle.ledger import Ledger
from kiosk.bundle.memory import MEMORY_FILE, Memory, Notice, barred_among, subjects
from kiosk.bundle.pairing import require_pairing
from kiosk.bundle.patch import GalleryPatch, apply_patch
from kiosk.bundle.records import DamagedState, write_record
from kiosk.bundle.state import changing, recall, set_had_bundle
from kiosk.bundle.withdrawals import (
    Offer,
    Pending,
    narrows,
    reserve_space,
    unknown_to,
    write_pending,
)
from kiosk.errors import KioskError
from kiosk.files import exists, make_private_folder, replacing, sync_folder

SPARE_DISK_BYTES = 8 << 20  # left for the event log
LACKS_BASE = "it leaves out a gallery that this door does not have"
CARRY_CHECK_IN = "carry `kiosk check-in` to the office, and build again"

type Parts = Iterator[tuple[str, Iterable[bytes]]]


class Installed(msgspec.Struct, frozen=True):
    number: int | None  # None: the file held only withdrawals
    people: int = 0
    forgotten: int = 0  # notices that the door remembers and the bundle lacks


class Contents(msgspec.Struct, frozen=True):
    """A bundle, less its gallery."""

    rules: Rules
    notices: frozenset[Notice]
    ledger: Ledger
    offer: Offer


def install(state_dir: Path, file: IO[bytes]) -> Installed:
    """Take a bundle that is whole, from this door's site, newer than its own, and that loads."""
    with changing(state_dir), _deleting_collected_enrolments(state_dir):
        pairing = require_pairing(state_dir)
        manifest = read_manifest(file, pairing)
        parts = read_parts(file, manifest, pairing)
        texts: dict[str, bytes] = {}
        withdrew = False
        if manifest.has(WITHDRAWALS_PART):  # format 1 has none
            texts = {name: b"".join(chunks) for name, chunks in islice(parts, len(FIRST_PARTS))}
            notices = _decode(texts, NOTICES_PART, frozenset[Notice])
            withdrew = _withdraw(state_dir, notices, _decode(texts, WITHDRAWALS_PART, Offer))
        if not manifest.has(RULES_PART):
            return Installed(None)
        try:
            return _take_bundle(state_dir, manifest, parts, texts)
        except BundleRefused as refusal:
            if withdrew:
                raise KioskError(
                    f"{refusal}. Its revocations, suspensions and removed cards and PINs "
                    "took effect all the same"
                ) from refusal
            raise


@contextmanager
def _deleting_collected_enrolments(state_dir: Path) -> Iterator[None]:
    """An invitation leaves the rules once its enrolment is collected or its person is erased."""
    try:
        yield
    finally:
        if exists(state_dir / ENROLMENTS_FOLDER) and (held := _held(state_dir)):
            keep_only_enrolments(state_dir, {each.id for each in held.rules.invitations.values()})


def _withdraw(state_dir: Path, notices: frozenset[Notice], offer: Offer) -> bool:
    """Store what is news to the door. Return whether anything was."""
    memory, pending, held = recall(state_dir), load_pending(state_dir), _held(state_dir)
    if memory.ledger and offer.mark in memory.ledger.history:  # an old file, since superseded
        return False
    barred = {each.value for each in memory.barred}
    news = Pending(
        notices - memory.notices,
        frozenset(
            each
            for each in offer.withdrawals
            if (
                each.value not in barred
                if each.kind == "barred"
                else held is None or narrows(each, held.rules)
            )
        ),
    )
    if news == Pending():
        return False
    stored = Pending(pending.notices | news.notices, pending.withdrawals | news.withdrawals)
    try:
        write_pending(state_dir, stored)
    except OSError as error:
        raise KioskError(
            f"cannot store the withdrawals: {error.strerror}",
            "free some disk space, and until then use `kiosk block NAME` or `kiosk lockdown`",
        ) from error
    return held is not None


def _take_bundle(
    state_dir: Path, manifest: Manifest, parts: Parts, texts: dict[str, bytes]
) -> Installed:
    # Imported late, so that withdrawals do not wait for NumPy and ONNX Runtime to load.
    from kiosk.matching.gallery import blank_people

    before, pending, held = recall(state_dir), load_pending(state_dir), _held(state_dir)
    _check_newer(manifest.number, before.number, held)
    _check_room(sum(part.size for part in manifest.parts), state_dir)
    reserve_space(state_dir)

    staged = state_dir / BUNDLES_FOLDER / "incoming"
    offered = _unpack(parts, texts, staged)
    _check_restored_site(offered, before, held)
    history = offered.ledger.history
    barred = barred_among(offered.offer.withdrawals) | unknown_to(history, before.barred)
    memory = Memory(manifest.number, before.notices | offered.notices, offered.ledger, barred)
    erased = subjects(memory.notices, "erased")
    returned = erased.intersection(offered.rules.people)  # the site was restored from a backup
    if any((staged / GALLERY_FOLDER).iterdir()):
        if returned:
            blank_people(staged / GALLERY_FOLDER, returned)
        checksums = {
            path.name: checksum(read_chunks(path)) for path in (staged / GALLERY_FOLDER).iterdir()
        }
    elif PATCH_PART in texts:
        checksums = _patch_gallery(None if returned else held, texts[PATCH_PART], staged, state_dir)
    else:
        checksums = _reuse_gallery(None if returned else held, manifest, staged)
    revoked = subjects(memory.notices, "revoked")
    write_record(staged / RULES_FILE, offered.rules.remembering(revoked, erased))
    receipt = Receipt(
        site_id=manifest.site_id,
        built_at=manifest.built_at,
        feature_version=manifest.feature_version,
        memory=memory,
        gallery_checksums=checksums,
        gallery_id="" if returned else manifest.gallery_id,
        lifted=history.intersection(each.mark for each in pending.withdrawals),
    )
    write_record(staged / RECEIPT_FILE, receipt)
    bundle = _activate(staged, state_dir)

    write_record(state_dir / MEMORY_FILE, memory)
    if pending != (left := Pending(withdrawals=unknown_to(history, pending.withdrawals))):
        write_pending(state_dir, left)
    set_had_bundle(state_dir, True)
    return Installed(bundle.number, len(bundle.rules.people), len(memory.notices - offered.notices))


def _held(state_dir: Path) -> InstalledBundle | None:
    with suppress(DamagedState):
        return load_installed(state_dir)
    return None


def _check_newer(offered: int, highest: int, held: InstalledBundle | None) -> None:
    if offered < highest:
        raise BundleRefused(f"it is older than this door's (number {offered} against {highest})")
    if held and offered == held.number:
        with suppress(DamagedState):  # a damaged copy may be mended by the same bundle
            held.checked_gallery(held.feature_version)
            raise BundleRefused(f"it is no newer than this door's: {offered} is already installed")


def _check_room(size: int, state_dir: Path) -> None:
    needed = size + SPARE_DISK_BYTES
    if needed > (free := shutil.disk_usage(state_dir).free):
        raise BundleRefused(
            f"the disk is too full: it needs {needed >> 20} MB, and {free >> 20} MB are free"
        )


def _check_restored_site(offered: Contents, memory: Memory, held: InstalledBundle | None) -> None:
    """Refuse a bundle that may undo something that its site has forgotten."""
    new, old = offered.ledger, memory.ledger
    if old is None:
        if new.unconfirmed:
            raise BundleRefused(
                "its site was restored from a backup, and this door cannot tell what was taken "
                "away since",
                "first push to a door that has a bundle, or take in its check-in; "
                "if no such door is left, give --grant-again",
            )
        return
    cause = "its site was restored from a backup or is a second copy, and would"
    forgotten = {each.value for each in unknown_to(new.history, memory.barred)}
    forgotten -= {each.value for each in barred_among(offered.offer.withdrawals)}
    if forgotten and _adds_people(offered, memory.notices, old, held):
        raise BundleRefused(f"{cause} add people who may have been revoked since", CARRY_CHECK_IN)
    if new.knows(old):
        return
    if new.version != old.version or new.beyond(old):
        raise BundleRefused(f"{cause} grant again what was taken away since", CARRY_CHECK_IN)
    if held:
        kept = held.rules.revoked | offered.rules.erased | offered.rules.people.keys()
        if dropped := held.rules.people.keys() - kept:
            raise BundleRefused(f"{cause} drop {len(dropped)} of the people here", CARRY_CHECK_IN)


def _adds_people(
    offered: Contents, notices: frozenset[Notice], old: Ledger, held: InstalledBundle | None
) -> bool:
    active = offered.rules.people.keys() - offered.rules.revoked
    refused = active & (subjects(notices, "revoked") | subjects(notices, "erased"))
    if held:
        return bool(active - refused - held.rules.people.keys())
    return len(offered.ledger.rights.keys() - old.rights.keys()) > len(refused)


def _unpack(parts: Parts, texts: dict[str, bytes], folder: Path) -> Contents:
    make_private_folder(folder)
    make_private_folder(folder / GALLERY_FOLDER)
    for name, chunks in parts:
        if name.startswith(GALLERY_FOLDER):
            with replacing(folder / name) as part:
                part.writelines(chunks)
        else:
            texts[name] = b"".join(chunks)
    has_offer = WITHDRAWALS_PART in texts
    return Contents(
        _decode(texts, RULES_PART, Rules),
        _decode(texts, NOTICES_PART, frozenset[Notice]),
        _decode(texts, LEDGER_PART, Ledger),
        _decode(texts, WITHDRAWALS_PART, Offer) if has_offer else Offer("", frozenset()),
    )


def _decode[Value](texts: dict[str, bytes], part: str, kind: type[Value]) -> Value:
    try:
        return msgspec.json.decode(texts[part], type=kind)
    except (msgspec.DecodeError, KeyError) as error:
        raise BundleRefused(f"this release cannot read its {part} ({error})", "upgrade") from error


def _reuse_gallery(
    held: InstalledBundle | None, manifest: Manifest, staged: Path
) -> dict[str, int]:
    """Link the installed gallery into the new bundle, and return its checksums."""
    if held and held.gallery_id and held.gallery_id == manifest.gallery_id:
        with suppress(FileNotFoundError):
            for name in held.gallery_checksums:
                (staged / GALLERY_FOLDER / name).hardlink_to(held.folder / GALLERY_FOLDER / name)
            sync_folder(staged / GALLERY_FOLDER)
            return held.gallery_checksums
    raise BundleRefused(LACKS_BASE, "push again")


def _patch_gallery(
    held: InstalledBundle | None, part: bytes, staged: Path, state_dir: Path
) -> dict[str, int]:
    """Write the installed gallery with these changes, and return its checksums."""
    try:
        patch = msgspec.msgpack.decode(part, type=GalleryPatch)
    except msgspec.DecodeError as error:
        raise BundleRefused(f"this release cannot read its patch ({error})", "upgrade") from error
    if held and held.gallery_id == patch.base_id:
        _check_room(sum(file.size for file in patch.files.values()), state_dir)
        with suppress(FileNotFoundError):
            return apply_patch(patch, held.folder / GALLERY_FOLDER, staged / GALLERY_FOLDER)
    raise BundleRefused(LACKS_BASE, "push again")


def _activate(staged: Path, state_dir: Path) -> InstalledBundle:
    from kiosk.bundle.trial import try_bundle

    bundle = load_folder(staged, state_dir, Pending())
    try:
        try_bundle(bundle)
    except KioskError as error:
        raise BundleRefused(str(error)) from error
    final = staged.with_name(str(bundle.number))
    if exists(final):  # the damaged copy that this one mends
        final.rename(staged.with_name("damaged"))
    staged.rename(final)
    sync_folder(final.parent)
    return bundle
