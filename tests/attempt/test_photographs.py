import numpy as np
import pytest

from benchmarks.liveness.attacks import KINDS, Props
from benchmarks.liveness.films import attack, degraded, walk_up
from benchmarks.liveness.takes import Take, cut_down
from benchmarks.liveness.trial import play_film
from kiosk.attempt import reasons
from kiosk.attempt.pipeline import FramePipeline
from tests.support import pipeline
from tests.support.pipeline import ADA, STRANGER, verdicts


@pytest.fixture(scope="module")
def takes(finder):
    closings = {seed: pipeline.walk_up(seed, 1.5, 2.25) for seed in (ADA, STRANGER)}
    return [
        Take(str(seed), 15, 3, len(frames) - 1, None, len(frames) - 1, *cut_down(frames, finder))
        for seed, frames in closings.items()
    ]


@pytest.fixture
def judge(finder, enrolled):
    def judge(film):
        film = degraded(film, np.random.default_rng(0), harshness=0)
        return verdicts(play_film(FramePipeline(finder), enrolled, film, 12))

    return judge


def test_the_take_that_the_prints_are_made_from_is_admitted(judge, takes):
    assert [verdict.person_id for verdict in judge(walk_up(takes[0]))] == ["ada"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_print_is_recognised_but_cannot_make_the_gesture(judge, takes, kind):
    results = judge(attack(kind, Props(*takes, np.random.default_rng(0)), tries=1))
    assert {verdict.person_id for verdict in results} == {None}
    assert (results[0].recognised_id, results[0].reason) == ("ada", reasons.NO_GESTURE)
