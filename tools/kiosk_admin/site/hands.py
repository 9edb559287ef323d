"""A person's enrolled hands, and the pictures of each."""

import time

import msgspec

from kiosk.errors import KioskError
from kiosk_admin.site.store import Site


class HandRecord(msgspec.Struct, frozen=True):
    id: int
    label: str
    added_at: float
    pictures: int
    withheld: bool  # from the doors, because it was also given under another name


def add_hand(site: Site, person_id: str, label: str) -> int:
    """`label` is for the administrator, such as "left palm"."""
    with site.transaction():
        insert = "INSERT INTO hands (person_id, label, added_at) VALUES (?, ?, ?)"
        site.db.execute(insert, (person_id, label, time.time()))
        return site.value("SELECT last_insert_rowid()")


def add_picture(
    site: Site,
    hand_id: int,
    *,
    image: bytes,
    landmarks: bytes,
    feature_version: int | str,
    template: bytes,
) -> int:
    """`image` is the crop as a picture file's bytes."""
    with site.transaction():
        site.db.execute("INSERT INTO pictures (hand_id) VALUES (?)", (hand_id,))
        picture_id = site.value("SELECT last_insert_rowid()")
        site.db.execute("INSERT INTO crops VALUES (?, ?, ?)", (picture_id, landmarks, image))
        site.db.execute(
            "INSERT INTO templates VALUES (?, ?, ?)", (picture_id, feature_version, template)
        )
        return picture_id


def hands_of(site: Site, person_id: str) -> list[HandRecord]:
    rows = site.db.execute(
        "SELECT id, label, added_at, (SELECT count(*) FROM pictures WHERE hand_id = hands.id), "
        "id IN (SELECT hand_id FROM disputes WHERE withheld) "
        "FROM hands WHERE person_id = ? ORDER BY id",
        (person_id,),
    )
    return [
        HandRecord(key, label, added, count, bool(out)) for key, label, added, count, out in rows
    ]


def remove_hand(site: Site, person_id: str, hand_id: int) -> None:
    if hand_id not in [hand.id for hand in hands_of(site, person_id)]:
        raise KioskError(f"this person has no hand {hand_id}; `show` lists their hands")
    site.db.execute("DELETE FROM hands WHERE id = ?", (hand_id,))
