"""Measure misses and wrong admits when one finger of each shown hand is painted out.

PYTHONPATH=tools python -m benchmarks.hidden_finger [FOLDER_OF_SETS]
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.real_hands import DEFAULT_FOLDER, REPEATED_SETS, read_templates
from benchmarks.spoils import hide_finger
from kiosk.matching.gallery import Entry, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.vision.hand import FINGERS
from kiosk_admin.evaluation.datasets import read_dataset
from kiosk_admin.training.scorer import train_scorer


class Tally(NamedTuple):
    pictures: int  # each is shown once as an owner's, and once as a stranger's
    missed: int
    wrongly_admitted: int


def trial(folder: Path) -> Tally:
    """Every second person is enrolled from whole hands and the rest are strangers; then swap."""
    dataset = read_dataset(folder)
    ways = cycle((finger, amputated) for amputated in (False, True) for finger in FINGERS)
    shown = read_templates(
        dataset.probes, lambda frame, hand: hide_finger(frame, hand, *next(ways))
    )
    hands = {sample.identity: number for number, sample in enumerate(dataset.enrolled)}
    everyone = [
        Entry(person, hands[sample.identity], template)
        for sample, (person, template) in zip(
            dataset.enrolled, read_templates(dataset.enrolled), strict=True
        )
        if template
    ]
    people = sorted({sample.person for sample in dataset.enrolled})
    missed = wrongly_admitted = 0
    for members in (people[::2], people[1::2]):
        entries = [entry for entry in everyone if entry.person_id in members]
        features = np.array([entry.template.features for entry in entries])
        with tempfile.TemporaryDirectory() as gallery:
            scorer = train_scorer(features, [entry.hand_id for entry in entries])
            write_gallery(Path(gallery), scorer, entries)
            matcher = Matcher(Path(gallery))
            for person, template in shown:
                named = template and matcher.identify(template).person_id
                missed += person in members and named != person
                wrongly_admitted += named not in (None, person)
    return Tally(len(shown), missed, wrongly_admitted)


if __name__ == "__main__":
    for name in REPEATED_SETS:
        print(name, trial((Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_FOLDER) / name))
