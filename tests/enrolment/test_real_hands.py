import pytest

from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.site.store import create_site

pytestmark = pytest.mark.real_hands


@pytest.mark.parametrize("name", ["palms-coep", "backs-11k"])
def test_one_run_finds_the_hands_that_come_twice_and_no_others(real_hands, tmp_path, name):
    people = sorted((real_hands / name).iterdir())
    pictures = {path.name: sorted(path.glob("right-*")) for path in people}
    pictures = {person: paths for person, paths in pictures.items() if len(paths) >= 4}
    twins = {f"twin of {person}": paths[2:4] for person, paths in list(pictures.items())[::3]}
    applicants = [Applicant(person, paths[:2]) for person, paths in (pictures | twins).items()]
    with create_site(tmp_path / "site") as site:
        outcome = enrol_files(site, applicants, Terms("a test"))
    assert len(twins) > 10
    assert {person.name for person in outcome.enrolled} == {
        person for person in pictures if f"twin of {person}" not in twins
    }


def test_a_video_of_both_sides_gives_two_hands_that_another_clip_cannot_claim(real_hands, tmp_path):
    both = Applicant("Pat", [real_hands / "videos" / "palm-then-back-bending-fingers.mp4"])
    back = Applicant("Alias", [real_hands / "videos" / "back-bending-fingers.mp4"])
    with create_site(tmp_path / "site") as site:
        hands = enrol_files(site, [both], Terms("a test")).enrolled[0].hands
        outcome = enrol_files(site, [back], Terms("a test"))
    assert {hand.label: hand.pictures for hand in hands} == {"left palm": 5, "left back": 5}
    assert "already enrolled as Pat" in outcome.refusals[0].reason
