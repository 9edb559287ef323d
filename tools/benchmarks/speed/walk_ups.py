"""Real people's walk-ups, made from the filmed fists, and a site that knows those people."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, groupby, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.liveness.films import walk_up_order
from benchmarks.liveness.takes import Clip, list_clips
from benchmarks.speed.cache import REAL_HANDS, cached
from benchmarks.speed.sites import CONSENT, site_of
from benchmarks.speed.worker import RATE
from kiosk_admin.demo.synthetic import draw_room, write_video
from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.enrolment.gallery import site_matcher
from kiosk_admin.site.store import open_site

LEAD_SECONDS, TAIL_SECONDS = 1.2, 1.5
# A turn in the queue, in frames: the hand is open, makes its fist, is open again, and has gone.
TURN_FRAMES = (12, 60, 6, 6)
QUEUE_SIZE = (720, 1280)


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


def _clips_by_person() -> dict[str, list[Clip]]:
    clips = [walk_up.clip for walk_up in walk_ups()]
    return {person: list(own) for person, own in groupby(clips, lambda clip: clip.person)}


def walkers_site() -> Path:
    """The site of 1,000 hands, and each person from two stills of each of their clips."""

    def enrol(folder: Path) -> None:
        applicants = []
        for person, clips in _clips_by_person().items():
            files = []
            for clip in clips:
                for number, image in enumerate(clip.read()[: clip.last_open + 1 : clip.last_open]):
                    files.append(folder.parent / f"{clip.name}-{number}.png")
                    cv2.imwrite(str(files[-1]), image)
            applicants.append(Applicant(person, files))
        with open_site(Path(shutil.copytree(site_of(1000), folder))) as site:
            enrol_files(site, applicants, Terms(CONSENT), confirm=lambda _: True)
            site_matcher(site)

    return cached("site-walkers", enrol)


def queue_of(turns: int) -> list[Clip]:
    """The people take turns, each with their next clip."""
    people = cycle([cycle(clips) for clips in _clips_by_person().values()])
    return [next(clips) for clips in islice(people, turns)]


def queue_video(turns: int) -> Path:
    """Each hand comes to the place that the last has just left."""

    def frames() -> Iterator[np.ndarray]:
        room = draw_room(QUEUE_SIZE)
        opened, closing, reopened, gone = TURN_FRAMES
        for clip in queue_of(turns):
            images = [_filling(QUEUE_SIZE, image) for image in clip.read()]
            lead, gesture, tail = walk_up_order(clip, LEAD_SECONDS, TAIL_SECONDS)
            gesture = [gesture[n * len(gesture) // closing] for n in range(closing)]
            yield from (images[n] for n in [*lead[-opened:], *gesture, *tail[:reopened]])
            yield from [room] * gone

    return cached(f"queue-{turns}.mp4", lambda path: write_video(path, frames(), RATE))


def _filling(size: tuple[int, int], image: np.ndarray) -> np.ndarray:
    (width, height), (rows, columns) = size, image.shape[:2]
    scale = min(width / columns, height / rows)
    to_frame = [[scale, 0, (width - scale * columns) / 2], [0, scale, (height - scale * rows) / 2]]
    return cv2.warpAffine(image, np.array(to_frame), size, borderMode=cv2.BORDER_REPLICATE)
