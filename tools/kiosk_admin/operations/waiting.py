"""Look at the enrolments that wait for approval, or reject them. None of it needs the models."""

import shutil
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.files import make_private_folder, write_private
from kiosk_admin.site.audit import note
from kiosk_admin.site.people import get_person
from kiosk_admin.site.self_enrolment.queue import Waiting, crops_of, dequeue, list_waiting
from kiosk_admin.site.store import Site

PICTURES_FOLDER = "waiting"


def waiting_for(site: Site, name: str) -> list[Waiting]:
    person = get_person(site, name)
    if found := [each for each in list_waiting(site) if each.person_id == person.id]:
        return found
    raise KioskError(
        f"no enrolment of {person.name} waits for approval",
        "`push` or `door check-in` collects them from the doors",
    )


def picture(site: Site, waiting_id: int) -> bytes:
    """The first crop, as a JPEG file's bytes."""
    return crops_of(site, waiting_id)[0].image


def with_picture_files(site: Site) -> list[tuple[Waiting, Path]]:
    """Write a picture of each into the site's cache, which an erasure deletes."""
    folder = site.cache_folder / PICTURES_FOLDER
    with site.transaction():
        shutil.rmtree(folder, ignore_errors=True)
        listed = [(each, folder / f"{each.id}.jpg") for each in list_waiting(site)]
        for new in (site.cache_folder, folder) if listed else ():
            make_private_folder(new)
        for each, path in listed:
            write_private(path, picture(site, each.id))
    return listed


def delete_picture_file(site: Site, waiting_id: int) -> None:
    (site.cache_folder / PICTURES_FOLDER / f"{waiting_id}.jpg").unlink(missing_ok=True)


def reject(site: Site, *waiting_ids: int) -> None:
    """Delete the pictures, and leave no trace of them in the site's file."""
    with site.transaction():
        owners = {each.id: each.person_id for each in list_waiting(site)}
        for waiting_id in waiting_ids:
            dequeue(site, waiting_id)
            note(site, "rejected enrolment", str(waiting_id), owners[waiting_id])
        site.ask_for_scrub()
    site.scrub()
