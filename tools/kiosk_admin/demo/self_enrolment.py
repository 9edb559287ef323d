"""The demo's last scene: Dora enrols herself at the door, with a QR code."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from kiosk.errors import KioskError
from kiosk_admin.demo.door import DemoDoor
from kiosk_admin.demo.synthetic.enrolling import doorway_frames, enrolling_frames
from kiosk_admin.doors.enrolments import collect_enrolments
from kiosk_admin.enrolment.enrol import Outcome
from kiosk_admin.operations.approvals import Approval, approve
from kiosk_admin.operations.invitations import Offer, invite
from kiosk_admin.site.self_enrolment.queue import list_waiting
from kiosk_admin.site.store import Site

NAME, SEED = "Dora", 4
CAPTION = (
    f"{NAME} is invited to enrol. She shows her QR code, reads the consent text, shows her hand "
    "twice, and agrees by showing the code again."
)


def invite_and_film(site: Site) -> Iterator[np.ndarray]:
    (invited,) = invite(site, [NAME], Offer())
    return chain(
        doorway_frames(1.5, invited.code),
        doorway_frames(1.5),
        enrolling_frames(SEED),
        doorway_frames(0.5),
        doorway_frames(2, invited.code),
    )


def collect_and_approve(site: Site, door: DemoDoor) -> Outcome:
    if collect_enrolments(site, door.check_in()).queued != 1:
        raise KioskError(f"the door did the wrong thing: it did not store {NAME}'s enrolment")
    return approve(site, [each.id for each in list_waiting(site)], Approval())
