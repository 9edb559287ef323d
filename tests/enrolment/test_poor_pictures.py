import cv2
import numpy as np
import pytest

from kiosk_admin.enrolment.enrol import Terms, enrol_shots
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.enrolment.shots import take_shot
from tests.support.site import still


def small(frame):
    return cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def noisy_blur(frame):
    noise = np.random.default_rng(0).normal(0, 14, (*frame.shape[:2], 1))
    return np.uint8(np.clip(cv2.GaussianBlur(frame, (0, 0), 5) + noise, 0, 255))


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [(np.copy, []), (small, ["bring the hand closer"]), (noisy_blur, ["put more light"])],
)
def test_enrolment_says_what_to_change_about_poor_pictures(site, spoil, advice):
    frame = spoil(cv2.imread(str(still(4, 0))))
    shot = take_shot("hand.jpg", frame, shared_finder().find(frame))
    [person] = enrol_shots(site, {"Dev": [shot]}, Terms("a form")).enrolled
    for words, warning in zip(advice, person.warnings, strict=True):
        assert words in warning
