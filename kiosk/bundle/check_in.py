"""What a door tells its office. Names and card numbers travel only under the door's key."""

import hmac
import secrets
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from kiosk.bundle.enrolments import Parcel
from kiosk.bundle.memory import Memory, Withdrawal

MAX_EVENTS = 100_000
NONCE_BYTES = 12
REPORT_SECONDS = 30  # a linked door reports at least this often

type LockState = Literal["locked", "unlocked", "lockdown"]


class Concern(msgspec.Struct, frozen=True):
    """A fault or a warning, as `kiosk status` gives it."""

    part: str
    cause: str
    remedy: str
    level: Literal["warning", "fault"] = "fault"


class Confidential(msgspec.Struct, frozen=True):
    """What a restored site needs, to name the people whom it has lost and repeat withdrawals."""

    names: dict[str, str] = {}  # by id
    withdrawals: frozenset[Withdrawal] = frozenset()  # those that no bundle has superseded

    def seal(self, door_key: bytes) -> bytes:
        nonce = secrets.token_bytes(NONCE_BYTES)
        return nonce + _cipher(door_key).encrypt(nonce, msgspec.json.encode(self), None)

    @classmethod
    def unseal(cls, sealed: bytes, door_key: bytes) -> "Confidential | None":
        """None for a check-in from an earlier release, which has none, or one that was altered."""
        try:
            text = _cipher(door_key).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
            return msgspec.json.decode(text, type=cls)
        except (InvalidTag, ValueError, msgspec.DecodeError):
            return None


def _cipher(door_key: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(hmac.digest(door_key, b"check-in", "sha256"))


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """Which door this is, how it is doing, and its new events."""

    site_id: str
    door_name: str | None
    key_id: str
    installed: Annotated[int, msgspec.Meta(gt=0)] | None  # None: no bundle, or a damaged one
    clock_ahead_seconds: float | None
    configuration: dict[str, Any]
    log_id: Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,64}\Z")] | None = None
    events: list[dict[str, Any]] = []  # left loose, so that an older office can still push
    concerns: list[Concern] = []
    outbox: str = ""  # names what waits for a check-in, and changes when more does


class LiveReport(Report, frozen=True, kw_only=True):
    """A line of `kiosk office-link`. Its size does not grow with the site."""

    lock: LockState | None = None  # None: the daemon does not answer
    unlocked_until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


class CheckIn(Report, frozen=True, kw_only=True):
    """Adds all that the door remembers, which the office must learn before it builds."""

    memory: Memory
    gallery_id: str = ""
    confidential: bytes = b""
    enrolments: list[Parcel] = []  # they are large, so they travel only with the events
