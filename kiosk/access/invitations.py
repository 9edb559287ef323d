"""Which invitations to enrol are open, and the one-time codes that claim them. Pure."""

import hmac
import re
from collections.abc import Collection
from datetime import UTC, datetime

from kiosk.access.pins import MAX_DIGITS
from kiosk.access.policy import is_suspended
from kiosk.access.rules import Invitation, Rules

CODE_DIGITS = MAX_DIGITS  # so the keypad takes a code as it takes a PIN, under the same limits
QR_PREFIX = "KIOSK:"  # capitals fit the smallest QR code, which a camera reads from furthest away


def code_in_qr(text: str) -> str | None:
    """None for a QR code that is not an invitation's, such as one on a parcel."""
    found = re.fullmatch(rf"{QR_PREFIX}([0-9]{{{CODE_DIGITS}}})", text)
    return found[1] if found else None


def open_invitations(rules: Rules, used: Collection[str], now: float) -> dict[str, Invitation]:
    """By person. `used` holds the ids of invitations whose enrolments wait at this door."""
    moment = datetime.fromtimestamp(now, UTC)
    return {
        person_id: invitation
        for person_id, invitation in rules.invitations.items()
        if invitation.id not in used
        and now < invitation.expires_at
        and person_id not in rules.revoked
        and (person := rules.people.get(person_id))
        and not is_suspended(person, moment)
    }


def code_holder(invitations: dict[str, Invitation], code_hash: bytes) -> str | None:
    for person_id, invitation in invitations.items():
        if invitation.code_hash and hmac.compare_digest(invitation.code_hash, code_hash):
            return person_id
    return None
