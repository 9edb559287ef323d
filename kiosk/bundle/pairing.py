"""The pairing: which site a door believes, and the key with which it reads that site's bundles."""

from pathlib import Path
from typing import IO, Annotated

import msgspec

from kiosk.bundle.records import decode_record, read_record
from kiosk.errors import KioskError

PAIRING_FILE = "pairing.json"
MAX_PAIRING_BYTES = 1 << 16

Key = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Pairing(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    site_id: str
    door_name: str | None
    verify_key: Key  # public, so a stolen door cannot forge a bundle
    key_id: str
    key: Key
    had_bundle: bool = False  # set on the door, so that it notices when its memory is gone


def read_pairing(file: IO[bytes], name: object) -> Pairing:
    return decode_record(file.read(MAX_PAIRING_BYTES), Pairing, f"the pairing file {name}")


def load_pairing(state_dir: Path) -> Pairing | None:
    return read_record(state_dir / PAIRING_FILE, Pairing)


def require_pairing(state_dir: Path) -> Pairing:
    if pairing := load_pairing(state_dir):
        return pairing
    raise KioskError(
        "this door is not paired with a site",
        "run `kiosk-admin door pair NAME` in the office, or `kiosk pair FILE` here",
    )
