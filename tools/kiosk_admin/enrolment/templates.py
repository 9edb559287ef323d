"""The site's templates: which a door gets, reading them, and deriving them anew from the crops."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from kiosk.matching.gallery import Entry
from kiosk.matching.template import FEATURE_VERSION, Template, read_hand
from kiosk.vision.crops import Crop, open_crop
from kiosk_admin.site.store import Site
from kiosk_admin.workers import on_every_core

REFRESH_BATCH = 4000
CROPS_PER_WORKER = 200

_PICTURES = "pictures JOIN hands ON hands.id = hand_id JOIN people ON people.id = person_id"
_UNUSABLE = "SELECT picture_id FROM templates WHERE length(template) = 0"
_USABLE = f"pictures.id NOT IN ({_UNUSABLE})"
_FOR_DOORS = """(
    status != 'revoked' AND coalesce(consent_until >= ?, 1)
    AND hands.id NOT IN (SELECT hand_id FROM disputes WHERE withheld)
)"""


class PictureKey(NamedTuple):
    picture_id: int
    hand_id: int
    person_id: str


def hands_for_doors(site: Site) -> dict[int, str]:
    """The owner of each usable hand, in the order of the hands' ids.

    It leaves out people who are revoked or whose consent has ended, and hands in dispute.
    """
    rows = site.db.execute(
        "SELECT hands.id, person_id FROM hands JOIN people ON people.id = person_id "
        f"WHERE {_FOR_DOORS} AND EXISTS "
        f"(SELECT 1 FROM pictures WHERE hand_id = hands.id AND {_USABLE}) ORDER BY hands.id",
        (site.today().isoformat(),),
    )
    return dict(rows)


def pictures_for_doors(site: Site) -> list[PictureKey]:
    return _pictures(site, _FOR_DOORS, site.today().isoformat())


def pictures_withheld(site: Site) -> list[PictureKey]:
    return _pictures(site, f"NOT {_FOR_DOORS}", site.today().isoformat())


def pictures_of(site: Site, hand_ids: Sequence[int]) -> list[PictureKey]:
    chosen = "hand_id IN (SELECT value FROM json_each(?))"
    return _pictures(site, chosen, msgspec.json.encode(hand_ids).decode())


def _pictures(site: Site, condition: str, value: str) -> list[PictureKey]:
    rows = site.db.execute(
        f"SELECT pictures.id, hand_id, person_id FROM {_PICTURES} "
        f"WHERE {_USABLE} AND {condition} ORDER BY pictures.id",
        (value,),
    )
    return list(map(PictureKey._make, rows))


def read_template(db: sqlite3.Connection, picture_id: int) -> Template | None:
    """None if the picture has been deleted."""
    query = "SELECT template FROM templates WHERE picture_id = ?"
    row = db.execute(query, (picture_id,)).fetchone()
    return Template.from_bytes(row[0]) if row else None


def read_entries(site: Site, pictures: Iterable[PictureKey]) -> Iterator[Entry]:
    """Call it in the transaction that listed the pictures."""
    for picture_id, hand_id, person_id in pictures:
        template = read_template(site.db, picture_id)
        assert template
        yield Entry(person_id, hand_id, template)


def templates_by_hand(site: Site, person_id: str) -> dict[int, list[Template]]:
    hands = defaultdict(list)
    with site.transaction(write=False):
        for entry in read_entries(site, _pictures(site, "person_id = ?", person_id)):
            hands[entry.hand_id].append(entry.template)
    return hands


def refresh_templates(site: Site) -> None:
    """Derive each template of another feature version from its crop. It resumes after a kill."""
    stale = (
        "SELECT picture_id, image, landmarks FROM templates JOIN crops USING (picture_id) "
        "WHERE feature_version < ?1 OR feature_version > ?1 LIMIT ?2"  # `!=` uses no index
    )
    while rows := site.db.execute(stale, (FEATURE_VERSION, REFRESH_BATCH)).fetchall():
        crops = [Crop(image, landmarks) for _, image, landmarks in rows]
        templates = list(on_every_core(_derive, crops, len(crops) // CROPS_PER_WORKER))
        with site.transaction():
            site.db.executemany(
                "UPDATE templates SET feature_version = ?, template = ? WHERE picture_id = ?",
                [(FEATURE_VERSION, new, row[0]) for new, row in zip(templates, rows, strict=True)],
            )


def warn_of_unusable_hands(site: Site) -> None:
    for name, hand_id in site.db.execute(
        f"SELECT name, hand_id FROM {_PICTURES} WHERE status != 'revoked' "
        f"GROUP BY hand_id HAVING NOT max({_USABLE})"
    ).fetchall():
        logging.warning(
            "this release can use no picture of hand %d of %s; enrol it again", hand_id, name
        )


def _derive(crop: Crop) -> bytes:
    """Empty if this release cannot use the crop. A later one may, so the crop stays."""
    template = read_hand(*open_crop(crop)).template
    return template.to_bytes() if template else b""
