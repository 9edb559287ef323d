"""Enrolments that wait for approval. Nothing here is in a bundle, so none of it opens a door."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from kiosk.errors import KioskError
from kiosk_admin.site.store import Site

MAX_WAITING = 5000


@dataclass(frozen=True)
class Waiting:
    id: int
    name: str
    person_id: str
    source: str  # a door, or whoever took the pictures
    time: datetime
    pictures: int
    consent: str
    consent_until: date | None
    has_hand: bool  # the person has one enrolled already


@dataclass(frozen=True)
class WaitingCrop:
    image: bytes
    landmarks: bytes
    track: str | None  # shared by crops that are known to be of one hand


def enqueue(
    site: Site,
    person_id: str,
    crops: Iterable[WaitingCrop],
    *,
    source: str,
    made_at: float,
    consent: str,
    consent_until: date | None = None,
) -> int:
    with site.transaction():
        if site.value("SELECT count(*) FROM waiting_enrolments") >= MAX_WAITING:
            raise KioskError(f"{MAX_WAITING:,} enrolments wait already", "approve or reject some")
        site.db.execute(
            "INSERT INTO waiting_enrolments VALUES (NULL, ?, ?, ?, ?, ?)",
            (person_id, source, made_at, consent, consent_until and consent_until.isoformat()),
        )
        waiting_id = site.value("SELECT last_insert_rowid()")
        site.db.executemany(
            "INSERT INTO waiting_crops VALUES (?, ?, ?, ?)",
            [(waiting_id, crop.track, crop.landmarks, crop.image) for crop in crops],
        )
    return waiting_id


def list_waiting(site: Site) -> list[Waiting]:
    """The oldest first."""
    rows = site.db.execute(
        "SELECT w.id, name, person_id, source, made_at, "
        "(SELECT count(*) FROM waiting_crops WHERE enrolment_id = w.id), "
        "w.consent, w.consent_until, EXISTS (SELECT 1 FROM hands WHERE person_id = people.id) "
        "FROM waiting_enrolments w JOIN people ON people.id = person_id ORDER BY w.id"
    ).fetchall()
    zone = site.timezone
    return [
        Waiting(
            *(key, name, person_id, source, datetime.fromtimestamp(int(made_at), zone)),
            *(pictures, consent, date.fromisoformat(until) if until else None, bool(has_hand)),
        )
        for key, name, person_id, source, made_at, pictures, consent, until, has_hand in rows
    ]


def crops_of(site: Site, waiting_id: int) -> list[WaitingCrop]:
    query = (
        "SELECT image, landmarks, track FROM waiting_crops WHERE enrolment_id = ? ORDER BY rowid"
    )
    if crops := [WaitingCrop(*row) for row in site.db.execute(query, (waiting_id,))]:
        return crops
    raise no_longer_waits(waiting_id)


def dequeue(site: Site, waiting_id: int) -> None:
    if not site.db.execute("DELETE FROM waiting_enrolments WHERE id = ?", (waiting_id,)).rowcount:
        raise no_longer_waits(waiting_id)


def no_longer_waits(waiting_id: int) -> KioskError:
    return KioskError(f"enrolment {waiting_id} is not waiting for approval")
