"""Enrolled hands that were later given under another name, so that either name may be wrong.

A disputed hand is withheld from the doors. The exception keeps a slip in a name from locking
someone out: a person with no undisputed hand keeps theirs until the claimant is shut out, which
the triggers on `disputes` see to.
"""

from collections.abc import Collection
from dataclasses import dataclass

from kiosk_admin.site.audit import note
from kiosk_admin.site.barred import is_barred
from kiosk_admin.site.people import PersonRecord, find_person
from kiosk_admin.site.store import Site

_UNDISPUTED_HANDS = "SELECT id FROM hands WHERE person_id = ? EXCEPT SELECT hand_id FROM disputes"


@dataclass(frozen=True)
class Claim:
    """An enrolled hand was given under `name`, which is not its holder's."""

    name: str
    holder: PersonRecord
    hand_id: int


def open_disputes(site: Site, claims: Collection[Claim]) -> None:
    """Call it in a transaction. A claim on a revoked or deleted hand needs no dispute."""
    for claim in claims:
        claimant = find_person(site, claim.name)
        is_out = claimant.status != "active" if claimant else is_barred(site, claim.name, None)
        if claim.holder.status != "revoked":
            site.db.execute(
                "INSERT INTO disputes SELECT id, ?, ? FROM hands WHERE id = ?",
                (claimant.id if claimant else None, is_out, claim.hand_id),
            )
    for holder_id, hand_id in {(claim.holder.id, claim.hand_id) for claim in claims}:
        if site.value(_UNDISPUTED_HANDS, holder_id):
            site.db.execute("UPDATE disputes SET withheld = 1 WHERE hand_id = ?", (hand_id,))
        if is_withheld(site, hand_id):
            note(site, "withheld disputed hand", str(hand_id), holder_id)


def is_withheld(site: Site, hand_id: int) -> bool:
    return bool(site.value("SELECT 1 FROM disputes WHERE hand_id = ? AND withheld", hand_id))


def settle_dispute(site: Site, person_id: str, hand_id: int) -> None:
    """The administrator has said that the hand is its holder's."""
    if site.db.execute("DELETE FROM disputes WHERE hand_id = ?", (hand_id,)).rowcount:
        note(site, "confirmed disputed hand", str(hand_id), person_id)


def describe_claim(site: Site, claim: Claim) -> str:
    holder = claim.holder
    enrolled = f"this hand is already enrolled as {holder.name}"
    if holder.status == "revoked":
        return f"{enrolled}, who is revoked; to enrol it again, first erase {holder.id}"
    remove = f"if it is not theirs, first run `remove-hand {holder.id} {claim.hand_id}`"
    if not is_withheld(site, claim.hand_id):
        return f"{enrolled}; {remove}"
    return (
        f"{enrolled}; after the next push it opens no door until you say whose it is: {remove}; "
        "if it is theirs, enrol it again under their name with --add-hand"
    )
