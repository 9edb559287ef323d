from itertools import pairwise
from random import Random

import numpy as np
import pytest

from kiosk.ipc.messages import Flicker, LampTick, NightLight
from kiosk.lamp.pattern import LONGEST_FLICKER_SECONDS, TICK_SECONDS, Pattern, Switcher


def switch_times(ticks):
    ticks = [LampTick(False, 0.0, 1.0), *ticks]
    return np.array([tick.began_at for last, tick in pairwise(ticks) if tick.lit != last.lit])


def flicker(count, seed=0):
    pattern = Pattern(Random(seed))
    return [pattern.flicker(number * TICK_SECONDS) for number in range(count)]


def test_no_second_has_over_three_flashes_however_the_lamp_is_started_and_stopped():
    random, pattern, ticks, now = Random(1), Pattern(Random(2)), [], 0.0
    for _ in range(20_000):
        now += random.choice([0.001, TICK_SECONDS, TICK_SECONDS, 0.08])
        rests = random.random() < 0.3
        ticks.append(pattern.rest(now, random.random() < 0.5) if rests else pattern.flicker(now))
    times = switch_times(ticks)
    assert len(times) > 3000
    assert (times[6:] - times[:-6]).min() > 1


def test_each_tick_reports_the_chance_that_it_really_had():
    """The bound on replays rests on this: an outcome of chance p comes up p of the time."""
    ticks = flicker(60_000)
    chances = np.array([tick.chance for tick in ticks[1:]])
    switched = np.diff([tick.lit for tick in ticks])
    odds = np.where(switched, chances, 1 - chances).round(6)
    assert len(np.unique(odds)) > 4
    for chance in np.unique(odds):
        outcomes = switched[odds == chance]
        assert abs(outcomes.mean() - chance) <= 4 * np.sqrt(chance * (1 - chance) / len(outcomes))


def test_the_lamp_starts_lit_and_is_never_dark_for_a_quarter_of_a_second():
    times = switch_times(ticks := flicker(20_000))
    assert ticks[0].lit
    assert np.diff(times)[1::2].max() < 0.25


def test_in_the_dark_the_lamp_goes_out_for_one_tick_and_a_forgotten_flicker_ends_lit():
    switcher, ticks, now = Switcher(Random(0)), [], 0.0
    switcher.hear(NightLight(True), now)
    switcher.hear(Flicker(True, is_blind_unlit=True), now)
    while switcher.is_busy(now):
        ticks.append(switcher.tick(now))
        now += TICK_SECONDS
    assert np.diff(switch_times(ticks))[1::2] == pytest.approx(TICK_SECONDS)
    assert ticks[-1].lit
    assert now == pytest.approx(LONGEST_FLICKER_SECONDS, abs=1)
