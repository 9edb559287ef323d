"""What leaves the site in the clear: the staff list, and one person's own data."""

import csv
import io
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from kiosk.files import replacing, write_private
from kiosk.spreadsheet import guard_cell
from kiosk_admin.site.fields import format_card
from kiosk_admin.site.hands import hands_of
from kiosk_admin.site.people import PersonRecord, list_people
from kiosk_admin.site.self_enrolment.queue import crops_of, list_waiting
from kiosk_admin.site.store import Site

PERSON_FORMAT = 1


def summarise(person: PersonRecord) -> dict[str, Any]:
    """A person as JSON shows them: with readable cards and times, and without the PIN's hash."""
    summary = msgspec.structs.asdict(person)
    summary["has_pin"] = summary.pop("pin_hash") is not None
    summary["cards"] = [format_card(card) for card in person.cards]
    summary["added_at"] = _utc(person.added_at)
    summary["consent_at"] = _utc(person.consent_at) if person.consent_at else None
    return summary


def _utc(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(int(unix_seconds), UTC)


def export_staff_list(site: Site, path: Path) -> int:
    """Write everyone but the revoked, in a form that `import` reads back. Returns how many."""
    listed = [person for person in list_people(site) if person.status != "revoked"]
    text = io.StringIO()
    # All quoted, and the byte-order mark, or Excel reads the file in the computer's code page.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    headings = "name,staff number,status,groups,valid from,valid until,cards,unlock seconds"
    writer.writerow(headings.split(","))
    for person in listed:
        cells = [
            person.name,
            person.staff_number,
            person.status,
            "; ".join(person.groups),
            f"{person.starts_at:%F %T}" if person.starts_at else person.valid_from,
            f"{person.ends_at:%F %T}" if person.ends_at else person.valid_until,
            "; ".join(map(str, person.cards)),  # a spreadsheet would turn 12:34 into a time
            person.unlock_seconds and f"{person.unlock_seconds:g}",
        ]
        writer.writerow(guard_cell(str(cell or "")) for cell in cells)
    write_private(path, text.getvalue().encode("utf-8-sig"))
    return len(listed)


def export_person(site: Site, person: PersonRecord, path: Path) -> None:
    """Write a ZIP file of all that the site holds about one person."""
    with (
        site.transaction(write=False),
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        hands = [
            {**msgspec.structs.asdict(hand), "added_at": _utc(hand.added_at)}
            for hand in hands_of(site, person.id)
        ]
        events = site.db.execute(
            "SELECT name, event FROM door_events JOIN doors ON doors.id = door_id "
            "WHERE person_id = ? ORDER BY time",
            (person.id,),
        )
        waiting = [each for each in list_waiting(site) if each.person_id == person.id]
        changes = site.db.execute(
            "SELECT time, action, detail FROM audit WHERE person_id = ? ORDER BY id", (person.id,)
        )
        record = {
            "format": PERSON_FORMAT,
            **summarise(person),
            "hands": hands,
            "changes": [{"time": _utc(t), "action": a, "detail": d} for t, a, d in changes],
            "waiting_for_approval": waiting,
            "events": [{**msgspec.json.decode(event), "door": door} for door, event in events],
        }
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(record)))
        for each in waiting:
            for number, crop in enumerate(crops_of(site, each.id), 1):
                archive.writestr(f"waiting-{each.id}/picture-{number}.jpg", crop.image)
        for hand_id, picture_id, image, landmarks, template in site.db.execute(
            "SELECT hand_id, pictures.id, image, landmarks, template FROM hands "
            "JOIN pictures ON hand_id = hands.id JOIN crops ON crops.picture_id = pictures.id "
            "JOIN templates ON templates.picture_id = pictures.id WHERE person_id = ?",
            (person.id,),
        ):
            stem = f"hand-{hand_id}/picture-{picture_id}"
            archive.writestr(f"{stem}.jpg", image)
            archive.writestr(f"{stem}.landmarks.json", landmarks)
            archive.writestr(f"{stem}.template", template)
