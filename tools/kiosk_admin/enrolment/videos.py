"""Take the best shots of each hand that a video shows."""

from collections import Counter, defaultdict
from copy import replace
from itertools import zip_longest
from pathlib import Path
from statistics import median

import numpy as np

from kiosk.attempt.pose import is_open
from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.vision.finder import CLEARLY_NEARER, HandFinder, nearest_is_in_doubt
from kiosk.vision.hand import Hand
from kiosk.vision.quality import NO_HAND, Problem
from kiosk_admin.enrolment.grouping import PICTURES_PER_HAND, Group, best_shots, group_shots
from kiosk_admin.enrolment.pictures import TWO_HANDS, UnreadableFile
from kiosk_admin.enrolment.shots import FINGERS_BENT, Shot, explain, take_shot
from kiosk_admin.enrolment.video_files import sample_frames

SAMPLE_SECONDS = 0.12
SAMPLES_PER_PICK = 3
MAX_PICKS = 90
MAX_SAMPLES_IN_DOUBT = 8  # a second, in which someone may change hands

UNSTEADY = Problem("hand not held still", "hold_still", "")


class SteadyShots:
    """Follows the nearest hand.

    A shot counts if it matches the one before, which a blurred one does not.
    """

    def __init__(self, source: str, finder: HandFinder) -> None:
        self._source, self._finder = source, finder
        self.hands: list[Hand] = []  # of the last frame, the nearest first
        self._last: Shot | Problem = NO_HAND

    def take(self, frame: np.ndarray) -> Shot | Problem:
        # The first look finds where the hand has gone, and the second is centred on it.
        moved = self._finder.follow(frame, self.hands[0]) if self.hands else None
        self.hands = self._finder.find_all(frame, moved and self._finder.follow(frame, moved))
        hand = self.hands[0] if self.hands else None
        shot: Shot | Problem
        if nearest_is_in_doubt(self.hands):
            shot = TWO_HANDS
        elif hand and not is_open(hand):
            shot = FINGERS_BENT
        else:
            shot = take_shot(self._source, frame, hand)
        before, self._last = self._last, shot
        if isinstance(shot, Problem):
            return shot
        if isinstance(before, Problem) or similarity(shot.template, before.template) < THRESHOLD:
            return UNSTEADY
        return shot


def shots_in_video(path: Path, finder: HandFinder) -> list[Shot]:
    steady = SteadyShots(str(path), finder)
    picks: dict[int, Shot] = {}
    palm_pixels: dict[bytes, float] = {}  # by a shot's landmarks
    before_another: list[float] = []  # the nearer palm's pixels, whenever two were in view
    problems: Counter[str] = Counter()
    examples: dict[str, Problem] = {}
    for number, frame in enumerate(sample_frames(path, SAMPLE_SECONDS)):
        shot = steady.take(frame)
        if len(steady.hands) > 1:
            before_another.append(steady.hands[0].length_pixels)
        if isinstance(shot, Shot):
            palm_pixels[shot.crop.landmarks] = steady.hands[0].length_pixels
            rival = picks.get(number // SAMPLES_PER_PICK, shot)
            picks[number // SAMPLES_PER_PICK] = max(shot, rival, key=lambda pick: pick.quality)
        elif shot != NO_HAND:
            problems[shot.reason] += 1
            examples[shot.reason] = shot
    if problems[TWO_HANDS.reason] > MAX_SAMPLES_IN_DOUBT:
        raise UnreadableFile(path, explain(TWO_HANDS))
    groups = group_shots(list(picks.values())[:: 1 + len(picks) // MAX_PICKS])
    sizes = [max(palm_pixels[shot.crop.landmarks] for shot in group.shots) for group in groups]
    # A bystander's hand may have had the picture to itself for a while.
    nearest = max([*sizes, median(before_another or [0])])
    groups = [g for g, size in zip(groups, sizes, strict=True) if CLEARLY_NEARER * size > nearest]
    if not groups:
        usual = examples[problems.most_common(1)[0][0]] if problems else NO_HAND
        raise UnreadableFile(path, explain(usual))
    by_label = defaultdict(list)
    for group in groups:
        if len(group.shots) > 1 or group is groups[0]:
            by_label[group.label].append(group)
    return [
        replace(shot, group=f"{path} {label}")
        for label, alike in by_label.items()
        for shot in _best_of_one_hand(alike)
    ]


def _best_of_one_hand(groups: list[Group]) -> list[Shot]:
    """A person has one left palm, though changing light may split its shots into several groups.

    The groups come largest first. A much smaller one is the hand caught while it turns or bends.
    """
    kept = [group for group in groups if 2 * len(group.shots) >= len(groups[0].shots)]
    turns = zip_longest(*(best_shots(group.shots) for group in kept))
    return [shot for turn in turns for shot in turn if shot][:PICTURES_PER_HAND]
