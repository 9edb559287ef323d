"""Find a hand with MediaPipe's palm detector and landmark network, run by LiteRT."""

import math

from kiosk.vision.hand import MIDDLE, Hand, Image
from kiosk.vision.network import WEIGHTS, Network
from kiosk.vision.palms import TRAINED_SIDE, PalmDetector
from kiosk.vision.sampling import LargeViews
from kiosk.vision.windows import UPRIGHT, Window, whole_frame, window_around

LANDMARK_SIDE = 224
GLANCE_SIDE = 96
# Of the frame's long side. Beside so large a hand, a glance finds any that could rival it.
NEAR_WINDOW = 0.45
MIN_PRESENCE = 0.5
LIKELY_PALM_LOGIT = 0.0
# A still has no next frame, so it tries doubtful palms too. The landmark network weeds them out.
DOUBTFUL_PALM_LOGIT = -3.0
# Adults' hands differ in size by up to a third, so only a hand this much larger is surely nearer.
CLEARLY_NEARER = 1.4
SMALL_PALM = 0.22  # of the frame's short side, which leaves room for a much nearer hand


class HandFinder:
    def __init__(self, glances_at_stills: bool = False) -> None:
        """A glance now and then misplaces a hand, which an enrolment would keep for good."""
        self._glances_at_stills = glances_at_stills
        self._palms, self._near_palms = PalmDetector(TRAINED_SIDE), PalmDetector(GLANCE_SIDE)
        model = (WEIGHTS / "hand_landmark_lite.tflite").read_bytes()
        self._landmarks = Network(model, LANDMARK_SIDE)

    def detect(self, frame: Image, min_logit: float = LIKELY_PALM_LOGIT) -> list[Window]:
        """A window for each palm, the surest first."""
        return self._palms.detect(frame, min_logit)

    def glance(self, frame: Image, min_logit: float = LIKELY_PALM_LOGIT) -> list[Window]:
        """As `detect` in a quarter of the time. It misses far palms, and may misplace one.

        Trust a window only if it `holds` the hand that is then found.
        """
        return self._near_palms.detect(frame, min_logit)

    def _locate(self, views: LargeViews, window: Window) -> Hand | None:
        to_frame = window.to_frame(LANDMARK_SIDE)
        seen = views.sample(to_frame, (LANDMARK_SIDE, LANDMARK_SIDE))
        points, presence, rightness, world = self._landmarks.run(seen)
        if presence[0] < MIN_PRESENCE:
            return None
        scale = window.side / LANDMARK_SIDE
        points, world = points.reshape(21, 3), world.reshape(21, 3)
        points[:, :2] = points[:, :2] @ to_frame[:, :2].T + to_frame[:, 2]
        points[:, 2] *= scale
        world[:, :2] = world[:, :2] @ to_frame[:, :2].T / scale
        return Hand(points, world, float(presence[0]), float(rightness[0]))

    def follow(self, frame: Image, hand: Hand) -> Hand | None:
        """The hand near where `hand` was."""
        return self._locate(LargeViews(frame), window_around(hand))

    def search(self, frame: Image, windows: list[Window]) -> Hand | None:
        """The hand in the first window that has one. A second look centres it as tracking would."""
        views = LargeViews(frame)
        for window in windows:
            rough = self._locate(views, window)
            if rough and (hand := self._locate(views, window_around(rough))):
                return hand
        return None

    def find(self, frame: Image) -> Hand | None:
        """The nearest hand of a still picture."""
        return next(iter(self.find_all(frame)), None)

    def find_all(self, frame: Image, followed: Hand | None = None) -> list[Hand]:
        """The hands of a still picture, the nearest first. `followed` is one found already."""
        known = [followed] if followed else []
        glanced = self.glance(frame, DOUBTFUL_PALM_LOGIT) if self._glances_at_stills else []
        is_near = bool(glanced) and glanced[0].side >= NEAR_WINDOW * max(frame.shape)
        hands = self._add_hands(frame, known, glanced) if is_near else []
        if not (hands and any(map(glanced[0].holds, hands))):
            hands = self._add_hands(frame, known, self.detect(frame, DOUBTFUL_PALM_LOGIT))
        if not hands:
            ways = [whole_frame(frame, up) for up in (UPRIGHT, (0, 1), (-1, 0), (1, 0))]
            hands = _with(hands, self.search(frame, ways))
        elif max(hand.length_pixels for hand in hands) < SMALL_PALM * min(frame.shape[:2]):
            # The detector may have missed a nearer one.
            hands = _with(hands, self.search(frame, [whole_frame(frame)]))
        return sorted(hands, key=lambda hand: -hand.length_pixels)

    def _add_hands(self, frame: Image, hands: list[Hand], windows: list[Window]) -> list[Hand]:
        for window in windows:
            if not any(window.is_like(window_around(known)) for known in hands):
                hands = _with(hands, self.search(frame, [window]))
        return hands


def nearest_is_in_doubt(hands: list[Hand]) -> bool:
    """For hands as `find_all` gives them."""
    return len(hands) > 1 and hands[0].length_pixels < CLEARLY_NEARER * hands[1].length_pixels


def _with(hands: list[Hand], found: Hand | None) -> list[Hand]:
    if found is None or any(_share_a_palm(found, known) for known in hands):
        return hands
    return [*hands, found]


def _share_a_palm(one: Hand, other: Hand) -> bool:
    """Whether these are two readings of one hand. Two hands' knuckles are further apart."""
    apart = math.dist(one.outline[MIDDLE[0]], other.outline[MIDDLE[0]])
    return apart < 0.5 * max(one.length_pixels, other.length_pixels)
