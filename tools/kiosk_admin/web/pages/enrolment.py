"""Enrol a hand at the browser's camera, from uploaded files, or at a door's camera."""

import io
import re
import time
from collections.abc import Generator
from functools import partial

import cv2
import numpy as np
from PIL import Image

from kiosk.camera.frame import Frame
from kiosk.errors import KioskError
from kiosk_admin.enrolment.enrol import Outcome, Terms, check_terms
from kiosk_admin.operations import enrolment, reception
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.web.pages.people import PERSON, day_in, may_enrol, person_in
from kiosk_admin.web.progress import Progress
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.uploads import MAX_FILES
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

MAX_UPLOAD_MEGABYTES = 200
MAX_CAMERA_PIXELS = 1920 * 1920
WAITS = "The pictures are saved. The hand will work once an administrator approves it."


@routes.get(f"{PERSON}/enrol", Who.STAFF)
@routes.get(f"{PERSON}/enrol/camera", Who.STAFF)
@routes.get(f"{PERSON}/enrol/files", Who.STAFF)
@routes.get(f"{PERSON}/enrol/door", Who.ADMINISTRATOR)
def enrol_page(visit: Visit) -> Reply:
    return visit.render(
        "people/enrol.html",
        person=_applicant(visit),
        way="camera" if visit.url.name == "enrol" else visit.url.name,
        doors=list(DOORS.names(visit.site).values()),
        max_files=MAX_FILES,
        megabytes=MAX_UPLOAD_MEGABYTES,
    )


@routes.post(f"{PERSON}/enrol/camera", Who.STAFF, enrol_page, doing="Enrolling", camera=True)
def enrol_at_camera(visit: Visit) -> Reply:
    person, say = _applicant(visit), partial(_coach, visit.progress)
    terms, frames = _terms(visit, person), _frames(visit.progress)
    if not visit.login.is_administrator:
        reception.submit_from_frames(visit.site, person, frames, terms, say)
        return _report(person, Outcome([], []), is_queued=True)
    outcome = enrolment.enrol_from_frames(visit.site, person.name, "the camera", frames, terms, say)
    return _report(person, outcome)


@routes.post(
    f"{PERSON}/enrol/files",
    Who.STAFF,
    enrol_page,
    upload_bytes=MAX_UPLOAD_MEGABYTES * 10**6,
    doing="Enrolling",
)
def enrol_from_files(visit: Visit) -> Reply:
    person, files = _applicant(visit), visit.form.files
    terms = _terms(visit, person)
    with visit.form.blaming("files"):
        if not visit.login.is_administrator:
            is_queued, refusals = reception.submit_from_files(
                visit.site, person, files, terms, visit.progress.track
            )
            return _report(person, Outcome([], refusals), is_queued)
        outcome = enrolment.enrol_person(
            visit.site, person.name, files, terms, visit.progress.track
        )
        return _report(person, outcome)


@routes.post(f"{PERSON}/enrol/door", Who.ADMINISTRATOR, enrol_page, doing="Enrolling at a door")
def enrol_at_door(visit: Visit) -> Reply:
    person, say = _applicant(visit), partial(_coach, visit.progress)
    door, terms = visit.form["door"], _terms(visit, person)
    return _report(person, enrolment.enrol_at_door(visit.site, person.name, door, terms, say))


def _applicant(visit: Visit) -> PersonRecord:
    person = person_in(visit)
    if not may_enrol(visit, person):
        raise KioskError(f"{person.name} is revoked, has a hand already, or waits for approval")
    return person


def _terms(visit: Visit, person: PersonRecord) -> Terms:
    form = visit.form
    terms = Terms(
        form.required("consent", "say how consent was given"),
        day_in(visit, "consent_until"),
        replace_all=form["earlier"] == "replace",
        add_hand=form["earlier"] == "add",
        person_id=person.id,
    )
    with form.blaming("consent_until" if terms.consent_until else "consent"):
        check_terms(visit.site, [person.name], terms)
    return terms


def _frames(progress: Progress) -> Generator[Frame]:
    for jpeg in progress.pictures():
        try:
            with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
                if picture.width * picture.height > MAX_CAMERA_PIXELS:
                    raise KioskError("the camera's picture is too large")
                image = cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
        except OSError as error:
            raise KioskError("the camera's picture arrived damaged", "try again") from error
        yield Frame(image.astype(np.uint8, copy=False), time.monotonic())


def _coach(progress: Progress, line: str) -> None:
    if step := re.fullmatch(r"\[(\d+)/(\d+)\] (.*)", line):
        progress.done, progress.total = int(step[1]) - 1, int(step[2])
        progress.step, progress.advice = step[3], ""
    else:
        progress.advice = line.strip()


def warnings_of(outcome: Outcome) -> list[str]:
    poor = [f"{each.name} has {text}" for each in outcome.enrolled for text in each.warnings]
    return poor + [f"Left out {each.source}: {each.reason}" for each in outcome.refusals]


def _report(person: PersonRecord, outcome: Outcome, is_queued: bool = False) -> Reply:
    if not outcome.enrolled and not is_queued:
        reasons = (f"{each.source}: {each.reason}" for each in outcome.refusals)
        raise KioskError("\n".join(["nothing was enrolled.", *reasons]))
    done = WAITS if is_queued else f"Enrolled {person.name}."
    return redirect(f"/people/{person.id}", done, warnings=warnings_of(outcome))
