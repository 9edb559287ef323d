"""What the lamp costs real walk-ups, and how often a replayed video passes its check.

    python -m benchmarks.liveness.lamp walk-ups ../shared/hands/fists
    python -m benchmarks.liveness.lamp replays ../shared/hands/fists --replays 20000

The hands are real. The lamp, the room's light and the camera are `benchmarks.camera_model`.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from copy import replace
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.camera_model import Conditions, ModelCamera
from benchmarks.liveness.films import Film, walk_up
from benchmarks.liveness.takes import Take, read_takes
from benchmarks.liveness.trial import enrol, verdicts
from kiosk.attempt.attempt import Enrolled
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Points, next_due
from kiosk.ipc.messages import Flicker, FromRecogniser, NightLight
from kiosk.lamp.evidence import Array, weigh
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import NEEDED_BITS
from kiosk.lamp.palm import change, palm_cells
from kiosk.lamp.pattern import TICK_SECONDS, Switcher
from kiosk.recogniser.lighting import Lighting
from kiosk.vision.finder import HandFinder

RATES_AND_MAINS = list(product((15, 25, 30), (50, 60)))
EMPTY_SECONDS = 3.0  # before the hand comes, in which the exposure settles on the room
WORK_SECONDS = 0.02  # from a frame's arrival until the door hears what it showed
HOLD_ON_SECONDS = 2.0  # for which a person keeps the hand up if the door has not answered


class ModelLamp:
    """The door's lamp on a film's clock."""

    def __init__(self, seed: int) -> None:
        self.history = LampHistory()
        self._switcher = Switcher(Random(seed))
        self._next_tick_at = -math.inf

    def hear(self, message: FromRecogniser, now: float) -> None:
        if isinstance(message, Flicker | NightLight):
            self.run_until(now)
            self._next_tick_at = max(self._next_tick_at, now)
            self._switcher.hear(message, now)

    def run_until(self, now: float) -> None:
        while self._next_tick_at <= now and self._switcher.is_busy(self._next_tick_at):
            self.history.record(self._switcher.tick(self._next_tick_at))
            self._next_tick_at += TICK_SECONDS


def flickering(seed: int, seconds: float, start: float = 0.0) -> LampHistory:
    lamp = ModelLamp(seed)
    lamp.hear(Flicker(True), start)
    lamp.run_until(seconds)
    return lamp.history


def scene_at(film: Film, room: np.ndarray, seconds: float) -> np.ndarray:
    """The empty room comes before the film, and its end is played to and fro after it."""
    if seconds >= film.seconds:
        seconds = film.seconds - abs((seconds - film.seconds + 0.3) % 0.6 - 0.3)
    return room if seconds < 0 else film.scene(seconds)


def show(
    film: Film,
    room: np.ndarray,
    conditions: Conditions,
    finder: HandFinder,
    enrolled: Enrolled | None,
    seed: int,
    has_lamp: bool = True,
    shining: LampHistory | None = None,
) -> list[FromRecogniser]:
    """One walk-up at a door that has just started, up to its first verdict.

    With `shining`, the film was made under that flicker, and the door's lamp does not reach it.
    """
    lamp, rate = ModelLamp(seed), conditions.frames_per_second
    wired = lamp.history if has_lamp else None
    camera = ModelCamera(conditions, shining or lamp.history, np.random.default_rng(seed))
    pipeline, lighting = FramePipeline(finder, lamp=wired), Lighting(wired)
    said: list[FromRecogniser] = []
    due_at = 0.0
    for now in np.arange(0, EMPTY_SECONDS + film.seconds + HOLD_ON_SECONDS, 1 / rate).tolist():
        if now < due_at:
            continue
        lamp.run_until(now)
        frame = camera.film(scene_at(film, room, now - EMPTY_SECONDS), now)
        messages = [*pipeline.step(frame, enrolled), *lighting.step(camera, frame, pipeline)]
        for message in messages:
            lamp.hear(message, max(now, frame.captured_at) + WORK_SECONDS)
        said += messages
        if verdicts(messages):
            return said
        due_at = next_due(now, pipeline.gap_seconds)
    return said + pipeline.end_attempt(now)


def some_camera(rate: float, mains: float, rng: np.random.Generator) -> Conditions:
    return Conditions(
        rate,
        mains,
        shutter_seconds=rng.uniform(0.002, 0.01),
        readout_seconds=rng.uniform(0.015, 0.03),
        delay_seconds=rng.uniform(0, 0.08),
    )


def admitted_at(said: list[FromRecogniser], person: str) -> float:
    first = next(iter(verdicts(said)), None)
    return first.captured_at - EMPTY_SECONDS if first and first.person_id == person else math.nan


def enrol_each(takes: list[Take], finder: HandFinder, folder: Path) -> Iterator[Enrolled | None]:
    """For each take, a gallery of its own open frames and of one other person's."""
    for take in takes:
        other = next(each for each in takes if each.person != take.person)
        stills = {
            each.person: [each.images[n] for n in np.linspace(0, each.last_open, 4).astype(int)]
            for each in (take, other)
        }
        (place := folder / take.name).mkdir()
        yield enrol(place, finder, stills)


def measure_walk_ups(
    takes: list[Take], finder: HandFinder, seed: int, room: float = 1.0, lamp: float = 0.5
) -> None:
    """Each walk-up is filmed twice by one camera: at a door with no lamp, and at one with it."""
    rng = np.random.default_rng(seed)
    times = np.zeros((len(RATES_AND_MAINS), len(takes), 2))
    with tempfile.TemporaryDirectory() as folder:
        for number, enrolled in enumerate(enrol_each(takes, finder, Path(folder))):
            take = takes[number]
            for row, (rate, mains) in enumerate(RATES_AND_MAINS):
                conditions = replace(some_camera(rate, mains, rng), room=room, lamp=lamp)
                film, chance = walk_up(take), int(rng.integers(2**31))
                for column, has_lamp in enumerate((False, True)):
                    said = show(film, take.room, conditions, finder, enrolled, chance, has_lamp)
                    times[row, number, column] = admitted_at(said, take.person)
                    if math.isnan(times[row, number, column]):
                        why = [(each.reason, each.detail) for each in verdicts(said)]
                        print(take.name, rate, mains, f"{has_lamp=}", *why, flush=True)
    for name, rows in [*zip(RATES_AND_MAINS, times, strict=True), ("all", times.reshape(-1, 2))]:
        without, with_lamp = np.isfinite(rows).sum(axis=0)
        added = rows[:, 1] - rows[:, 0]
        print(
            f"{name}: of {len(rows)}, {without} admitted with no lamp, "
            f"in {np.nanmedian(rows[:, 0]):.2f} s, and {with_lamp} with it, which adds "
            f"{np.nanmean(added):.2f} s (median {np.nanmedian(added):.2f}, "
            f"90th percentile {np.nanpercentile(added, 90):.2f})"
        )


def brightness_trace(
    scenes: list[tuple[np.ndarray, Points]], conditions: Conditions, lamp: LampHistory, seed: int
) -> tuple[Array, Array]:
    """The times and levels that the meter would take from these scenes, one to a frame."""
    camera = ModelCamera(conditions, lamp, np.random.default_rng(seed))
    times, cells = [], []
    for number, (scene, outline) in enumerate(scenes):
        frame = camera.film(scene, number / conditions.frames_per_second)
        camera.expose_for(frame, outline, hold=True)
        times.append(frame.captured_at)
        cells.append(palm_cells(frame.image, outline))
    return np.array(times), np.cumsum([0.0, *map(change, cells, cells[1:])])


def ever_passes(lamp: LampHistory, times: Array, levels: Array) -> bool:
    """At any moment, which is more than the door allows: it asks only after the gesture."""
    return bool(weigh(lamp.since(-0.2), times, levels).bits.max() >= NEEDED_BITS)


def measure_replays(takes: list[Take], replays: int, seed: int) -> None:
    """A replay begins as the door's flicker does, give or take a tick, which is its best chance."""
    rng, seconds = np.random.default_rng(seed), 2.5
    for name, strength in (("under an earlier flicker", 0.5), ("with no lamp", 0.0)):
        passed = tried = 0
        for number, (take, (rate, mains)) in enumerate(product(takes, RATES_AND_MAINS)):
            shown = np.arange(0, seconds, 1 / rate) * take.rate
            places = np.abs((shown + take.fist) % (2 * take.fist) - take.fist).astype(int)
            scenes = [(take.images[n][::2, ::2], take.hands[n].outline / 2) for n in places]
            conditions = replace(some_camera(rate, mains, rng), lamp=strength)
            earlier = flickering(int(rng.integers(2**62)), seconds)
            trace = brightness_trace(scenes, conditions, earlier, number)
            for _ in range(math.ceil(replays / len(takes) / len(RATES_AND_MAINS))):
                start = rng.uniform(-TICK_SECONDS, TICK_SECONDS)
                passed += ever_passes(flickering(int(rng.integers(2**62)), seconds, start), *trace)
                tried += 1
        print(f"filmed {name}: {passed} of {tried} replays pass", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["walk-ups", "replays"])
    parser.add_argument("takes", type=Path)
    parser.add_argument("--replays", type=int, default=20_000)
    parser.add_argument("--room", type=float, default=1.0, help="its light, where 1 is usual")
    parser.add_argument("--lamp", type=float, default=0.5, help="its light, in the same unit")
    parser.add_argument("--seed", type=int, default=0)
    args, finder = parser.parse_args(), HandFinder()
    takes = read_takes(args.takes, finder)
    if args.what == "replays":
        measure_replays(takes, args.replays, args.seed)
    else:
        measure_walk_ups(takes, finder, args.seed, args.room, args.lamp)


if __name__ == "__main__":
    main()
