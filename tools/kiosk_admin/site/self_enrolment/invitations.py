"""The stored invitations. A person has at most one, and it is deleted once it has been used."""

import secrets
import time
from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kiosk.access.invitations import CODE_DIGITS
from kiosk.access.pins import hash_pin
from kiosk.access.rules import Invitation, Rules
from kiosk_admin.site.secret import Secret
from kiosk_admin.site.store import Site

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

# A door keeps an enrolment only while its bundle lists the invitation, so an expired one stays
# listed for long enough to collect what was made under it.
COLLECTION_SECONDS = 90 * 24 * 3600
DEFAULT_CONSENT_TEXT = (
    "I agree that pictures of my hand are stored, and used only to recognise me at this site's "
    "doors. I may refuse, or withdraw at any time by telling the administrator, who then deletes "
    "them."
)


@dataclass(frozen=True)
class InvitationRecord:
    id: str
    person_id: str
    name: str
    code_seed: str | None
    code_hash: bytes | None
    consent: str | None  # how it was given beforehand, if it was
    expires_at: float
    has_hand: bool


def read_invitations(site: Site) -> list[InvitationRecord]:
    """By name, with those that have expired lately."""
    rows = site.db.execute(
        "SELECT invitations.id, person_id, name, code_seed, code_hash, invitations.consent, "
        "expires_at, EXISTS (SELECT 1 FROM hands WHERE hands.person_id = people.id) "
        "FROM invitations JOIN people ON people.id = person_id WHERE expires_at > ? "
        "ORDER BY name_key",
        (time.time() - COLLECTION_SECONDS,),
    )
    return [replace(InvitationRecord(*row), has_hand=bool(row[-1])) for row in rows]


def put_invitation(
    site: Site, person_id: str, expires_at: float, consent: str | None, with_code: bool
) -> None:
    """One that the person has already keeps its id, since a door may have taken it up.

    It keeps its code too, unless that has expired.
    """
    with site.transaction():
        held = site.db.execute(
            "SELECT id, iif(expires_at > ?, code_seed, NULL), code_hash FROM invitations "
            "WHERE person_id = ?",
            (time.time(), person_id),
        ).fetchone()
        invitation_id, seed, code_hash = held or (secrets.token_hex(16), None, None)
        if with_code and not seed:
            seed = secrets.token_hex(16)
            code_hash = hash_pin(code_of(site, seed), site.setting("pin_salt"))
        site.db.execute(
            "INSERT INTO invitations VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "code_seed = excluded.code_seed, code_hash = excluded.code_hash, "
            "expires_at = excluded.expires_at, consent = coalesce(excluded.consent, consent)",
            (invitation_id, person_id, seed, code_hash if seed else None, consent, expires_at),
        )


def delete_invitation(site: Site, person_id: str) -> bool:
    """Return whether there was one."""
    deleted = site.db.execute("DELETE FROM invitations WHERE person_id = ?", (person_id,))
    return deleted.rowcount > 0


def code_of(site: Site, seed: str) -> str:
    """Derived, so that a lost slip can be printed again."""
    number = int.from_bytes(Secret(site).derive("invitation", seed))
    return f"{number % 10**CODE_DIGITS:0{CODE_DIGITS}}"


def consent_text(site: Site) -> str:
    """What a door's screen asks people to agree to."""
    return site.setting("consent_text") or DEFAULT_CONSENT_TEXT


def enrolment_key(site: Site) -> "X25519PrivateKey":
    # Imported late, since most commands load this module and need no key.
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    return X25519PrivateKey.from_private_bytes(Secret(site).derive("enrolment"))


def with_invitations(site: Site, rules: Rules) -> Rules:
    """Add what a door needs in order to enrol people, if any are invited."""
    invitations = {
        each.person_id: Invitation(
            each.id, each.expires_at, each.code_hash, each.consent is not None, each.has_hand
        )
        for each in read_invitations(site)
    }
    if not invitations:
        return rules
    key = enrolment_key(site).public_key().public_bytes_raw()
    return replace(
        rules, invitations=invitations, consent_text=consent_text(site), enrolment_key=key
    )
