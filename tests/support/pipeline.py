"""Play frames to the recogniser's per-frame step, with no process and no waiting."""

from functools import cache

from benchmarks.liveness.films import Film
from benchmarks.liveness.trial import enrol, play_film, verdicts
from kiosk_admin.demo.synthetic import walk_up_frames

__all__ = ["ADA", "BEN", "STRANGER", "enrol", "play", "verdicts", "walk_up"]

ADA, BEN, STRANGER = 1, 2, 99


@cache
def _walk_up(seed, bends, rate):
    return tuple(walk_up_frames(seed, bends=bends, rate=rate))


def walk_up(seed, start=0.0, end=5.0, bends=True, rate=15):
    """The hand is open from 0.7 s, bends from 1.7 s to 3.0 s, and leaves at 3.9 s."""
    return list(_walk_up(seed, bends, rate)[round(start * rate) : round(end * rate)])


def play(pipeline, enrolled, images, rate):
    images = list(images)
    film = Film(lambda seconds: images[round(seconds * rate)], len(images) / rate)
    return play_film(pipeline, enrolled, film, rate)
