import pytest

from benchmarks.liveness.attacks import FRAMES_PER_SECOND, KINDS, attack_frames, drawn_closing
from kiosk.attempt import reasons
from kiosk_admin.demo.synthetic import draw_still
from tests.support.pipeline import ADA


@pytest.fixture(scope="module")
def props(finder):
    picture = draw_still(ADA, 0)
    return (picture, finder.find(picture)), drawn_closing(left=False)


@pytest.mark.parametrize("kind", KINDS)
def test_an_enrolled_picture_is_recognised_but_cannot_make_the_gesture(outcomes, props, kind):
    seeds = range(3 if kind in ("curved", "folded", "swapped") else 1)
    attacks = (attack_frames(kind, *props, seed) for seed in seeds)
    results = [result for frames in attacks for result in outcomes(frames, FRAMES_PER_SECOND)]
    assert {person for person, _ in results} == {None}
    assert (None, reasons.NO_GESTURE) in results
