"""Find a hand again in the next frame: by optical flow if that will do, or else by the network."""

from kiosk.attempt.pose import PALM, TIPS, travel
from kiosk.vision.finder import HandFinder
from kiosk.vision.flow import Keyframe
from kiosk.vision.hand import Hand, Image

MOST_CARRIED_FRAMES = 16
SETTLED = 0.1  # palm sizes between two readings; after more, the network's next may be better


class Follower:
    """Flow would keep a poor reading, so it gets more frames only while the readings agree."""

    def __init__(self, finder: HandFinder) -> None:
        self.has_carried = False  # the latest hand, by flow
        self._finder = finder
        self._keyframe: Keyframe | None = None
        self._carries = self._carries_left = 0

    def start(self, frame: Image, hand: Hand) -> None:
        """With a hand that a search has found."""
        self._rest_on(frame, hand, 1)

    def follow(self, frame: Image, last: Hand) -> Hand | None:
        if self._keyframe and self._carries_left and (hand := self._keyframe.carry(frame)):
            self.has_carried, self._carries_left = True, self._carries_left - 1
            return hand
        hand = self._finder.follow(frame, last)
        is_settled = hand is not None and travel(last, hand, PALM + TIPS) <= SETTLED
        self._rest_on(frame, hand, max(2 * self._carries, 1) if is_settled else 0)
        return hand

    def _rest_on(self, frame: Image, hand: Hand | None, carries: int) -> None:
        self.has_carried = False
        self._carries = self._carries_left = min(carries, MOST_CARRIED_FRAMES)
        self._keyframe = Keyframe(frame, hand) if hand and carries else None
