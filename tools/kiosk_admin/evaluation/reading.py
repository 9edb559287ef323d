"""Turn each sample of a set into what a method compares, and keep account of the unusable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from kiosk.errors import KioskError
from kiosk.vision.hand import Floats, Hand, Image
from kiosk.vision.paper_regions import (
    DORSAL_SHAPES,
    INNER_SHAPE,
    dorsal_corners,
    fingers_of,
    inner_corners,
)
from kiosk.vision.quality import NO_HAND
from kiosk.vision.regions import cut, in_frame
from kiosk.vision.single_finger import Finger, find_finger
from kiosk_admin.enrolment.folders import Refusal
from kiosk_admin.enrolment.pictures import UnreadableFile, find_in_picture, read_picture
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.evaluation.datasets import ONE_FINGER, Dataset, Region, Sample, refuse
from kiosk_admin.evaluation.metrics import Array, Scores
from kiosk_admin.progress import Track
from kiosk_admin.workers import on_every_core

Shows = Literal["hands", "fingers", "crops"]
Cuts = dict[Region, Image]

MAX_COMPARISONS = 50_000_000
MAX_CROP_SIDE = 512
MIN_IN_FRAME = 0.5
SAMPLES_PER_WORKER = {"hands": 150, "fingers": 150, "crops": 10_000}


@dataclass(frozen=True)
class Readings[Content]:
    """The usable part of a set. Every probe's identity is enrolled."""

    enrolled: Sequence[tuple[Sample, Content]]
    probes: Sequence[tuple[Sample, Content]]
    unusable: list[Refusal]
    lost_probes: int

    @property
    def labels(self) -> Array:
        return np.array([sample.identity for sample, _ in self.enrolled])

    @property
    def identities(self) -> Array:
        return np.unique(self.labels)

    def scored(self, table: Array) -> Scores:
        truth = np.searchsorted(self.identities, [sample.identity for sample, _ in self.probes])
        people = np.array([sample.person for sample, _ in self.probes])
        return Scores(table, truth, people, self.lost_probes)


def read_all[Content](
    dataset: Dataset, read: Callable[[Sample], Content], shows: Shows, track: Track
) -> Readings[Content]:
    """`read` raises UnreadableFile for a sample that it cannot use."""
    if len(dataset.probes) * len({s.identity for s in dataset.enrolled}) > MAX_COMPARISONS:
        raise KioskError(f"{dataset.name} needs more than {MAX_COMPARISONS:,} comparisons")
    samples = dataset.enrolled + dataset.probes
    workers = len(samples) // SAMPLES_PER_WORKER[shows]
    contents = track(
        on_every_core(partial(_attempt, read), samples, workers), "Reading", len(samples)
    )
    enrolled, probes, unusable, known = [], [], [], set()
    for place, (content, sample) in enumerate(zip(contents, samples, strict=True)):
        if isinstance(content, Refusal):
            unusable.append(content)
        elif place < len(dataset.enrolled):
            enrolled.append((sample, content))
            known.add(sample.identity)
        elif sample.identity in known:
            probes.append((sample, content))
        else:
            unusable.append(refuse(sample.path, "no picture of this hand could be enrolled"))
    if len(known) < 2 or not probes:
        example = "".join(f", such as {first.source}: {first.reason}" for first in unusable[:1])
        hint = ". For ready-cut regions, give --crops" if shows == "hands" and unusable else ""
        raise KioskError(
            f"at least two identities and one probe are needed, and {dataset.name} gives "
            f"{len(known)} and {len(probes)}; {len(unusable)} pictures are unusable{example}{hint}"
        )
    return Readings(enrolled, probes, unusable, len(dataset.probes) - len(probes))


def _attempt[Content](read: Callable[[Sample], Content], sample: Sample) -> Content | Refusal:
    try:
        return read(sample)
    except UnreadableFile as error:
        return refuse(error.path, error.reason)


def find_hand(path: Path) -> tuple[Image, Hand]:
    frame, hand = find_in_picture(path, shared_finder())
    if hand is None:
        raise UnreadableFile(path, NO_HAND.reason)
    return frame, hand


def find_one_finger(path: Path) -> tuple[Image, Finger]:
    frame = read_picture(path)
    if (finger := find_finger(frame)) is None:
        raise UnreadableFile(path, "no finger with two knuckles found")
    return frame, finger


def cut_sample(sample: Sample, shows: Shows, dorsal: bool) -> Cuts:
    """Attia's regions if `dorsal`, or else Al-Nima's. Those out of frame are left out."""
    if shows == "crops":
        return {region: _crop(read_picture(path), dorsal) for region, path in sample.files.items()}
    if shows == "fingers":
        frame, finger = find_one_finger(sample.path)
        parts = dorsal_corners(finger)
        corners = {
            Region(ONE_FINGER, part): parts[part] for part in (parts if dorsal else ["whole"])
        }
    else:
        frame, hand = find_hand(sample.path)
        corners = hand_corners(hand, dorsal)
    cuts = {}
    for region, at in corners.items():
        shape = DORSAL_SHAPES[region.part] if dorsal else INNER_SHAPE
        if in_frame(frame, at, shape).mean() >= MIN_IN_FRAME:
            cuts[region] = np.rint(cut(frame, at, shape)).astype(np.uint8)
    if not cuts:
        raise UnreadableFile(sample.path, "fingers out of frame")
    return cuts


def hand_corners(hand: Hand, dorsal: bool) -> dict[Region, Floats]:
    if not dorsal:
        return {Region(name, "inner"): corners for name, corners in inner_corners(hand).items()}
    return {
        Region(name, part): corners
        for name, finger in fingers_of(hand).items()
        for part, corners in dorsal_corners(finger, hand.chirality).items()
    }


def _crop(picture: Image, dorsal: bool) -> Image:
    """A histogram takes a crop of any size. Al-Nima's blocks need one size, lying flat."""
    grey = picture[..., 1]
    if dorsal:
        scale = min(1, MAX_CROP_SIDE / max(grey.shape))
        size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    else:
        grey = np.rot90(grey, -1) if grey.shape[0] > grey.shape[1] else grey
        size = list(INNER_SHAPE[::-1])
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
