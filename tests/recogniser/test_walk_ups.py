"""Videos played to the real daemon."""

import pytest

from kiosk.attempt import reasons
from kiosk_admin.demo.synthetic import write_video
from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import applicants_in
from kiosk_admin.site.store import open_site
from tests.support import pipeline
from tests.support.door import write_config
from tests.support.programs import admin, json_lines, kiosk
from tests.support.site import SEEDS, STRANGER, enrolled_site, install_site, walk_up

PALM_THEN_BACK = "palm-then-back-bending-fingers.mp4"
BACK = "back-bending-fingers.mp4"
OPENED = [("granted", "Ada"), ("unlocked", "Ada"), ("locked", None)]
REFUSED = [("denied", None)]


def run_door(folder, site, video, **tables):
    config = write_config(folder, video, door={"unlock_seconds": 0.2}, **tables)
    install_site(site, folder / "state")
    kiosk(config, "run")
    return json_lines(kiosk(config, "events", "--json"))


def story(events):
    kinds = ("granted", "denied", "unlocked", "locked")
    return [(event["kind"], event["person"]) for event in events if event["kind"] in kinds]


def site_of(folder, *words):
    admin(folder, "init")
    admin(folder, "enroll", "--consent", "a test", *words)
    return folder


@pytest.mark.slow
@pytest.mark.real_time
def test_the_stranger_behind_an_enrolled_person_is_refused(tmp_path):
    events = run_door(tmp_path, enrolled_site(tmp_path / "site"), walk_up(SEEDS["Ada"], STRANGER))
    assert story(events) == OPENED + REFUSED


@pytest.mark.slow
@pytest.mark.real_time
def test_with_a_lamp_a_live_hand_is_admitted_and_a_replay_of_it_is_not(tmp_path):
    site, lamp = enrolled_site(tmp_path / "site"), {"lamp_pin": 18}
    # Played slowly, so that a loaded machine still sees enough of the flashes.
    frames = pipeline.walk_up(SEEDS["Ada"], rate=30)
    video = write_video(tmp_path / "slow.mp4", frames, rate=20)
    shining = {"simulated_reflection": 0.2}
    assert story(run_door(tmp_path / "a", site, video, board=lamp, recognition=shining)) == OPENED
    events = run_door(tmp_path / "b", site, video, board=lamp)
    assert story(events) == [("denied", "Ada")]
    said = {(event["kind"], event["reason"]) for event in events}
    assert {("denied", reasons.NO_REFLECTION), ("fault", "lamp")} <= said


@pytest.mark.real_hands
@pytest.mark.parametrize(
    ("enrolled", "played", "expected"),
    [
        (PALM_THEN_BACK, BACK, OPENED),
        # It counts fingers down, and makes its only fist from an OK sign, which nobody matches.
        (PALM_THEN_BACK, PALM_THEN_BACK, [("denied", "Ada")]),
        (PALM_THEN_BACK, "back-dim-shadows.mp4", REFUSED),
        (BACK, BACK, OPENED),
    ],
)
@pytest.mark.real_time
def test_a_filmed_hand_opens_only_its_own_door(tmp_path, real_hands, enrolled, played, expected):
    site = site_of(tmp_path / "site", "Ada", real_hands / "videos" / enrolled)
    assert story(run_door(tmp_path, site, real_hands / "videos" / played)) == expected


@pytest.mark.real_hands
def test_filmed_strangers_do_not_open_a_site_of_a_hundred_backs(tmp_path, real_hands):
    admin(site := tmp_path / "site", "init")
    with open_site(site) as opened:
        applicants, _ = applicants_in(real_hands / "backs-11k")
        assert len(enrol_files(opened, applicants, Terms("a test")).enrolled) > 100
    for name in (BACK, "back-dim-shadows.mp4"):
        assert story(run_door(tmp_path / name, site, real_hands / "videos" / name)) == REFUSED
