from copy import replace
from functools import cache
from itertools import permutations

import cv2
import numpy as np
import pytest

from benchmarks import spoils
from kiosk.matching.codes import encode
from kiosk.matching.confirm import BATCH_PICTURES, THRESHOLD, Probe, similarity, threshold_for
from kiosk.matching.gallery import Entry, blank_people, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import Template, read_hand
from kiosk.vision.finder import HandFinder
from kiosk.vision.regions import cut_regions
from kiosk_admin.demo.synthetic import draw_still
from kiosk_admin.training.scorer import train_scorer

finder = cache(HandFinder)


@cache
def view(seed, take):
    frame = draw_still(seed, take)
    return frame, finder().find(frame)


def template(seed, take=0):
    return read_hand(*view(seed, take)).template


def unchecked_template(frame, hand):
    """Past the checks of quality, to show that confirming is safe without them."""
    return Template(template(1).features, *encode(cut_regions(frame, hand)))


def gallery_of(folder, seeds):
    entries = [Entry(f"person {seed}", seed, template(seed)) for seed in seeds]
    write_gallery(folder, train_scorer([], []), entries)
    return folder


@pytest.mark.parametrize("seeds", [[], [1], [1, 2], [1, 2, 3]])
def test_a_gallery_of_any_size_names_its_own_hands_and_no_others(tmp_path, seeds):
    matcher = Matcher(gallery_of(tmp_path, seeds))
    named = [matcher.identify(template(seed, 1)).person_id for seed in range(1, 5)]
    assert named == [f"person {seed}" if seed in seeds else None for seed in range(1, 5)]


def test_a_picture_scores_the_same_whatever_it_is_compared_beside():
    probe = Probe(template(1, 1))
    codes = [template(1 + n % 3).codes for n in range(BATCH_PICTURES + 2)]
    codes[1] = np.zeros_like(codes[1])
    assert probe.similarities(codes) == pytest.approx([*map(probe.similarity, codes)], abs=1e-4)
    assert probe.similarities([]) == []


def test_a_blanked_person_is_nobody_and_the_rest_stay(tmp_path):
    paths = [gallery_of(tmp_path, [1, 2]) / "rows.npy", tmp_path / "summaries.npy"]
    before = list(map(np.load, paths))
    blank_people(tmp_path, ["person 1"])
    for array, old in zip(map(np.load, paths), before, strict=True):
        assert not array[0].any() and (array[-1] == old[-1]).all()
    named = [Matcher(tmp_path).identify(template(seed, 1)).person_id for seed in (1, 2)]
    assert named == [None, "person 2"]


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR),
        lambda frame: cv2.flip(frame, 1),
        lambda frame: cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE),
        lambda frame: cv2.resize(frame, None, fx=3, fy=3),
        lambda frame: frame // 3,
    ],
    ids=["grey", "mirrored", "turned", "enlarged", "dim"],
)
def test_a_hand_is_still_known(change):
    frame = change(view(1, 1)[0])
    shown = read_hand(frame, finder().find(frame)).template
    assert similarity(shown, template(1)) > threshold_for(50_000)
    assert similarity(shown, template(2)) < THRESHOLD


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_or_blown_out_pictures_match_nothing_not_even_each_other(level):
    frame, hand = view(1, 0)
    blank = unchecked_template(np.full_like(frame, level), hand)
    assert similarity(blank, blank) == similarity(blank, template(1)) == 0


def test_strangers_gain_nothing_from_the_same_flat_patch():
    def painted(seed):
        frame, hand = view(seed, 0)
        frame = cv2.fillConvexPoly(frame.copy(), np.int32(hand.outline[[0, 2, 5, 17]]), (128,) * 3)
        return unchecked_template(frame, hand)

    assert similarity(painted(1), painted(2)) < THRESHOLD


def test_a_hand_mostly_off_the_frame_is_too_little_evidence_even_for_its_owner():
    frame, hand = view(1, 0)
    tips = unchecked_template(frame[: round(hand.outline[10, 1])], hand)
    assert similarity(tips, template(1)) == 0


@pytest.mark.parametrize("spoil", [spoils.cover_palm, spoils.plastered, spoils.shrunk])
def test_an_owner_is_known_from_the_skin_that_shows(spoil):
    frame = spoil(*view(1, 1))
    shown = read_hand(frame, finder().find(frame)).template
    assert similarity(shown, template(1)) > THRESHOLD > similarity(shown, template(2))


def test_the_skin_under_a_folded_thumb_is_left_out():
    frame, hand = view(1, 0)
    points = hand.points.copy()
    points[2:5] = np.linspace(points[1], points[13], 4)[1:]
    spread, folded = (cut_regions(frame, each) for each in (hand, replace(hand, points=points)))
    assert folded.visible[-1].mean() < 0.6 < 0.9 < spread.visible[-1].mean()


@pytest.mark.parametrize("ink", [0, 255], ids=["dark", "light"])
def test_strangers_gain_nothing_from_having_strong_lines(ink):
    def lined(seed):
        frame, hand = view(seed, 0)
        random = np.random.default_rng(seed)
        ends = random.uniform(0, frame.shape[1::-1], (1500, 1, 2)) + random.normal(
            0, 15, (1500, 2, 2)
        )
        lines = cv2.polylines(frame.copy(), list(np.int32(ends)), False, (ink,) * 3, 2)
        return unchecked_template(cv2.addWeighted(frame, 0.6, lines, 0.4, 0), hand)

    scores = [similarity(*pair) for pair in permutations(map(lined, range(1, 5)), 2)]
    assert max(scores) < THRESHOLD / 2


def test_more_is_asked_of_two_large_pictures_than_if_either_is_small():
    def sized(take, length_pixels):
        regions = replace(cut_regions(*view(1, take)), length_pixels=length_pixels)
        return Template(template(1).features, *encode(regions))

    small, middling, large = (similarity(sized(1, n), sized(0, 400)) for n in (120, 240, 400))
    assert small > middling > large > small - 1


def test_a_template_survives_storage():
    stored = Template.from_bytes(template(1).to_bytes())
    assert np.array_equal(stored.features, template(1).features)
    assert similarity(stored, stored) == similarity(template(1), template(1))


def test_the_threshold_never_falls_and_rises_with_the_site():
    assert threshold_for(0) == threshold_for(1) == THRESHOLD < threshold_for(100)
    assert threshold_for(100) < threshold_for(50_000)
