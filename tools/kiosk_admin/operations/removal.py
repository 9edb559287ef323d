"""Erase a person, wherever the site and its doors know them."""

from kiosk_admin.backup.lost_builds import former_ids
from kiosk_admin.site.removal import erase_person
from kiosk_admin.site.store import Site


def erase(site: Site, person_id: str) -> None:
    """Someone who was added again after a restore is also erased under their earlier id."""
    with site.transaction():
        for key in {person_id, former_ids(site).get(person_id, person_id)}:
            erase_person(site, key)
    site.scrub()
