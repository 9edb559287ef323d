"""Real walk-ups and attacks, filmed by one simulated camera so that it cannot give either away."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from benchmarks.liveness.attacks import KINDS, Props, shaded
from benchmarks.liveness.sheet import Hold
from benchmarks.liveness.takes import SIDE, Marks, Take, darkened

LEAD_SECONDS = 0.7
TAIL_SECONDS = 0.8
RATES = (30, 15, 10)
DARK_SHARE = 0.15
FLASH_SECONDS = (0.17, 0.4)
GRAIN = np.random.default_rng(0).standard_normal((2 * SIDE, SIDE, 1), np.float32).repeat(3, axis=2)

type Scene = Callable[[float], np.ndarray]  # from seconds to a picture


@dataclass(frozen=True)
class Film:
    """Frames are drawn only when asked for, as the door skips many."""

    scene: Scene
    seconds: float


def degraded(film: Film, rng: np.random.Generator, harshness: float) -> Film:
    """Noise, soft focus and a drifting shadow, from 0 to 1. One film in four has the lamp too."""
    noise, softness, shadow = harshness * rng.uniform((1, 0, 0), (5, 1.4, 0.45))
    grain = ((0.7 + noise) * GRAIN).round().astype(np.int8)
    shade = cv2.resize(rng.uniform(1 - shadow, 1, (5, 8)).astype(np.float32), (2 * SIDE, SIDE))
    switches = rng.uniform(*FLASH_SECONDS, 100).cumsum()
    lamp = rng.uniform(0.1, 0.5) * (rng.random() < 0.25)

    def scene(seconds: float) -> np.ndarray:
        picture = film.scene(seconds)
        if shadow or lamp:
            left = round(SIDE / 2 * (1 + np.sin(0.6 * seconds)))
            light = (1 + lamp * (np.searchsorted(switches, seconds) % 2)) / (1 + lamp / 2)
            picture = shaded(picture, shade[:, left : left + SIDE] * np.float32(light))
        if softness:
            picture = cv2.GaussianBlur(picture, (0, 0), softness)
        top = rng.integers(SIDE)
        return cv2.add(picture, grain[top : top + SIDE], dtype=cv2.CV_8U)

    return Film(scene, film.seconds)


def to_and_fro(first: int, last: int, seconds: float, rate: float) -> list[int]:
    cycle = [*range(first, last + 1), *range(last - 1, first, -1)]
    return [cycle[n % len(cycle)] for n in range(round(seconds * rate))]


def walk_up_order(
    marks: Marks, lead_seconds: float, tail_seconds: float
) -> tuple[list[int], list[int], list[int]]:
    """The frames in which the hand is held open, makes its fist, and is open again.

    A clip that ends on the fist opens by its closing played backwards.
    """
    rate, last_open, fist = marks.rate, marks.last_open, marks.fist
    lead = [*to_and_fro(0, last_open, lead_seconds, rate)[::-1], *range(1, last_open + 1)]
    if marks.reopened is None:
        gesture = [*range(last_open + 1, fist), *range(fist, last_open, -1)]
        tail = [*range(last_open, 0, -1), *to_and_fro(0, last_open, tail_seconds, rate)]
    else:
        gesture = [*range(last_open + 1, marks.reopened)]
        tail = to_and_fro(marks.reopened, marks.last, tail_seconds, rate)
    return lead, gesture, tail


def walk_up(take: Take, speed: float = 1.0) -> Film:
    frames = list(chain(*walk_up_order(take, 0.5 * speed, TAIL_SECONDS * speed)))
    rate = take.rate * speed
    return Film(
        lambda seconds: take.images[frames[int(seconds * rate + 1e-3)]], (len(frames) - 1) / rate
    )


def attack(kind: str, props: Props, tries: int) -> Film:
    """The trick is done `tries` times, at a new pace each time. Half of the attackers are shaky."""
    rng, trick = props.rng, KINDS[kind](props)
    # Closing, closed, opening and open again.
    spells = rng.uniform((0.3, 0.15, 0.3, 0.5), (0.8, 0.35, 0.5, 0.6), (tries, 4))
    times = LEAD_SECONDS + np.cumsum([0, *spells.flat])
    levels = [0, *[1, 1, 0, 0] * tries]
    shaky = rng.random() < 0.5
    drifts = shaky * rng.normal(0, (0.08, 0.08, 8, 8, 6), (tries, 5))
    smear, phases = shaky * rng.uniform(0, 4), rng.uniform(0, 2 * np.pi, 5)

    def scene(seconds: float) -> np.ndarray:
        progress = float(1 - np.cos(np.pi * np.interp(seconds, times, levels))) / 2
        sway = np.sin(seconds * np.array([1.7, 2.3, 1.5, 1.2, 1.1]) + phases)
        drift = drifts[np.searchsorted(times[4:-1:4], seconds)] * progress
        x, y, *lean = sway * (0.03, 0.03, 4, 4, 3) + drift
        picture = trick(Hold(x, y, tuple(lean)), progress)
        return cv2.blur(picture, (1 + round(smear * np.sin(np.pi * progress)), 1))

    return Film(scene, float(times[-1]))


# How real walk-ups are made harder: whether the skin is darkened, the speed, and the harshness.
CONDITIONS = {
    "as filmed": (False, 1.0, None),
    "noise, blur and shadow": (False, 1.0, 1.0),
    "skin darkened": (True, 1.0, 0.2),
    "sped up 1.7 times": (False, 1.7, 0.2),
}


class Studio:
    """Seeded films of a set of takes. Each comes with the take that its owner is enrolled from."""

    def __init__(self, takes: list[Take]) -> None:
        self.takes = takes
        self._darkened = [darkened(take) for take in takes]

    def walk_up(self, number: int, condition: str, rng: np.random.Generator) -> tuple[Take, Film]:
        is_dark, speed, harshness = CONDITIONS[condition]
        take = (self._darkened if is_dark else self.takes)[number]
        film = walk_up(take, speed)
        return take, film if harshness is None else degraded(film, rng, harshness)

    def attack(self, kind: str, tries: int, rng: np.random.Generator) -> tuple[Take, Film]:
        takes = self._darkened if rng.random() < DARK_SHARE else self.takes
        owner = takes[rng.integers(len(takes))]
        others = [take for take in takes if take.person != owner.person]
        props = Props(owner, others[rng.integers(len(others))], rng)
        return owner, degraded(attack(kind, props, tries), rng, rng.choice([0, 0.4, 1]))
