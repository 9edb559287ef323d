import sys
from datetime import date
from pathlib import Path
from subprocess import run

import numpy as np
import pytest

from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import Template, read_hand
from kiosk.vision.crops import Crop, crop_hand, open_crop
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_still
from kiosk_admin.enrolment.gallery import write_site_gallery
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.site.people import find_person, update_person
from kiosk_admin.site.removal import erase_person, revoke_person
from tests.support.site import SEEDS, enrol, still


def people_in_gallery(site, folder):
    folder.mkdir()
    write_site_gallery(site, folder)
    frames = map(draw_still, SEEDS.values())
    templates = [read_hand(frame, HandFinder().find(frame)).template for frame in frames]
    ids = [Matcher(folder).identify(template).person_id for template in templates]
    return [site.value("SELECT name FROM people WHERE id = ?", person_id) for person_id in ids]


def test_doors_get_no_hand_that_is_revoked_or_past_its_consent(site, tmp_path):
    revoke_person(site, find_person(site, "Ada"))
    update_person(site, find_person(site, "Ben").id, consent_until=date(2001, 1, 1))
    assert people_in_gallery(site, tmp_path / "out") == [None, None, "Cleo"]


def test_a_new_feature_version_derives_its_templates_from_the_crops(site, tmp_path, caplog):
    site.db.execute("UPDATE templates SET feature_version = 'old', template = x'00'")
    site.db.execute("UPDATE scorer SET feature_version = 'old', model = x'00'")
    frame = draw_still(1)
    black = crop_hand(frame * 0, HandFinder().find(frame))
    spoil = "UPDATE crops SET image = ?, landmarks = ? WHERE picture_id <= 2"
    site.db.execute(spoil, (black.jpeg, black.landmarks))
    assert people_in_gallery(site, tmp_path / "out") == [None, "Ben", "Cleo"]
    assert "no picture of hand 1 of Ada; enrol it again" in caplog.text


def test_the_scorer_is_refitted_after_growth_or_an_erasure_and_not_for_each_hand(site):
    def fitted_on():
        Identifier(site)
        return site.value("SELECT hand_count FROM scorer")

    counts = [enrol(site, f"P{seed}", seed, [0]) and fitted_on() for seed in range(4, 8)]
    assert counts == [1, 1, 6, 6]
    erase_person(site, find_person(site, "Ada").id)
    assert fitted_on() == 6
    erase_person(site, find_person(site, "Ben").id)
    assert fitted_on() == 5


def test_identify_reuses_its_gallery_and_needs_no_scikit_learn(site):
    Identifier(site)
    files = {path: path.stat().st_mtime_ns for path in site.cache_folder.rglob("*")}
    command = [sys.executable, "-X", "importtime", "-m", "kiosk_admin", "--site", site.folder]
    done = run([*command, "identify", still(1)], capture_output=True, text=True, check=True)
    assert ": Ada (score" in done.stdout
    assert "onnxruntime" in done.stderr and "sklearn" not in done.stderr
    assert {path: path.stat().st_mtime_ns for path in site.cache_folder.rglob("*")} == files
    assert site.cache_folder.stat().st_mode & 0o077 == 0


def test_an_erasure_reaches_the_cached_gallery(site):
    stored = site.value("SELECT template FROM templates WHERE picture_id = 1")
    codes = Template.from_bytes(stored).codes.tobytes()
    mark = max((codes[at : at + 32] for at in range(0, len(codes), 32)), key=lambda b: len(set(b)))

    def holders():
        files = [path for path in site.folder.rglob("*") if path.is_file()]
        return [path for path in files if mark in path.read_bytes()]

    Identifier(site)
    assert any(site.cache_folder in path.parents for path in holders())
    erase_person(site, find_person(site, "Ada").id)
    assert holders() == []
    assert Identifier(site).identify(still(1)).person is None


def test_identify_admits_nobody_whom_the_door_would_refuse(site):
    assert Identifier(site).identify(still(1)).person == "Ada"
    revoke_person(site, find_person(site, "Ada"))
    update_person(site, find_person(site, "Ben").id, status="suspended")
    update_person(site, find_person(site, "Cleo").id, valid_until=date(2001, 1, 1))
    answers = map(Identifier(site).identify, map(still, SEEDS.values()))
    assert [(answer.person, answer.reason) for answer in answers] == [
        (None, "not recognised"),
        (None, "suspended"),
        (None, "expired"),
    ]


@pytest.mark.parametrize("pose", [Pose(), Pose(turn_degrees=45, left=True), Pose(nearness=1.25)])
def test_a_crop_gives_the_hands_template_and_hides_what_is_behind_it(pose):
    green = np.full((1200, 1600, 3), (0, 255, 0), np.uint8)
    frame = draw_hand(1, pose, green)
    hand = HandFinder().find(frame)
    image, kept = open_crop(crop_hand(frame, hand))
    original, derived = read_hand(frame, hand).template, read_hand(image, kept).template
    assert similarity(derived, original) > (THRESHOLD + similarity(original, original)) / 2
    backdrop = np.argwhere((image[..., 1] > 200) & (image[..., 2] < 50))[::50, ::-1]
    to_hand = np.linalg.norm(backdrop[:, None] - kept.outline, axis=2).min(axis=1)
    assert to_hand.max() < 0.7 * kept.length_pixels
    assert image[0, 0].max() < 10 and image[0, -1].max() < 10


def test_a_crop_of_the_first_site_format_still_gives_a_template_of_its_hand():
    folder = Path(__file__).parents[1] / "fixtures" / "crop-1"
    files = [(folder / name).read_bytes() for name in ("hand.jpg", "landmarks.json")]
    image, stored = open_crop(Crop(*files))
    found = read_hand(image, HandFinder().find(image)).template
    assert similarity(found, read_hand(image, stored).template) >= THRESHOLD
