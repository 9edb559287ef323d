"""Follow the nearest hand from frame to frame, and say when it may no longer be the same one."""

import math
from dataclasses import dataclass
from typing import Literal

from kiosk.attempt.following import Follower
from kiosk.attempt.motion import MotionGate
from kiosk.attempt.pose import PALM, TIPS, is_open, palm_size, travel
from kiosk.camera.frame import Frame
from kiosk.vision.finder import HandFinder
from kiosk.vision.hand import Hand
from kiosk.vision.windows import Window, whole_frame, window_around

UNBROKEN_SECONDS = 0.35  # bridges a blurred frame or two at 10 frames a second
GONE_SECONDS = 0.6
# Distances are in palm sizes.
LANDMARK_JITTER = 0.4
FASTEST_PER_SECOND = 6.0
STEADY_PER_SECOND = 1.5
SIZE_JUMP = 1.6
NEARER = 1.15  # times the size, so that two hands side by side do not take turns

Link = Literal["unbroken", "broken", "new"]
Turn = Literal["waiting", "in gesture", "over"]  # of the hand that is followed


@dataclass(frozen=True)
class Sighting:
    frame: Frame
    hand: Hand
    link: Link  # to the sighting before; "broken" is the same showing, but proves nothing
    speed: float  # of the palm and fingertips, in palm sizes a second
    is_carried: bool = False  # by optical flow, so it is the very hand of the sighting before

    @property
    def is_steady(self) -> bool:
        return self.speed <= STEADY_PER_SECOND


class Tracker:
    def __init__(self, finder: HandFinder) -> None:
        self._finder = finder
        self._follower = Follower(finder)
        self._gate = MotionGate()
        self._last: Sighting | None = None

    @property
    def hand_in_view(self) -> bool:
        """True until a lost hand has stayed away for a moment."""
        return self._last is not None

    def step(self, frame: Frame, turn: Turn = "waiting") -> Sighting | None:
        last = self._last
        hand = followed = self._follower.follow(frame.image, last.hand) if last else None
        if hand is None:
            hand = self._search(frame, turn) if self._gate.worth_searching(frame) else None
        elif (
            turn != "in gesture"
            and self._gate.worth_searching_beside(frame, hand)
            and (nearer := self._search_nearer(frame, hand))
        ):
            last, hand = None, nearer
        if last and frame.captured_at - last.frame.captured_at > GONE_SECONDS and not hand:
            self._last = None
        if hand is None:
            return None
        if hand is not followed:
            self._follower.start(frame.image, hand)
        self._gate.note_hand(frame)
        self._last = sighting_after(last, frame, hand, self._follower.has_carried)
        return self._last

    def _search(self, frame: Frame, turn: Turn) -> Hand | None:
        finder, image, last = self._finder, frame.image, self._last
        glanced = nearest_first(finder.glance(image))[:1]
        hand = finder.search(image, glanced)
        if not (hand and glanced[0].holds(hand)):
            hand = finder.search(image, [*nearest_first(finder.detect(image)), whole_frame(image)])
        # A hand that is lost for a moment does not give up its turn to one further away.
        if hand and last and is_nearer(last.hand, hand) and is_elsewhere(last.hand, hand):
            return hand if turn == "over" else None
        return hand

    def _search_nearer(self, frame: Frame, followed: Hand) -> Hand | None:
        own = window_around(followed)
        others = [
            palm
            for palm in nearest_first(self._finder.detect(frame.image))
            if math.dist(palm.centre, own.centre) > palm_size(followed) / 2
        ]
        hand = self._finder.search(frame.image, others)
        return hand if hand and is_nearer(hand, followed) and is_elsewhere(followed, hand) else None


def nearest_first(palms: list[Window]) -> list[Window]:
    return sorted(palms, key=lambda window: -window.side)


def is_nearer(hand: Hand, other: Hand) -> bool:
    return palm_size(hand) > NEARER * palm_size(other)


def is_elsewhere(hand: Hand, other: Hand) -> bool:
    return travel(hand, other, PALM) > LANDMARK_JITTER


def sighting_after(last: Sighting | None, frame: Frame, hand: Hand, is_carried: bool) -> Sighting:
    if last is None:
        return Sighting(frame, hand, "new", FASTEST_PER_SECOND)
    seconds = max(frame.captured_at - last.frame.captured_at, 1e-3)
    growth = palm_size(hand) / palm_size(last.hand)
    link: Link = "unbroken"
    has_leapt = travel(last.hand, hand, PALM) > LANDMARK_JITTER + FASTEST_PER_SECOND * seconds
    # A nearer hand may come in over the followed one.
    if has_leapt or (growth > SIZE_JUMP and is_open(hand) and is_open(last.hand)):
        link = "new"
    elif seconds > UNBROKEN_SECONDS or not 1 / SIZE_JUMP < growth < SIZE_JUMP:
        link = "broken"
    return Sighting(frame, hand, link, travel(last.hand, hand, PALM + TIPS) / seconds, is_carried)
