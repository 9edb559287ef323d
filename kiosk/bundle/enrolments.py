"""Enrolments that were made at a door, and wait there for the office.

Each is encrypted to the site's public key before it touches the disk, so the door cannot read it
again. Its file is named for its invitation, which marks that invitation as used.
"""

import hashlib
import hmac
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from kiosk.errors import KioskError
from kiosk.files import exists, is_folder, make_private_folder, sync_folder, write_private
from kiosk.ipc.messages import Agreement

ENROLMENTS_FOLDER = "enrolments"
SUFFIX = ".sealed"
HEADER = b"hand-kiosk enrolment 1\n"
MAX_ENROLMENTS = 200
MAX_STORED_BYTES = 40 << 20  # so that a check-in can carry them all
MAX_CROPS = 10
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)


class Enrolment(msgspec.Struct, frozen=True):
    agreement: Agreement
    crops: Annotated[list[tuple[bytes, bytes]], msgspec.Meta(min_length=1, max_length=MAX_CROPS)]


class Parcel(msgspec.Struct, frozen=True):
    """A sealed enrolment in a check-in, with a tag that only the door's key can make."""

    sealed: bytes
    tag: bytes


def store_enrolment(state_dir: Path, enrolment: Enrolment, site_key: bytes) -> None:
    path = state_dir / ENROLMENTS_FOLDER / f"{enrolment.agreement.invitation_id}{SUFFIX}"
    if exists(path):
        raise KioskError("the invitation has been used")
    if is_full(state_dir):
        raise KioskError("too many enrolments wait at this door")
    key = X25519PublicKey.from_public_bytes(site_key)
    make_private_folder(path.parent)
    write_private(path, HEADER + SUITE.encrypt(msgspec.msgpack.encode(enrolment), key, HEADER))


def used_invitations(state_dir: Path) -> frozenset[str]:
    return frozenset(path.stem for path in _stored(state_dir))


def outbox(state_dir: Path) -> str:
    """Empty when no enrolment waits, and different whenever another does."""
    try:
        names = " ".join(path.stem for path in _stored(state_dir))
    except OSError:
        return "unreadable"  # a full check-in then says why
    return names and hashlib.sha256(names.encode()).hexdigest()[:16]


def is_full(state_dir: Path) -> bool:
    sizes = [path.stat().st_size for path in _stored(state_dir)]
    return len(sizes) >= MAX_ENROLMENTS or sum(sizes) >= MAX_STORED_BYTES


def keep_only_enrolments(state_dir: Path, invitation_ids: Collection[str]) -> None:
    """Delete all others, and what a kill left of them."""
    folder = state_dir / ENROLMENTS_FOLDER
    if not is_folder(folder):
        return
    if not invitation_ids:
        shutil.rmtree(folder)
        sync_folder(state_dir)
        return
    for path in folder.iterdir():
        if path.name.lstrip(".").partition(".")[0] not in invitation_ids:
            path.unlink(missing_ok=True)
    sync_folder(folder)


def pack_parcels(state_dir: Path, door_key: bytes) -> list[Parcel]:
    parcels = []
    for path in _stored(state_dir):
        try:
            sealed = path.read_bytes()
        except FileNotFoundError:  # an install has just deleted it
            continue
        parcels.append(Parcel(sealed, _tag(sealed, door_key)))
    return parcels


def open_parcel(parcel: Parcel, door_key: bytes, site_key: X25519PrivateKey) -> Enrolment | None:
    """None if it was damaged, altered, or sealed for another site."""
    if not hmac.compare_digest(parcel.tag, _tag(parcel.sealed, door_key)):
        return None
    try:
        content = SUITE.decrypt(parcel.sealed.removeprefix(HEADER), site_key, HEADER)
        return msgspec.msgpack.decode(content, type=Enrolment)
    except (InvalidTag, ValueError, msgspec.DecodeError):
        return None


def _tag(sealed: bytes, door_key: bytes) -> bytes:
    return hmac.digest(hmac.digest(door_key, b"enrolment", "sha256"), sealed, "sha256")


def _stored(state_dir: Path) -> list[Path]:
    folder = state_dir / ENROLMENTS_FOLDER
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == SUFFIX)
    except FileNotFoundError:
        return []
