"""What a receptionist may do. None of it gives a hand or a PIN the rights of someone else."""

from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path

from kiosk.camera.frame import Frame
from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.enrolment.folders import Refusal, applicant_with
from kiosk_admin.enrolment.guided import Say, coach
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.operations.approvals import submit
from kiosk_admin.progress import Track, quietly
from kiosk_admin.site.people import PersonRecord
from kiosk_admin.site.store import Site


def submit_from_frames(
    site: Site, person: PersonRecord, frames: Generator[Frame], terms: Terms, say: Say
) -> None:
    """Coach someone who has no hand yet, and queue the pictures for approval."""
    source = f"{site.actor}, at the camera"
    with closing(frames):
        shots = coach(source, frames, say)
    submit(site, person.id, shots, source, terms.consent, terms.consent_until)


def submit_from_files(
    site: Site, person: PersonRecord, paths: Iterable[Path], terms: Terms, track: Track = quietly
) -> tuple[bool, list[Refusal]]:
    """Return whether anything was queued for approval, and the files that were left out."""
    files = applicant_with(person.name, paths).files
    answers = list(track(read_files(files), "Reading files", len(files)))
    shots = [shot for answer in answers if isinstance(answer, list) for shot in answer]
    if shots:
        source = f"{site.actor}, from files"
        submit(site, person.id, shots, source, terms.consent, terms.consent_until)
    return bool(shots), [answer for answer in answers if isinstance(answer, Refusal)]
