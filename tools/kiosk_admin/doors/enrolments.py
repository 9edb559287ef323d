"""Move the enrolments in a door's check-in into the queue for approval."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.enrolments import open_parcel
from kiosk.errors import KioskError
from kiosk.ipc.messages import Agreement
from kiosk_admin.doors.keys import Keys, key_id_of, live_key_ids
from kiosk_admin.site.audit import note
from kiosk_admin.site.self_enrolment.invitations import (
    InvitationRecord,
    delete_invitation,
    enrolment_key,
    read_invitations,
)
from kiosk_admin.site.self_enrolment.queue import WaitingCrop, enqueue
from kiosk_admin.site.store import Site

PROOFS = {"card": "card", "pin": "PIN", "code": "one-time code"}
UNREADABLE = "an enrolment that it sent is damaged; cancel that invitation, and invite again"
TOO_LATE = "{}'s enrolment was dropped, as it may have been made after the invitation expired"


class Collected(NamedTuple):
    queued: int = 0
    warnings: tuple[str, ...] = ()


def collect_enrolments(site: Site, check_in: CheckIn) -> Collected:
    """Each uses up its invitation. A bundle without it then tells the door to delete its copy."""
    try:
        return _collect(site, check_in) if check_in.enrolments else Collected()
    except KioskError as error:
        return Collected(0, (f"its enrolments were not collected: {error}",))


def _collect(site: Site, check_in: CheckIn) -> Collected:
    source = f"door {check_in.door_name}" if check_in.door_name else "a door with no name"
    queued, warnings = 0, []
    with site.transaction():
        if check_in.key_id not in live_key_ids(site):
            raise KioskError("its key was retired", "pair it again, unless it was stolen")
        if check_in.key_id != key_id_of(site, check_in.door_name):
            raise KioskError("its key belongs to another door")
        keys = Keys(site).door_key(check_in.key_id), enrolment_key(site)
        invitations = {each.id: each for each in read_invitations(site)}
        for parcel in check_in.enrolments:
            if (enrolment := open_parcel(parcel, *keys)) is None:
                warnings.append(UNREADABLE)
                continue
            agreement = enrolment.agreement
            if (invitation := invitations.pop(agreement.invitation_id, None)) is None:
                continue  # collected before, cancelled, or used at another door
            delete_invitation(site, invitation.person_id)
            # A door that doubts its clock can prove only that it was made before now.
            now = time.time()
            is_believed = agreement.clock_trusted and 0 < agreement.time < now
            made_at = agreement.time if is_believed else now
            if made_at > invitation.expires_at:
                warnings.append(TOO_LATE.format(invitation.name))
                note(site, "dropped enrolment", f"too late, from {source}", invitation.person_id)
                continue
            crops = (WaitingCrop(*crop, track="door") for crop in enrolment.crops)
            consent = "; ".join(_consents(invitation, agreement, source))
            enqueue(
                site, invitation.person_id, crops, source=source, made_at=made_at, consent=consent
            )
            queued += 1
    return Collected(queued, tuple(warnings))


def _consents(invitation: InvitationRecord, agreement: Agreement, source: str) -> Iterator[str]:
    if invitation.consent:
        yield invitation.consent
    act = f"at {source} with their {PROOFS[agreement.proof]}"
    shown = agreement.text_shown
    yield f'agreed {act} to "{shown}"' if shown else f"enrolled {act}"
