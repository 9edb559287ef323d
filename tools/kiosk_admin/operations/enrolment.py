"""Enrol people from files, from a folder or at a camera.

A caller that has taken its shots already gives them to `enrolment.enrol.enrol_shots`.
"""

from collections.abc import Generator, Iterable
from contextlib import closing
from copy import replace
from pathlib import Path

from kiosk.camera.frame import Frame
from kiosk_admin.doors.camera import door_frames
from kiosk_admin.doors.registry import find_door
from kiosk_admin.enrolment.doubts import Confirm, never
from kiosk_admin.enrolment.enrol import Outcome, Terms, check_terms, enrol_files, enrol_shots
from kiosk_admin.enrolment.folders import applicant_with, applicants_in
from kiosk_admin.enrolment.guided import Say, coach, local_frames
from kiosk_admin.progress import Track, quietly
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.names.newcomers import NameCheck
from kiosk_admin.site.store import Site


def enrol_person(
    site: Site,
    name: str,
    paths: Iterable[Path],
    terms: Terms,
    track: Track = quietly,
    confirm: Confirm = never,
) -> Outcome:
    """Enrol from pictures and videos. Raises `SimilarName` before it reads any."""
    _check_name(site, name, terms)
    return enrol_files(site, [applicant_with(name, paths)], terms, track, confirm)


def enrol_folder(
    site: Site, folder: Path, terms: Terms, track: Track = quietly, confirm: Confirm = never
) -> Outcome:
    """Enrol a person for each subfolder. Those in doubt are refused, and the rest are kept."""
    applicants, strays = applicants_in(folder)
    outcome = enrol_files(site, applicants, replace(terms, from_folder=True), track, confirm)
    return replace(outcome, refusals=outcome.refusals + strays)


def enrol_at_webcam(
    site: Site, name: str, camera: str, terms: Terms, say: Say, confirm: Confirm = never
) -> Outcome:
    frames = local_frames(camera)
    return enrol_from_frames(site, name, f"camera {camera}", frames, terms, say, confirm)


def enrol_at_door(
    site: Site, name: str, door: str, terms: Terms, say: Say, confirm: Confirm = never
) -> Outcome:
    frames = door_frames(find_door(site, door))
    return enrol_from_frames(site, name, f"door {door}", frames, terms, say, confirm)


def enrol_from_frames(
    site: Site,
    name: str,
    source: str,
    frames: Generator[Frame],
    terms: Terms,
    say: Say,
    confirm: Confirm = never,
) -> Outcome:
    """Coach someone at any camera. Raises `SimilarName` before it takes a frame."""
    name = clean_name(name)
    with closing(frames):
        _check_name(site, name, terms)
        check_terms(site, [name], terms)
        shots = coach(source, frames, say)
    return enrol_shots(site, {name: shots}, terms, confirm=confirm)


def _check_name(site: Site, name: str, terms: Terms) -> None:
    if not terms.different_person:
        NameCheck(site).refuse_similar(name)
