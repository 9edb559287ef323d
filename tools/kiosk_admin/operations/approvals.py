"""Queue enrolments, and approve those that wait: those from doors, and a receptionist's."""

import time
from collections.abc import Collection, Iterable, Iterator
from copy import replace
from dataclasses import dataclass
from datetime import date

import cv2

from kiosk.errors import KioskError
from kiosk.vision.crops import Crop, open_crop
from kiosk_admin.enrolment.doubts import Confirm, never
from kiosk_admin.enrolment.enrol import Enrolled, Outcome, Terms, check_terms, enrol_shots
from kiosk_admin.enrolment.folders import Refusal
from kiosk_admin.enrolment.shots import Shot, take_shot
from kiosk_admin.operations.waiting import delete_picture_file
from kiosk_admin.progress import Track, quietly
from kiosk_admin.site.audit import note
from kiosk_admin.site.people import get_unrevoked, update_person
from kiosk_admin.site.self_enrolment.queue import (
    Waiting,
    WaitingCrop,
    crops_of,
    dequeue,
    enqueue,
    list_waiting,
    no_longer_waits,
)
from kiosk_admin.site.store import Site

BATCH = 200
UNUSABLE = "none of its pictures is good enough; reject it, and invite the person again"


@dataclass(frozen=True)
class Approval:
    """What the administrator has said, as with `enroll`."""

    replace_all: bool = False
    add_hand: bool = False
    consent_until: date | None = None


def submit(
    site: Site,
    person_id: str,
    shots: Collection[Shot],
    source: str,
    consent: str,
    consent_until: date | None = None,
) -> int:
    """Queue a first hand, taken by someone who may not approve it, and return its id."""
    if not shots:
        raise KioskError("there is no usable picture to enrol")
    with site.transaction():
        person = get_unrevoked(site, person_id)
        if person.hand_ids:
            raise KioskError(f"{person.name} has a hand already", "an administrator can change it")
        check_terms(site, [person.name], Terms(consent, consent_until))
        return enqueue(
            site,
            person.id,
            [WaitingCrop(shot.crop.jpeg, shot.crop.landmarks, shot.group) for shot in shots],
            source=source,
            made_at=time.time(),
            consent=consent,
            consent_until=consent_until,
        )


def approve(
    site: Site,
    waiting_ids: Iterable[int],
    approval: Approval,
    track: Track = quietly,
    confirm: Confirm = never,
) -> Outcome:
    """Enrol them, with every check of `enroll`. One that is refused goes on waiting."""
    waiting = {each.id: each for each in list_waiting(site)}
    chosen = sorted(set(waiting_ids))
    for missing in set(chosen) - waiting.keys():
        raise no_longer_waits(missing)
    outcome = Outcome([], [])
    for batch in _batches([waiting[key] for key in chosen]):
        done = _approve_together(site, batch, approval, track, confirm)
        outcome = Outcome(outcome.enrolled + done.enrolled, outcome.refusals + done.refusals)
    for each in set(chosen) - {each.id for each in list_waiting(site)}:
        delete_picture_file(site, each)
    return outcome


def _batches(left: list[Waiting]) -> Iterator[dict[str, Waiting]]:
    """By name. Hands in one batch are compared with each other, so one under two names is seen."""
    while left:
        batch: dict[str, Waiting] = {}
        for each in left:
            if each.consent_until == left[0].consent_until and len(batch) < BATCH:
                batch.setdefault(each.name, each)
        yield batch
        left = [each for each in left if batch.get(each.name) is not each]


def _approve_together(
    site: Site, batch: dict[str, Waiting], approval: Approval, track: Track, confirm: Confirm
) -> Outcome:
    def take_out_of_queue(enrolled: Enrolled) -> None:
        waiting = batch[enrolled.name]
        if enrolled.person_id != waiting.person_id:
            raise KioskError(f"another command changed {waiting.name} meanwhile; approve again")
        dequeue(site, waiting.id)
        note(site, "approved enrolment", str(waiting.id), waiting.person_id)
        agreed_at = waiting.time.timestamp()
        update_person(site, waiting.person_id, consent=waiting.consent, consent_at=agreed_at)

    shots = {
        name: list(_shots_of(site, batch[name]))
        for name in track(batch, "Reading pictures", len(batch))
    }
    unusable = [Refusal(_label(batch[name]), UNUSABLE) for name in shots if not shots[name]]
    first = next(iter(batch.values()))
    terms = Terms(
        consent=first.consent,  # each person's own takes its place as they are stored
        consent_until=approval.consent_until or first.consent_until,
        replace_all=approval.replace_all,
        add_hand=approval.add_hand,
        different_person=True,  # they are all known people
    )
    outcome = enrol_shots(site, shots, terms, track, confirm, on_stored=take_out_of_queue)
    return replace(outcome, refusals=unusable + outcome.refusals)


def _shots_of(site: Site, waiting: Waiting) -> Iterator[Shot]:
    for stored in crops_of(site, waiting.id):
        crop = Crop(stored.image, stored.landmarks)
        try:
            shot = take_shot(_label(waiting), *open_crop(crop))
        except (ValueError, IndexError, cv2.error):  # a faulty door sent it
            continue
        if isinstance(shot, Shot):
            yield replace(shot, crop=crop, group=stored.track)


def _label(waiting: Waiting) -> str:
    return f"enrolment {waiting.id} of {waiting.name}"
