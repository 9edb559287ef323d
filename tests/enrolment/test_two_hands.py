import cv2
import pytest

from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, write_video
from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.operations.enrolment import enrol_person
from tests.support.site import SEEDS, still

NEAR, FAR = 4, 5


def scene(near=NEAR, far=FAR, far_nearness=0.55, side=1):
    frame = draw_room((1280, 720))
    if far:
        frame = draw_hand(far, Pose(x=-0.45 * side, nearness=far_nearness), frame)
    return draw_hand(near, Pose(x=0.4 * side), frame) if near else frame


def owners(site):
    identifier = Identifier(site)
    return [identifier.identify(still(seed)).person for seed in (NEAR, FAR)]


@pytest.mark.parametrize("side", [1, -1])
def test_the_nearer_of_two_hands_is_enrolled_and_identified(site, tmp_path, side):
    cv2.imwrite(str(path := tmp_path / "a.png"), scene(far=SEEDS["Ada"], side=side))
    assert Identifier(site).identify(path).person is None
    assert not enrol_person(site, "Dev", [path], Terms("signed")).refusals
    assert owners(site) == ["Dev", None]


def test_two_hands_at_much_the_same_distance_are_refused(site, tmp_path):
    frame = scene(near=SEEDS["Ada"], far_nearness=0.9)
    cv2.imwrite(str(picture := tmp_path / "a.png"), frame)
    video = write_video(tmp_path / "a.mp4", [scene(near=None)] * 4 + [frame] * 10, 5)
    refusals = enrol_person(site, "Dev", [picture, video], Terms("signed")).refusals
    assert ["two hands in view" in refusal.reason for refusal in refusals] == [True, True]
    answer = Identifier(site).identify(picture)
    assert answer.person is None and "two hands in view" in answer.reason


def test_a_bystanders_hand_that_came_first_in_a_video_is_not_enrolled(site, tmp_path):
    video = write_video(tmp_path / "a.mp4", [scene(near=None)] * 9 + [scene()] * 6, 5)
    assert not enrol_person(site, "Dev", [video], Terms("signed")).refusals
    assert owners(site) == ["Dev", None]
