"""The site's templates: which a door gets, reading them, and deriving them anew from the crops."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kiosk.matching.gallery import Entry
from kiosk.matching.template import FEATURE_VERSION, Template, read_hand
from kiosk.vision.crops import Crop, open_crop
from kiosk_admin.site.store import Site
from kiosk_admin.workers import on_every_core

REFRESH_BATCH = 4000
CROPS_PER_WORKER = 200

_PICTURES = """
    FROM pictures JOIN templates ON picture_id = pictures.id
    JOIN hands ON hands.id = hand_id JOIN people ON people.id = person_id
"""


class PictureKey(NamedTuple):
    picture_id: int
    hand_id: int
    person_id: str


def pictures_for_doors(site: Site) -> list[PictureKey]:
    """Those of everyone who is not revoked and whose consent holds, but for hands in dispute."""
    return _pictures(site, for_doors=True)


def pictures_withheld(site: Site) -> list[PictureKey]:
    return _pictures(site, for_doors=False)


def _pictures(site: Site, *, for_doors: bool) -> list[PictureKey]:
    rows = site.db.execute(
        f"SELECT pictures.id, hand_id, person_id {_PICTURES} WHERE length(template) > 0 AND "
        "(status != 'revoked' AND coalesce(consent_until >= ?, 1) "
        "AND hand_id NOT IN (SELECT hand_id FROM disputes WHERE withheld)) = ? "
        "ORDER BY pictures.id",
        (site.today().isoformat(), for_doors),
    )
    return [PictureKey(*row) for row in rows]


def read_entries(site: Site, pictures: Iterable[PictureKey]) -> Iterator[Entry]:
    """Call it in the transaction that listed the pictures."""
    for picture_id, hand_id, person_id in pictures:
        content = site.value("SELECT template FROM templates WHERE picture_id = ?", picture_id)
        yield Entry(person_id, hand_id, Template.from_bytes(content))


def templates_by_hand(site: Site, person_id: str) -> dict[int, list[Template]]:
    hands = defaultdict(list)
    query = f"SELECT hand_id, template {_PICTURES} WHERE person_id = ? AND length(template) > 0"
    for hand_id, content in site.db.execute(query, (person_id,)).fetchall():
        hands[hand_id].append(Template.from_bytes(content))
    return hands


def refresh_templates(site: Site) -> None:
    """Derive each template of another feature version from its crop. It resumes after a kill."""
    stale = (
        "SELECT picture_id, image, landmarks FROM templates JOIN crops USING (picture_id) "
        "WHERE feature_version != ? LIMIT ?"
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
        f"SELECT name, hand_id {_PICTURES} WHERE status != 'revoked' "
        "GROUP BY hand_id HAVING max(length(template)) = 0"
    ).fetchall():
        logging.warning(
            "this release can use no picture of hand %d of %s; enrol it again", hand_id, name
        )


def _derive(crop: Crop) -> bytes:
    """Empty if this release cannot use the crop. A later one may, so the crop stays."""
    template = read_hand(*open_crop(crop)).template
    return template.to_bytes() if template else b""
