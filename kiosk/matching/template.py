"""All that matching needs of one view of a hand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.matching.codes import CODES_BYTES, Codes, encode
from kiosk.matching.pattern import Pattern
from kiosk.matching.rank import FEATURE_LENGTH, REGIONS, rank_features
from kiosk.vision.hand import Hand, Image
from kiosk.vision.quality import Problem, quality_of
from kiosk.vision.regions import cut_regions

# Raise it when a template's meaning changes. A site then derives new ones from its crops.
FEATURE_VERSION = 8


@dataclass(frozen=True)
class Template:
    features: NDArray[np.float16]  # for ranking
    codes: Codes  # for confirming; all that a gallery keeps
    pattern: Pattern  # for confirming, when this is the shown hand

    def to_bytes(self) -> bytes:
        return self.features.tobytes() + self.codes.tobytes() + self.pattern.tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Template":
        features = np.frombuffer(content, np.float16, REGIONS * FEATURE_LENGTH)
        codes = np.frombuffer(content, np.uint8, CODES_BYTES, features.nbytes)
        pattern = np.frombuffer(content, np.int8, offset=features.nbytes + codes.nbytes)
        return cls(features.reshape(REGIONS, -1), codes, pattern)


@dataclass(frozen=True)
class Reading:
    """A template, or the problem that prevents one."""

    template: Template | None
    problem: Problem | None
    brightness: float
    sharpness: float
    clarity: float


def read_hand(frame: Image, hand: Hand) -> Reading:
    regions = cut_regions(frame, hand)
    quality, template = quality_of(hand, regions), None
    if quality.problem is None:
        template = Template(rank_features(regions).astype(np.float16), *encode(regions))
    return Reading(
        template, quality.problem, quality.brightness, quality.sharpness, quality.clarity
    )
