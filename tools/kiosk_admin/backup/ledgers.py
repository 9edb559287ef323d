"""The digests and the proof that make up a ledger, in each version that a door may hold."""

import copy
import hmac
from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from kiosk.access.rules import MINUTES_PER_DAY, Window
from kiosk.bundle.ledger import Ledger
from kiosk_admin.backup.granted import Holder, Right
from kiosk_admin.site.secret import Secret

LEDGER_VERSION = 2
DIGEST_BYTES = 6
NOT_A_PERSON = "-"  # starts the key of a door, or of the rules, from version 2


def make_ledger(secret: Secret, history: frozenset[str], holders: Iterable[Holder]) -> Ledger:
    rights = {
        holder_digest(secret, holder.kind, holder.key): tuple(
            sorted({right_digest(secret, holder, right) for right in holder.rights})
        )
        for holder in holders
    }
    ledger = Ledger(history, rights, version=LEDGER_VERSION)
    return copy.replace(ledger, proof=_proof(secret, ledger))


def is_genuine(secret: Secret, ledger: Ledger) -> bool:
    return hmac.compare_digest(ledger.proof, _proof(secret, ledger))


def holder_digest(secret: Secret, kind: str, key: str, version: int = LEDGER_VERSION) -> str:
    prefix = "" if kind == "person" or version == 1 else NOT_A_PERSON
    return prefix + secret.derive("holder", _holder_text(kind, key))[:DIGEST_BYTES].hex()


def right_digest(
    secret: Secret, holder: Holder, right: Right, version: int = LEDGER_VERSION
) -> str:
    if version == 1:
        text = f"{_holder_text(holder.kind, holder.key)}:{_version_1_text(right)}"
    else:
        text = stable_json([holder.kind, holder.key, right.kind, right.values])
    return secret.derive("right", text)[:DIGEST_BYTES].hex()


def rights_beyond(secret: Secret, holder: Holder, ledger: Ledger) -> list[Right]:
    """Those that the ledger does not give this holder. None, if it does not list the holder."""
    held = ledger.rights.get(holder_digest(secret, holder.kind, holder.key, ledger.version))
    if held is None:
        return []
    return [
        right
        for right in holder.rights
        if right_digest(secret, holder, right, ledger.version) not in held
        and (ledger.version, right.kind) != (1, "hand_alone")  # which everyone had then
    ]


def stable_json(value: object) -> str:
    return msgspec.json.encode(value, order="deterministic").decode()


def _proof(secret: Secret, ledger: Ledger) -> bytes:
    version = [] if ledger.version == 1 else [ledger.version]
    return secret.proof("ledger", stable_json([ledger.history, ledger.rights, *version]))


def _holder_text(kind: str, key: str) -> str:
    return f"{kind} {key}" if key else kind


def _version_1_text(right: Right) -> str:
    """What version 1 digested. A later kind of right matches nothing in such a ledger."""
    words = _VERSION_1.get(right.kind)
    return words(*right.values) if words else right.kind


# A stored format: this wording must never change.
_VERSION_1: dict[str, Callable[..., str]] = {
    "active": lambda: "not suspended:",
    "consent": lambda until: f"consent until {until}:" if until else "consent with no end:",
    "hand": "hand {} ({}):{}".format,
    "card": lambda card: f"card {card >> 16}:{card & 0xFFFF}:",
    "pin": lambda pin_hash: f"the PIN:{pin_hash.hex()}",
    "group": "group {}:".format,
    "valid_from": lambda day: f"valid from {day}:" if day else "no first day:",
    "valid_until": lambda day: f"valid until {day}:" if day else "no last day:",
    "unlock_seconds": "unlock seconds {:g}:".format,
    "opening_hours": lambda windows: f"unlocked {_version_1_hours(windows)}:",
    "one_factor": lambda: "no second factor:",
    "grant": lambda group, door, windows: (
        f"group {group} at {f'door {door}' if door else 'every door'} {_version_1_hours(windows)}:"
    ),
    "holidays": lambda *days: (
        f"an earlier list of holidays:{' '.join(map(str, days))}" if days else "no holidays:"
    ),
    "timezone": "the time zone {}:".format,
}
_VERSION_1_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday")


def _version_1_hours(windows: Iterable[Window] | None) -> str:
    if windows is None:
        return "at any time"
    hours, days = defaultdict(list), defaultdict(list)
    for window in sorted(windows):
        end = window.end_minute - MINUTES_PER_DAY * (window.end_minute > MINUTES_PER_DAY)
        times = (*divmod(window.start_minute, 60), *divmod(end, 60))
        hours[window.day].append("{:02}:{:02}-{:02}:{:02}".format(*times))
    for day, spans in hours.items():
        days[" ".join(spans)].append(_VERSION_1_DAYS[day])
    return "during " + "; ".join(f"{','.join(names)} {spans}" for spans, names in days.items())
