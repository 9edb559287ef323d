"""Real people's walk-ups, made from the filmed fists, and sites that know those people."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby, zip_longest
from pathlib import Path

import cv2
import numpy as np

from benchmarks.liveness.films import walk_up_order
from benchmarks.liveness.takes import Clip, list_clips
from benchmarks.speed.cache import REAL_HANDS, cached
from benchmarks.speed.sites import CONSENT
from benchmarks.speed.worker import RATE
from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.site.store import create_site

LEAD_SECONDS, TAIL_SECONDS = 1.2, 1.5
STILLS = 4


@dataclass(frozen=True)
class WalkUp:
    clip: Clip
    order: list[int]  # the clip's frames, at RATE
    reopens_at: float  # in seconds

    @classmethod
    def of(cls, clip: Clip) -> "WalkUp":
        lead, gesture, tail = walk_up_order(clip, LEAD_SECONDS, TAIL_SECONDS)
        step = round(clip.rate / RATE)
        return cls(clip, [*lead, *gesture, *tail][::step], len(lead + gesture) / step / RATE)

    @property
    def file_order(self) -> list[int]:
        return [self.clip.first + number for number in self.order]


@cache
def walk_ups() -> list[WalkUp]:
    return [WalkUp.of(clip) for clip in list_clips(REAL_HANDS / "fists")]


def rounds() -> list[list[WalkUp]]:
    """Each person's first walk-up, then each person's second, and so on."""
    people = [list(own) for _, own in groupby(walk_ups(), lambda each: each.clip.person)]
    return [list(filter(None, turns)) for turns in zip_longest(*people)]


def site_for(number: int) -> Path:
    """It knows the people of one round, each from stills of their open hand in that round."""

    def enrol(folder: Path) -> None:
        applicants = []
        for clip in (each.clip for each in rounds()[number]):
            images, files = clip.read(), []
            for frame in np.linspace(0, clip.last_open, STILLS).astype(int):
                files.append(folder.parent / f"{clip.name}-{frame}.png")
                cv2.imwrite(str(files[-1]), images[frame])
            applicants.append(Applicant(clip.person, files))
        with create_site(folder) as site:
            enrol_files(site, applicants, Terms(CONSENT))

    return cached(f"site-round-{number}", enrol)
