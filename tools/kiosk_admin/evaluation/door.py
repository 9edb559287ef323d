"""The door's own two stages on a set, whole or with a part taken away."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kiosk.matching.confirm import Probe, threshold_for
from kiosk.matching.gallery import Entry, write_gallery
from kiosk.matching.matcher import SHORTLIST_HANDS, Matcher
from kiosk.matching.rank import BSIF_LENGTH, FEATURE_LENGTH, Ranker, index_gallery
from kiosk.matching.template import Template, read_hand
from kiosk_admin.enrolment.pictures import UnreadableFile
from kiosk_admin.evaluation.datasets import Sample
from kiosk_admin.evaluation.metrics import Scores
from kiosk_admin.evaluation.reading import Readings, find_hand
from kiosk_admin.training.scorer import train_scorer


@dataclass(frozen=True)
class Stages:
    """Which features rank, and whether the score then confirms. With neither, all are confirmed."""

    msalbp: bool = True
    bsif: bool = True
    confirm: bool = True


class DoorScores(NamedTuple):
    scores: Scores
    scorer: bytes
    shortlisted: float  # percent of probes whose own hand was on the shortlist
    milliseconds: float  # of CPU time, for a probe


class Verdicts(NamedTuple):
    """What the door decides at its own threshold."""

    threshold: float
    admitted: int
    taken_for_another: int


def read_template(sample: Sample) -> Template:
    return template_in(sample.path)


def template_in(path: Path) -> Template:
    reading = read_hand(*find_hand(path))
    if reading.template is None:
        raise UnreadableFile(path, reading.problem.reason if reading.problem else "unusable")
    return reading.template


def score_door(readings: Readings[Template], stages: Stages) -> DoorScores:
    """A hand that is not on a probe's shortlist gets the lowest score of all."""
    kept = np.where(np.arange(FEATURE_LENGTH) < BSIF_LENGTH, stages.bsif, stages.msalbp)
    enrolled = [template for _, template in readings.enrolled]
    features = np.array([template.features for template in enrolled]) * kept
    hands = np.searchsorted(readings.identities, readings.labels)
    scorer = train_scorer(features, hands)
    ranker = Ranker(scorer)
    projected = ranker.project(features)
    gallery = index_gallery(projected, hands)

    table = np.full((len(readings.probes), len(readings.identities)), np.nan)
    listed = np.zeros(table.shape, np.bool_)
    started = time.thread_time()
    for scores, on_list, (_, template) in zip(table, listed, readings.probes, strict=True):
        shown = template.features * kept
        rows = (
            ranker.shortlist(shown, gallery, SHORTLIST_HANDS) if kept.any() else range(len(hands))
        )
        on_list[hands[rows]] = True
        if stages.confirm:
            confirmed = Probe(template).similarities(enrolled[row].codes for row in rows)
            np.fmax.at(scores, hands[rows], confirmed)
        else:
            scores[:] = ranker.score(shown[None], projected, gallery.members)[0]
    milliseconds = 1000 * (time.thread_time() - started) / len(table)
    scored = readings.scored(np.nan_to_num(table, nan=np.nanmin(table)))
    return DoorScores(scored, scorer, 100 * float(listed[scored.own].mean()), milliseconds)


def judge(readings: Readings[Template], scorer: bytes) -> Verdicts:
    hands = np.searchsorted(readings.identities, readings.labels).tolist()
    entries = (
        Entry(sample.person, hand, template)
        for hand, (sample, template) in zip(hands, readings.enrolled, strict=True)
    )
    # Windows cannot delete a file that is still mapped.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_gallery(Path(folder), scorer, entries)
        matcher = Matcher(Path(folder))
        named = [(matcher.identify(shown).person_id, s.person) for s, shown in readings.probes]
        del matcher
    admitted = sum(name == person for name, person in named)
    return Verdicts(
        threshold_for(len(hands)), admitted, sum(name is not None for name, _ in named) - admitted
    )
