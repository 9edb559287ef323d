import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from itertools import chain

import cv2
import pytest

from kiosk.errors import KioskError
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, walk_up_frames, write_video
from kiosk_admin.enrolment.enrol import MAX_HANDS_PER_PERSON, Terms, enrol_files, enrol_shots
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.enrolment.reading import read_files
from kiosk_admin.site.hands import hands_of
from kiosk_admin.site.people import add_person, find_person, update_person
from kiosk_admin.site.removal import erase_person, revoke_person, withdraw_consent
from kiosk_admin.site.store import create_site, open_site
from tests.support.site import SEEDS, STRANGER, still, walk_up

SIGNED = Terms("signed")
ANOTHER_HAND = Terms("signed", add_hand=True)
NAMESAKE = Terms("signed", different_person=True)
FOLDER = Terms("signed", from_folder=True)


def enrol(site, terms=SIGNED, **files):
    """Return the reason for each refused file."""
    outcome = enrol_files(site, [Applicant(*item) for item in files.items()], terms)
    return {refusal.source: refusal.reason for refusal in outcome.refusals}


def admitted(site, *seeds):
    identifier = Identifier(site)
    return [identifier.identify(still(seed)).person for seed in seeds]


def pictures_per_hand(site, name):
    return [hand.pictures for hand in hands_of(site, find_person(site, name).id)]


def save(path, frame):
    cv2.imwrite(str(path), frame)
    return path


def test_one_picture_of_one_person_admits_them_and_nobody_else(tmp_path):
    with create_site(tmp_path / "site") as site:
        assert admitted(site, 1) == [None]
        assert enrol(site, Ada=[still(1, 0)]) == {}
        assert admitted(site, 1, 2, STRANGER) == ["Ada", None, None]
        assert find_person(site, "Ada").consent == "signed"


def test_a_mix_of_hands_is_sorted_and_each_keeps_at_most_five_pictures(site):
    files = [still(5, 0), *(still(4, take) for take in range(7)), still(5, 1)]
    assert enrol(site, Dev=files) == {}
    assert pictures_per_hand(site, "Dev") == [5, 2]
    assert admitted(site, 4, 5) == ["Dev", "Dev"]


def test_new_pictures_of_a_known_hand_push_out_its_oldest(site):
    first, second = site.column("SELECT id FROM pictures WHERE hand_id = 1")
    enrol(site, Ada=[still(1, take) for take in range(2, 6)])
    assert pictures_per_hand(site, "Ada") == [5]
    assert site.column("SELECT id FROM pictures WHERE id IN (?, ?)", first, second) == [second]


def test_the_same_files_again_add_nothing(site):
    before = site.column("SELECT id FROM pictures")
    assert enrol(site, ADA=[still(1, 0), still(1, 1), still(1, 1)]) == {}
    assert site.column("SELECT id FROM pictures") == before


def test_a_hand_is_added_replaced_alone_or_replaced_with_all_others(site):
    enrol(site, ANOTHER_HAND, Ada=[still(4, 0)])
    assert admitted(site, 1, 4) == ["Ada", "Ada"]
    first = find_person(site, "Ada").hand_ids[0]
    enrol(site, Terms("signed", replace_hands=[first]), Ada=[still(5, 0)])
    assert admitted(site, 1, 4, 5) == [None, "Ada", "Ada"]
    enrol(site, Terms("signed", replace_all=True), Ada=[still(4, 1)])
    assert admitted(site, 4, 5) == ["Ada", None]


def test_a_replacement_that_is_refused_keeps_the_old_hands(site):
    assert enrol(site, Terms("signed", replace_all=True), Ada=[still(2, 3)])
    assert admitted(site, 1, 2) == ["Ada", "Ben"]


def test_another_persons_hand_cannot_be_named_for_replacement(site):
    bens = find_person(site, "Ben").hand_ids
    with pytest.raises(KioskError, match=f"Ada has no hand {bens[0]}"):
        enrol(site, Terms("signed", replace_hands=bens), Ada=[still(4, 0)])


def test_a_hand_of_another_name_is_refused_even_in_a_mirror(site, tmp_path):
    mirrored = save(tmp_path / "a.jpg", draw_hand(SEEDS["Ben"], Pose(left=True)))
    refusals = enrol(site, Dev=[mirrored, still(4, 0)], Eve=[still(SEEDS["Ada"])])
    assert {source: reason.split(";")[0] for source, reason in refusals.items()} == {
        str(mirrored): "this hand is already enrolled as Ben",
        str(still(1)): "this hand is already enrolled as Ada",
    }
    assert admitted(site, 1, 2, 4) == ["Ada", "Ben", "Dev"]
    assert find_person(site, "Eve") is None


def test_a_new_hand_under_two_names_goes_to_neither(site):
    crowd = {f"P{seed}": [still(seed, 0)] for seed in range(4, 16)}
    refusals = enrol(site, **crowd, Ann=[still(16, 0), still(5, 1)])
    assert refusals.keys() == {str(still(5, 0)), str(still(5, 1))}
    assert f"also given for P5, in {still(5, 0)}" in refusals[str(still(5, 1))]
    assert admitted(site, 5, 15, 16) == [None, "P15", "Ann"]


def test_a_hand_that_matches_none_of_a_known_persons_needs_a_yes(site):
    before = find_person(site, "Ada")
    refusals = enrol(site, Terms("a namesake's form"), ada=[still(4, 0)])
    assert "--add-hand" in refusals[str(still(4, 0))]
    assert find_person(site, "Ada") == before
    assert list(enrol(site, Ada=[still(1, 3), still(4, 0)])) == [str(still(4, 0))]
    assert admitted(site, 4) == [None]
    enrol_files(site, [Applicant("Ada", [still(4, 0)])], SIGNED, confirm=lambda question: True)
    assert admitted(site, 4) == ["Ada"]


def test_the_first_hand_of_someone_who_was_added_needs_no_yes(site):
    add_person(site, "Dev")
    assert enrol(site, Dev=[still(4, 0)]) == {}


def test_a_folder_makes_no_second_person_of_another_spelling(site):
    add_person(site, "Tom Kowalski")
    folder = {"Kowalski, Tom": [still(4, 0)], "Zoë": [still(5, 0)], "Zoe": [still(6, 0)]}
    refusals = enrol(site, FOLDER, **folder)
    assert "another spelling of 'Tom Kowalski'" in refusals[str(still(4, 0))]
    assert admitted(site, 4, 5, 6) == [None, "Zoë", None]


@pytest.mark.parametrize(("name", "erased"), [("Ada", False), ("Adá", False), ("Ada", True)])
def test_a_folder_passes_over_someone_revoked_whose_hand_was_replaced(site, name, erased):
    enrol(site, Terms("signed", replace_all=True), Ada=[still(4, 0)])
    ada = find_person(site, "Ada")
    revoke_person(site, ada)
    if erased:
        erase_person(site, ada.id)
    assert "was revoked" in enrol(site, FOLDER, **{name: [still(1, 0)]})[str(still(1, 0))]
    enrol(site, FOLDER, **{name: [still(1, 0)]}, Ann=[still(1, 1)])
    assert admitted(site, 1) == [None]


def test_two_enrolments_at_once_cannot_give_one_hand_two_names(site):
    def enrol_as(name, shots):
        with open_site(site.folder) as own:
            return len(enrol_shots(own, {name: shots}, SIGNED).enrolled)

    shots = list(read_files([still(4, 0), still(4, 1)]))
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(enrol_as, ["Dev", "Eve"], shots)) == [0, 1]


@pytest.mark.parametrize("name", ["Ada", "Alias"])
def test_a_revoked_hand_returns_under_no_name_until_it_is_erased(site, name):
    ada = find_person(site, "Ada")
    revoke_person(site, ada)
    assert "Ada, who is revoked" in enrol(site, **{name: [still(1, 3)]})[str(still(1, 3))]
    erase_person(site, ada.id)
    assert enrol(site, NAMESAKE, **{name: [still(1, 3)]}) == {}


def test_a_new_person_with_an_old_name_inherits_nothing(site):
    old = find_person(site, "Ada")
    update_person(site, old.id, unlock_seconds=30)
    revoke_person(site, old)
    enrol(site, NAMESAKE, Ada=[still(4, 0)])
    new = find_person(site, "Ada")
    assert (new.id != old.id, new.unlock_seconds) == (True, None)
    assert admitted(site, 1, 4) == [None, "Ada"]


def test_adding_a_hand_keeps_the_end_of_consent_and_ended_consent_needs_a_new_one(site):
    later = site.today() + timedelta(days=9)
    update_person(site, find_person(site, "Ada").id, consent_until=date(2001, 1, 1))
    assert "--consent-until" in enrol(site, Ada=[still(4, 0)])[str(still(4, 0))]
    assert enrol(site, Terms("renewed", later, add_hand=True), Ada=[still(4, 0)]) == {}
    assert enrol(site, ANOTHER_HAND, Ada=[still(5, 0)]) == {}
    assert find_person(site, "Ada").consent_until == later


def test_a_folder_of_many_peoples_hands_does_not_all_go_under_one_name(site):
    refusals = enrol(site, Dev=[still(seed, 0) for seed in range(4, 5 + MAX_HANDS_PER_PERSON)])
    assert len(refusals) == 1
    assert len(pictures_per_hand(site, "Dev")) == MAX_HANDS_PER_PERSON


@pytest.mark.parametrize(
    ("pose", "reason"),
    [
        (Pose(y=2), "no hand found; show the whole hand"),
        (Pose(bend=1), "open the hand"),
        (Pose(y=-0.42), "fingers out of frame"),
        (Pose(light=0.05), "too dark"),
    ],
)
def test_a_poor_picture_is_refused_with_advice_and_the_rest_are_kept(site, tmp_path, pose, reason):
    poor = save(tmp_path / "a.png", draw_hand(4, pose))
    assert reason in enrol(site, Dev=[poor, still(4, 0)])[str(poor)]
    assert pictures_per_hand(site, "Dev") == [1]


def test_a_video_gives_each_hand_that_it_shows(site, tmp_path):
    right = walk_up_frames(4, rate=8)
    left = (cv2.flip(frame, 1) for frame in walk_up_frames(5, rate=8))
    assert enrol(site, Dev=[write_video(tmp_path / "Zoë.MP4", chain(right, left), 8)]) == {}
    hands = hands_of(site, find_person(site, "Dev").id)
    assert {hand.label: hand.pictures for hand in hands} == {"right palm": 5, "left palm": 5}
    assert admitted(site, 4, 5) == ["Dev", "Dev"]


def test_a_video_that_is_handless_too_long_or_cut_off_is_refused(site, tmp_path):
    room = draw_room((160, 120))
    cut_avi = write_video(tmp_path / "cut.avi", walk_up_frames(4, size=(160, 120)))
    os.truncate(cut_avi, cut_avi.stat().st_size // 2)
    (tmp_path / "cut.mp4").write_bytes(walk_up(1).read_bytes()[:50_000])
    handless = write_video(tmp_path / "room.mp4", [room] * 5)
    long = write_video(tmp_path / "long.mp4", [room] * 302, rate=1)
    reasons = enrol(site, Dev=[cut_avi, tmp_path / "cut.mp4", handless, long]).values()
    assert [reason.split(";")[0] for reason in reasons] == [
        "the file is cut off or damaged",
        "the file is cut off or damaged",
        "no hand found",
        "longer than 300 seconds",
    ]
    assert find_person(site, "Dev") is None


def test_an_owner_is_not_refused_because_an_earlier_folder_holds_their_hand(site):
    applicants = [Applicant("Aaron", [still(2, 5)]), Applicant("Ben", [still(2, 6)])]
    outcome = enrol_files(site, applicants, Terms("form"))
    assert [refusal.source for refusal in outcome.refusals] == [str(still(2, 5))]
    assert [(person.name, person.added) for person in outcome.enrolled] == [("Ben", 1)]


@pytest.mark.parametrize("forget", [erase_person, withdraw_consent])
def test_an_old_folder_run_again_brings_back_no_erased_hand(site, forget):
    folder = {name: [still(seed, 0)] for name, seed in SEEDS.items()}
    forget(site, find_person(site, "Ben").id)
    for _ in range(2):
        refused = enrol(site, FOLDER, **folder)
        assert list(refused) == [str(still(2, 0))]
        assert "may be someone who was erased" in refused[str(still(2, 0))]
    assert admitted(site, 1, 2, 3) == ["Ada", None, "Cleo"]
    assert enrol(site, Ben=folder["Ben"]) == {}
    assert admitted(site, 2) == ["Ben"]


def test_a_folder_from_after_the_last_erasure_may_grow_and_be_run_again(site):
    erase_person(site, find_person(site, "Ben").id)
    folder = {"Dev": [still(4, 0)]}
    assert enrol(site, FOLDER, **folder) == {}
    assert enrol(site, FOLDER, Dev=folder["Dev"], Eve=[still(5, 0)]) == {}
    assert admitted(site, 4, 5) == ["Dev", "Eve"]
