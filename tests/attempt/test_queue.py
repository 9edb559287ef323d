"""One hand follows another with hardly a pause."""

from copy import replace
from types import SimpleNamespace

import numpy as np

from kiosk.attempt.attempt import MAX_IDENTIFIED_FRAMES
from kiosk.attempt.pipeline import FramePipeline
from kiosk.camera.frame import Frame
from kiosk.matching.matcher import NOT_RECOGNISED, RECOGNISED
from tests.support.pipeline import ADA, BEN, STRANGER, verdicts, walk_up

PAUSE = walk_up(ADA, end=0.07) * 4


def turn(seed):
    return walk_up(seed, 0.9, 3.3)


def test_each_hand_gets_its_own_verdict_whatever_the_last_one_got(outcomes):
    stranger = walk_up(STRANGER, 0.9, 1.5) * 5
    assert outcomes(turn(ADA) + PAUSE + stranger + PAUSE + turn(BEN) + turn(ADA)) == [
        ("ada", RECOGNISED),
        (None, NOT_RECOGNISED),
        ("ben", RECOGNISED),
        ("ada", RECOGNISED),
    ]


def test_an_admitted_hand_that_is_lost_for_a_moment_is_not_asked_again(outcomes):
    assert outcomes(turn(ADA) + PAUSE + turn(ADA)) == [("ada", RECOGNISED)]


def test_a_stranger_who_slips_into_an_admitted_track_gets_few_searches(finder, enrolled):
    searches = []

    def identify(template):
        searches.append(template)
        return enrolled.matcher.identify(template)

    [held] = walk_up(STRANGER, 1.0, 1.07)
    swaying = ([held] * 7 + [np.roll(held, -60, axis=1)] * 7) * 3
    counted = replace(enrolled, matcher=SimpleNamespace(identify=identify))
    shown = [(image, enrolled) for image in turn(ADA)] + [(image, counted) for image in swaying]
    pipeline, said = FramePipeline(finder), []
    for number, (image, known) in enumerate(shown):
        said += pipeline.step(Frame(image, number / 15), known)
    assert [verdict.person_id for verdict in verdicts(said)] == ["ada"]
    assert len(searches) == MAX_IDENTIFIED_FRAMES
