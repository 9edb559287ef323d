"""Taking people away for good: revoking, erasing, and withdrawing consent."""

import time
from collections.abc import Iterable

from kiosk_admin.site.audit import forget_person
from kiosk_admin.site.barred import bar
from kiosk_admin.site.changes import last_changes, note_change
from kiosk_admin.site.people import PersonRecord, person_by_id, update_person
from kiosk_admin.site.store import Site


def revoke_person(site: Site, person: PersonRecord) -> None:
    """The person keeps their hands and cards, so that neither can be given to a new name."""
    with site.transaction():
        if site.value("SELECT 1 FROM waiting_enrolments WHERE person_id = ?", person.id):
            site.ask_for_scrub()  # a trigger deletes it, but not its copies
        update_person(site, person.id, status="revoked", pin_hash=None)
        site.db.execute("DELETE FROM group_members WHERE person_id = ?", (person.id,))
        site.db.execute("DELETE FROM visitors WHERE person_id = ?", (person.id,))
        bar(site, person)


def erase_person(site: Site, person_id: str) -> None:
    """Delete all but the id. Inside a transaction, call `site.scrub()` once that has ended."""
    with site.transaction():
        site.db.execute("DELETE FROM people WHERE id = ?", (person_id,))
        site.db.execute("DELETE FROM lost_people WHERE id = ?", (person_id,))
        site.db.execute(
            "UPDATE door_events SET person_id = NULL, event = json_remove(event, '$.person_id') "
            "WHERE person_id = ?",
            (person_id,),
        )
        forget_person(site, person_id)
        site.db.execute(
            "INSERT OR IGNORE INTO erasures VALUES (?, ?)",
            (person_id, site.setting("bundle_number")),
        )
        _forget_what_was_learnt(site)
    site.scrub()


def withdraw_consent(site: Site, person_id: str) -> None:
    """Delete the person's hands, and leave them their cards and PIN."""
    with site.transaction():
        site.db.execute("DELETE FROM hands WHERE person_id = ?", (person_id,))
        update_person(site, person_id, consent=None, consent_at=None, consent_until=None)
        _forget_what_was_learnt(site)
    site.scrub()


def catch_up(site: Site, revoked: Iterable[str], erased: Iterable[str]) -> int:
    """Repeat revocations and erasures that a restored site has lost, and count them."""
    with site.transaction():
        unrevoked = set(site.column("SELECT id FROM people WHERE status != 'revoked'"))
        to_erase = set(erased) - set(site.column("SELECT person_id FROM erasures"))
        to_revoke = unrevoked.intersection(revoked)
        for person_id in to_revoke:
            revoke_person(site, person_by_id(site, person_id))
        for person_id in to_erase:
            erase_person(site, person_id)
    site.scrub()
    return len(to_revoke | to_erase)


def describe_waiting_erasures(site: Site) -> list[str]:
    """Where an erased person, or their hands, may still be stored."""
    after_bundle = last_changes(site)["erasure"]
    behind = site.db.execute(
        "SELECT name, address FROM doors WHERE coalesce(bundle_number, 0) <= ?1 AND ?1 > 0 "
        "ORDER BY name_key",
        (after_bundle,),
    )
    lines = [
        f"Door {name} still waits for an erasure; "
        + ("`push` brings it." if address else "carry a bundle there, and a check-in back.")
        for name, address in behind
    ]
    if 0 < site.setting("bundle_number") <= after_bundle:
        lines.append("No bundle holds the latest erasure yet; doors with no name need a `build`.")
    if site.setting("scrubs_owed"):
        lines.append("The site's own file still waits for an erasure; free some disk space.")
    return lines


def _forget_what_was_learnt(site: Site) -> None:
    note_change(site, "erasure")
    # Any hand that has gone may have been theirs, even if it was enrolled under another name.
    site.db.execute(
        "DELETE FROM scorer WHERE hand_ids IS NULL OR EXISTS "
        "(SELECT 1 FROM json_each(hand_ids) WHERE value NOT IN (SELECT id FROM hands))"
    )
    site.set_setting("forgettings", site.setting("forgettings") + 1)
    site.set_setting("forgot_at", time.time())
    site.ask_for_scrub()
