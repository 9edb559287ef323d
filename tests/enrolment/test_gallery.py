import random
import sys
from datetime import date
from pathlib import Path
from subprocess import run

import numpy as np
import pytest

from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.matching.gallery import write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import FEATURE_VERSION, Template, read_hand
from kiosk.vision.crops import Crop, crop_hand, open_crop
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_still
from kiosk_admin.enrolment import projections
from kiosk_admin.enrolment.gallery import site_matcher, write_site_gallery
from kiosk_admin.enrolment.identify import Identifier
from kiosk_admin.enrolment.templates import pictures_for_doors, read_entries
from kiosk_admin.site.hands import add_hand, add_picture, remove_hand
from kiosk_admin.site.people import add_person, find_person, list_people, update_person
from kiosk_admin.site.removal import erase_person, revoke_person, withdraw_consent
from tests.support.bundles import files_holding, template_samples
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


def test_an_erasure_keeps_the_scorer_only_while_every_hand_that_it_learnt_from_stays(site):
    ada = find_person(site, "Ada")  # the scorer was fitted on her alone
    enrol(site, "Dev", 4, [0])
    Identifier(site)
    query = "SELECT substr(model, 9000, 64) FROM scorer UNION ALL SELECT substr(rows, 1, 64) FROM "
    learnt = site.column(f"{query} (SELECT rows FROM projections ORDER BY hand_id DESC LIMIT 1)")
    erase_person(site, find_person(site, "Ben").id)
    assert [bool(files_holding(each, site.folder)) for each in learnt] == [True, True]
    remove_hand(site, ada.id, ada.hand_ids[0])  # say that it was Cleo's
    withdraw_consent(site, find_person(site, "Cleo").id)
    assert not any(files_holding(each, site.folder) for each in learnt)


def test_identify_changes_nothing_the_second_time_and_needs_no_scikit_learn(site):
    Identifier(site)
    changed_at = site.path.stat().st_mtime_ns
    command = [sys.executable, "-X", "importtime", "-m", "kiosk_admin", "--site", site.folder]
    done = run([*command, "identify", still(1)], capture_output=True, text=True, check=True)
    assert ": Ada (score" in done.stdout
    assert "onnxruntime" in done.stderr and "sklearn" not in done.stderr
    assert site.path.stat().st_mtime_ns == changed_at


@pytest.mark.parametrize("name", ["Ada", "Ben"])
def test_an_erasure_reaches_all_that_was_derived_and_a_matcher_in_use(site, name):
    person, identifier = find_person(site, name), Identifier(site)
    query = "SELECT rows, summary FROM projections WHERE hand_id = ?"
    samples = [each[-64:] for each in site.db.execute(query, person.hand_ids).fetchone()]
    assert all(files_holding(each, site.folder) for each in samples)
    samples += template_samples(site, person.id)
    erase_person(site, person.id)
    assert not any(files_holding(each, site.folder) for each in samples)
    for each in identifier, Identifier(site):
        assert each.identify(still(SEEDS[name])).person is None


@pytest.mark.slow
def test_after_any_changes_the_gallery_is_the_one_built_from_nothing(site, tmp_path, monkeypatch):
    monkeypatch.setattr(projections, "BATCH_HANDS", 2)
    chance, stored = random.Random(1), site.column("SELECT template FROM templates")
    blank = {"image": b"", "landmarks": b"", "feature_version": FEATURE_VERSION}

    def add_to(hand_id):
        add_picture(site, hand_id, **blank, template=chance.choice([*stored, b""]))

    def sql(statement):
        return lambda person: site.db.execute(statement, (person.hand_ids[0],))

    first = "(SELECT min(id) FROM pictures WHERE hand_id = ?)"
    changes = [
        lambda person: add_to(add_hand(site, person.id, "palm")),
        lambda person: add_to(add_hand(site, add_person(site, str(chance.random())), "palm")),
        lambda person: add_to(person.hand_ids[0]),
        sql(f"DELETE FROM pictures WHERE id = {first}"),
        sql(f"UPDATE templates SET template = x'{stored[0].hex()}' WHERE picture_id = {first}"),
        lambda person: update_person(site, person.id, consent_until=date(2001, 1, 1)),
        lambda person: update_person(site, person.id, consent_until=None),
        lambda person: revoke_person(site, person),
        lambda person: erase_person(site, person.id),
    ]
    ours, fresh = tmp_path / "ours", tmp_path / "fresh"
    ours.mkdir(), fresh.mkdir()
    for change in changes[:3] + chance.sample(changes * 2, 2 * len(changes)):
        change(chance.choice([person for person in list_people(site) if person.hand_ids]))
        write_site_gallery(site, ours)
        pictures = sorted(pictures_for_doors(site), key=lambda picture: picture.hand_id)
        write_gallery(fresh, site.value("SELECT model FROM scorer"), read_entries(site, pictures))
        for path in fresh.glob("*.npy"):
            actual, expected = np.load(ours / path.name), np.load(path)
            if path.stem == "summaries":
                np.testing.assert_allclose(actual, expected, atol=1e-6, strict=True)
            else:
                np.testing.assert_array_equal(actual, expected, strict=True)
        assert (ours / "codes.bin").read_bytes() == (fresh / "codes.bin").read_bytes()
        probe = Template.from_bytes(chance.choice(stored))
        assert site_matcher(site).candidates(probe) == Matcher(fresh).candidates(probe)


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
