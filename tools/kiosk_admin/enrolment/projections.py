"""Keep each hand as the scorer ranks it, so that a change costs only the hands that it touches.

Triggers delete a projection when its hand or the scorer changes, in the same transaction.
"""

from itertools import batched
from typing import NamedTuple

import numpy as np

from kiosk.matching.gallery import Index
from kiosk.matching.rank import (
    FEATURE_LENGTH,
    REGIONS,
    Ranker,
    RankGallery,
    group_rows,
    index_gallery,
)
from kiosk_admin.enrolment.templates import hands_for_doors, pictures_of, read_entries
from kiosk_admin.site.store import Site

BATCH_HANDS = 100
ID = np.dtype("<i8")

type Layout = list[tuple[int, int]]  # each hand's projection id and number of pictures, in order


class Projected(NamedTuple):
    """All of a gallery but its codes."""

    arrays: Index
    picture_ids: np.ndarray  # of each row
    layout: Layout


def project_site(site: Site, ranker: Ranker) -> Projected:
    """The hands for the doors, in the order of their ids. Call it while the store is locked."""
    owners = hands_for_doors(site)
    missing = owners.keys() - set(site.column("SELECT hand_id FROM projections"))
    for hand_ids in batched(sorted(missing), BATCH_HANDS, strict=False):
        _project(site, ranker, hand_ids)

    layout: Layout = []
    pictures, rows, summaries = bytearray(), bytearray(), bytearray()
    for key, hand_id, own_pictures, own_rows, summary in site.db.execute(
        "SELECT id, hand_id, picture_ids, rows, summary FROM projections ORDER BY hand_id"
    ):
        if hand_id in owners:
            layout.append((key, len(own_pictures) // ID.itemsize))
            pictures += own_pictures
            rows += own_rows
            summaries += summary
    counts = [count for _, count in layout]
    hands = np.array(list(owners), np.int64).repeat(counts)
    people = np.array(list(owners.values()), np.bytes_).repeat(counts)
    empty = index_gallery(ranker.project(np.empty((0, REGIONS, FEATURE_LENGTH))), [])
    ranked = RankGallery(
        _table(rows, like=empty.rows), group_rows(hands), _table(summaries, like=empty.summaries)
    )
    return Projected(Index(ranked, people, hands), np.frombuffer(pictures, ID), layout)


def _project(site: Site, ranker: Ranker, hand_ids: tuple[int, ...]) -> None:
    pictures = pictures_of(site, hand_ids)
    features = np.stack([entry.template.features for entry in read_entries(site, pictures)])
    ranked = index_gallery(ranker.project(features), [each.hand_id for each in pictures])
    picture_ids = np.array([each.picture_id for each in pictures], ID)
    for hand_id, members, summary in zip(hand_ids, ranked.members, ranked.summaries, strict=True):
        own = members[members >= 0]
        site.db.execute(
            "INSERT INTO projections VALUES (NULL, ?, ?, ?, ?)",
            (hand_id, picture_ids[own].tobytes(), ranked.rows[own].tobytes(), summary.tobytes()),
        )


def _table(content: bytearray, like: np.ndarray) -> np.ndarray:
    return np.frombuffer(content, like.dtype).reshape(-1, *like.shape[1:])
