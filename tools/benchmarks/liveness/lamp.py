"""How often does the lamp's check pass a live hand, and a recording made under an earlier flicker?

    python -m benchmarks.liveness.lamp --trials 20000

The hand's brightness is simulated: drift, noise, a jump at the bend, and a camera that lags.
"""

import argparse

import numpy as np

from kiosk.attempt.flicker import Lamp, ReflectionMeter
from kiosk.door.signals import LAMP_LEVEL_SECONDS
from kiosk.ipc.messages import LampSwitched

GESTURE_SECONDS = 1.5
LONGEST_SECONDS = 6.0
EXPOSURE_SECONDS = 0.016
NOISE = 0.006


def random_lamp(rng: np.random.Generator) -> Lamp:
    lamp = Lamp()
    for number, switched_at in enumerate(rng.uniform(*LAMP_LEVEL_SECONDS, 48).cumsum()):
        lamp.record(LampSwitched(number % 2 == 0, switched_at - LAMP_LEVEL_SECONDS[0]))
    return lamp


def show_hand(
    rng: np.random.Generator, rate: float, rise: float, replay: bool
) -> tuple[bool, float]:
    """Whether the reflection was seen, and how many seconds that took."""
    lamp = random_lamp(rng)
    shining = random_lamp(rng) if replay else lamp
    times = np.arange(0, LONGEST_SECONDS, 1 / rate)
    exposed = times[:, None] - rng.uniform(0, 0.07) - np.linspace(0, EXPOSURE_SECONDS, 4)
    levels = 120 * (1 + rise * shining.lit_at(exposed).mean(axis=1))
    levels *= np.exp(rng.normal(0, NOISE, len(times)) + 0.05 * np.sin(2 * times))
    levels[(times > 0.7) & (times < 1.2)] *= 0.85
    meter = ReflectionMeter(lamp)
    for now, level in zip(times, levels, strict=True):
        meter.add(now, np.log(level))
        if now >= GESTURE_SECONDS and meter.has_seen_enough:
            return meter.measure().is_seen, now
    return False, LONGEST_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000)
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    for rate in (10, 30):
        for rise in (0.05, 0.1, 0.2):
            live = np.array([show_hand(rng, rate, rise, replay=False) for _ in range(trials // 20)])
            seen, seconds = live.mean(axis=0)
            print(f"{rate} frames/s, lamp adds {rise:.0%}: {seen:.1%} pass, in {seconds:.1f} s")
        passed = sum(show_hand(rng, rate, 0.2, replay=True)[0] for _ in range(trials))
        print(f"{rate} frames/s, replayed: {passed} of {trials} pass")


if __name__ == "__main__":
    main()
