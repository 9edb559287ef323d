"""Whose hand is this? Rank a shortlist, then confirm."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

from kiosk.matching.confirm import Probe, threshold_for
from kiosk.matching.gallery import Gallery
from kiosk.matching.template import Template

SHORTLIST_HANDS = 8
# Below the first hand, one whose likeliest picture scores less is not worth its other pictures.
PROMISING_SCORE = 2.0
# So far above the threshold, no hand further down can be the better answer.
CLEAR_MARGIN = 2.0

RECOGNISED = "recognised"
NOT_RECOGNISED = "not recognised"
NOBODY_ENROLLED = "nobody enrolled"


@dataclass(frozen=True)
class Match:
    person_id: str | None
    hand_id: int | None
    score: float
    reason: str


class Matcher:
    def __init__(self, gallery: Gallery | Path) -> None:
        self._gallery = Gallery(gallery) if isinstance(gallery, Path) else gallery
        self.threshold = threshold_for(len(self._gallery.hand_ids))

    def identify(self, template: Template) -> Match:
        compared = []
        for batch in self._compare(template):
            compared += batch
            if max(compared)[0] >= self.threshold + CLEAR_MARGIN:
                break
        return self._judge(*max(compared)) if compared else Match(None, None, 0, NOBODY_ENROLLED)

    def candidates(self, template: Template) -> list[Match]:
        """A match for each shortlisted hand, best first. Only a confirmed one names its hand."""
        hand_ids, compared = self._gallery.hand_ids, sorted(chain(*self._compare(template)))
        best = {hand_ids[row]: (score, row) for score, row in compared}
        return [self._judge(score, row) for score, row in sorted(best.values(), reverse=True)]

    def _compare(self, template: Template) -> Iterator[list[tuple[float, int]]]:
        """The score and row of each enrolled picture that is worth a look, in three rounds."""
        gallery, probe = self._gallery, Probe(template)

        def scored(rows: list[int]) -> list[tuple[float, int]]:
            return list(zip(probe.similarities(map(gallery.codes, rows)), rows, strict=True))

        shortlist = gallery.ranker.shortlist(template.features, gallery.ranked, SHORTLIST_HANDS)
        if not len(shortlist):
            return
        first, *others = (
            list(rows) for _, rows in groupby(shortlist.tolist(), gallery.hand_ids.item)
        )
        yield scored(first[:1])
        yield (second := scored([rows[0] for rows in others] + first[1:]))
        looked_at = zip(others, second, strict=False)
        promising = [rows for rows, (score, _) in looked_at if score >= PROMISING_SCORE]
        yield scored([row for rows in promising for row in rows[1:]])

    def _judge(self, score: float, row: int) -> Match:
        if score >= self.threshold:
            person_id = self._gallery.person_ids[row].decode()
            return Match(person_id, int(self._gallery.hand_ids[row]), score, RECOGNISED)
        return Match(None, None, score, NOT_RECOGNISED)
