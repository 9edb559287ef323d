"""Measure how well owners are recognised by a webcam, and by their palm two months later.

PYTHONPATH=tools python -m benchmarks.owners [FOLDER_OF_SETS]
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_hands import DEFAULT_FOLDER, read_spoilt
from kiosk.matching.codes import encode
from kiosk.matching.confirm import STRANGER_DEVIATION, THRESHOLD, Probe, similarity
from kiosk.matching.template import Template
from kiosk.vision.regions import FINGER_SHAPE, PALM_SHAPE, Regions, flatten

WEBCAM_ENROLLED = 5
PICTURES_PER_VISIT = 3
STRANGERS_PER_PICTURE = 20


def recognised_by_webcam(folder: Path) -> list[bool]:
    """The one hand is enrolled from its first pictures, and shown in each of the others."""
    templates = [read_spoilt(path, [None])[0] for path in sorted(folder.glob("*/*.jpg"))]
    enrolled = list(filter(None, templates[:WEBCAM_ENROLLED]))
    return [
        shown is not None and any(similarity(shown, each) >= THRESHOLD for each in enrolled)
        for shown in templates[WEBCAM_ENROLLED:]
    ]


def palm_alone(path: Path) -> Template:
    """A ready-cut palm as a hand with no fingers in view."""
    picture = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.float32)
    palm = np.asarray(cv2.resize(picture, PALM_SHAPE, interpolation=cv2.INTER_AREA), np.float32)
    greys = (*[np.zeros(FINGER_SHAPE, np.float32)] * 4, palm)
    visible = tuple(grey > 0 for grey in greys)
    regions = Regions(greys, tuple(map(flatten, greys)), visible, (*[False] * 4, True), 0)
    return Template(np.empty(0, np.float16), *encode(regions))


def palm_score(probe: Probe, enrolled: list[Template]) -> float:
    comparison = probe.compare([each.codes for each in enrolled])
    return STRANGER_DEVIATION * float(comparison.above_chance()[:, 1].max())


def across_months(folder: Path) -> dict[str, list[float]]:
    """Each palm is enrolled at the first visit. A picture's score is its best with those."""
    firsts = sorted(folder.glob("*/*-01.jpg"))
    palms = [
        list(map(palm_alone, sorted(first.parent.glob(first.name.replace("-01", "-*")))))
        for first in firsts
    ]
    enrolled = [pictures[:PICTURES_PER_VISIT] for pictures in palms]
    scores: dict[str, list[float]] = {"same visit": [], "next visit": [], "strangers": []}
    for place, pictures in enumerate(palms):
        scores["same visit"].append(palm_score(Probe(pictures[0]), enrolled[place][1:]))
        probes = list(map(Probe, pictures[PICTURES_PER_VISIT:]))
        scores["next visit"] += [palm_score(probe, enrolled[place]) for probe in probes]
        # The palm just before may be the same person's other one.
        others = (enrolled[place - 2 - back] for back in range(STRANGERS_PER_PICTURE))
        scores["strangers"] += [palm_score(probes[0], other) for other in others]
    return scores


def main(folder: Path) -> None:
    recognised = recognised_by_webcam(folder / "palm-webcam")
    print(f"palm-webcam: {sum(recognised)} of {len(recognised)} recognised")
    for name, scores in across_months(folder / "palm-crops").items():
        passed = sum(score >= THRESHOLD for score in scores)
        spread = f"median {np.median(scores):.1f}, highest {max(scores):.1f}"
        print(f"palm-crops, {name}: {passed} of {len(scores)} reach the threshold; {spread}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_FOLDER)
