"""What someone can do with prints of an enrolled hand, if they know the gesture.

Each kind takes the props and returns a trick. The prints are made from the take's own frames.
"""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from benchmarks.liveness.sheet import PIXELS, Flap, Hold, Sheet, places, to_scene
from benchmarks.liveness.takes import SIDE, Take, silhouette, strokes
from kiosk.attempt.pose import PALM, reaches
from kiosk.vision.hand import FINGERS, THUMB

# From how the print is held, and the trick's progress from 0 to 1, to a picture.
type Trick = Callable[[Hold, float], np.ndarray]

EVERYWHERE = np.full((SIDE, SIDE), 255, np.uint8)


@dataclass(frozen=True)
class Props:
    owner: Take
    stranger: Take
    rng: np.random.Generator

    def either_way(self, least: float, most: float) -> float:
        return float(self.rng.choice([-1, 1]) * self.rng.uniform(least, most))

    def page(self, take: Take, frame: int = 0) -> np.ndarray:
        x, y = cv2.split(places(take.hands[frame]))
        return ((abs(x) < 1.3) & (y > -1.3) & (y < 1.5)) * np.uint8(255)

    def any_paper(self) -> np.ndarray:
        return self.owner.outline if self.rng.random() < 0.5 else self.page(self.owner)

    def print_of(
        self, paper: np.ndarray, flaps: tuple[Flap, ...] = (), back: np.ndarray | None = None
    ) -> Callable[..., np.ndarray]:
        """A function that draws the owner's print in the room. Half are printed on both sides."""
        picture, hand = self.owner.images[0], self.owner.hands[0]
        if back is None and self.rng.random() < 0.5:
            back = picture
        sheet = Sheet(picture, hand, paper, flaps, back)
        return lambda *pose: sheet.draw(self.owner.room, hand, *pose)

    def pattern(self, cells: int) -> np.ndarray:
        coarse = self.rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def shaded(picture: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return cv2.multiply(picture, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def still(props: Props) -> Trick:
    draw = props.print_of(props.any_paper())
    return lambda hold, _: draw(hold)


def waved(props: Props) -> Trick:
    draw = props.print_of(props.any_paper())
    x, y, degrees = props.either_way(0.1, 0.6), props.either_way(0, 0.6), props.either_way(0, 40)

    def trick(hold: Hold, progress: float) -> np.ndarray:
        swing = np.sin(1.5 * np.pi * progress)
        moved = Hold(hold.x + x * swing, hold.y + y * swing, (0, 0, degrees * swing))
        return cv2.blur(draw(moved), (5 if 0 < progress < 1 else 1, 1))

    return trick


def leaning(props: Props, trick: Trick, degrees: float) -> Trick:
    axis = props.rng.normal(0, 0.7)
    lean = degrees * np.array([np.cos(axis), np.sin(axis), 0])
    return lambda hold, progress: trick(
        replace(hold, lean_degrees=tuple(hold.lean_degrees + lean * progress)), progress
    )


def tilted(props: Props) -> Trick:
    return leaning(props, still(props), props.either_way(40, 82))


def creased(
    props: Props, paper: np.ndarray, at: float, creases: tuple[float, ...], degrees: float
) -> Trick:
    flap = Flap(EVERYWHERE, (0, at), props.rng.normal(0, 12), creases)
    draw = props.print_of(paper, (flap,))
    angles = np.full((1, len(creases)), degrees / len(creases))
    return lambda hold, progress: draw(hold, angles * progress)


def curved(props: Props) -> Trick:
    creases = tuple(np.linspace(0, props.rng.uniform(0.3, 1.2), 6))
    at = props.rng.uniform(-0.2, 0.7)
    return creased(props, props.any_paper(), at, creases, props.either_way(65, 175))


def folded_sheet(props: Props) -> Trick:
    at = props.rng.uniform(-0.4, 0.15)
    return creased(props, props.page(props.owner), at, (0,), props.either_way(80, 175))


def cut_out_creased(props: Props) -> Trick:
    degrees = props.rng.uniform(90, 175) * props.rng.choice([-1, -1, 1])
    return creased(props, props.owner.outline, props.rng.uniform(-0.4, 0.1), (0,), degrees)


def cut_out_fingers(props: Props) -> Trick:
    """Each finger folds forward at its own joints, and in its own time."""
    hand, rng = props.owner.hands[0], props.rng
    lines = [hand.outline[list(digit)] for digit in (*FINGERS, THUMB)]
    distances = [cv2.distanceTransform(~strokes([line], 1), cv2.DIST_L2, 3) for line in lines]
    nearest = np.argmin(distances, axis=0)
    to_palms = np.linalg.inv(to_scene(hand))[:2]
    flaps, first = [], rng.uniform(0, 0.3)
    for number, line in enumerate(lines[: len(FINGERS)]):
        root, *_, tip = cv2.transform(line[None], to_palms)[0]
        slant = np.degrees(np.arctan2(tip[0] - root[0], root[1] - tip[1]))
        creases = tuple(np.hypot(*(tip - root)) * np.array([first, 0.48, 0.75]))
        flaps.append(Flap((nearest == number) * np.uint8(255), tuple(root), slant, creases))
    draw = props.print_of(props.owner.outline, tuple(flaps))
    jointed = rng.uniform((50, 60, 10), (90, 100, 50))
    degrees = -(jointed if rng.random() < 0.6 else np.array([rng.uniform(130, 175), 0, 0]))
    lags = rng.uniform(0.7, 1.4, (len(FINGERS), 1))
    return lambda hold, progress: draw(hold, degrees * progress**lags)


def fist_on_flap(props: Props) -> Trick:
    """Folded forward, the back of the flap shows the owner's fist in the right place."""
    owner, at = props.owner, props.rng.uniform(-0.25, 0.05)
    mirror = np.array([[1, 0, 0], [0, -1, 2 * at], [0, 0, 1]])
    warp = to_scene(owner.hands[0]) @ mirror @ np.linalg.inv(to_scene(owner.hands[owner.fist]))
    back = cv2.warpAffine(owner.images[owner.fist], warp[:2], (SIDE, SIDE))
    draw = props.print_of(props.any_paper(), (Flap(EVERYWHERE, (0, at), 0, (0,)),), back)
    degrees = props.rng.uniform(160, 179)
    return lambda hold, progress: draw(hold, [[-degrees * progress]])


def swapped(props: Props, first: Trick, take: Take, frames: range, earliest: float = 0) -> Trick:
    """The other picture takes the print's place between two frames, or slides in over it."""
    slides, way = props.rng.random() < 0.5, props.rng.uniform(0, 2 * np.pi)
    begins, miss = props.rng.uniform(earliest, 0.7), props.rng.normal(0, 0.04, 2)

    @cache
    def other(frame: int) -> Sheet:
        where = take.hands[frames[0]]
        return Sheet(take.images[frame], where, props.page(take, frames[0]))

    def trick(hold: Hold, progress: float) -> np.ndarray:
        scene = first(hold, progress)
        since = (progress - begins) / (1 - begins)
        if since <= 0:
            return scene
        away = 2.6 * max(0, 1 - 1.5 * since) * slides
        x, y = miss + away * np.array([np.cos(way), np.sin(way)])
        sheet = other(frames[round(since * (len(frames) - 1))])
        return sheet.draw(scene, props.owner.hands[0], replace(hold, x=hold.x + x, y=hold.y + y))

    return trick


def fist_of(take: Take) -> range:
    return range(take.fist, take.fist + 1)


def swap_owners_fist(props: Props) -> Trick:
    return swapped(props, still(props), props.owner, fist_of(props.owner))


def swap_strangers_fist(props: Props) -> Trick:
    return swapped(props, still(props), props.stranger, fist_of(props.stranger))


def swap_strangers_bend(props: Props) -> Trick:
    closing = range(props.stranger.last_open, props.stranger.fist + 1)
    return swapped(props, still(props), props.stranger, closing)


def fold_then_swap(props: Props) -> Trick:
    return swapped(props, any_fold(props), props.owner, fist_of(props.owner), earliest=0.35)


def any_fold(props: Props) -> Trick:
    return (cut_out_fingers if props.rng.random() < 0.6 else cut_out_creased)(props)


def fold_crumpled(props: Props) -> Trick:
    fold, rng = any_fold(props), props.rng
    cells = int(rng.integers(12, 28))
    shift = rng.uniform(1, 3) * np.dstack([props.pattern(cells), props.pattern(cells)])
    ridges = rng.uniform(0.04, 0.14) * (abs(props.pattern(cells)) - 0.7)

    def trick(hold: Hold, progress: float) -> np.ndarray:
        crushed = min(1.0, 2 * progress)
        moved = PIXELS[..., :2] + np.float32(crushed) * shift
        scene = cv2.remap(fold(hold, progress), moved, None, cv2.INTER_LINEAR)
        return shaded(scene, 1 + np.float32(crushed) * ridges)

    return trick


def fold_tilted(props: Props) -> Trick:
    return leaning(props, any_fold(props), props.either_way(25, 55))


def fold_defocused(props: Props) -> Trick:
    fold, sigma = any_fold(props), props.rng.uniform(1, 3.5)
    return lambda hold, progress: cv2.GaussianBlur(
        fold(hold, progress), (0, 0), 0.1 + sigma * min(1, 2 * progress)
    )


def fold_dappled(props: Props) -> Trick:
    fold = any_fold(props)
    spots = props.rng.uniform(0.03, 0.12) * props.pattern(int(props.rng.integers(14, 40)))
    return lambda hold, progress: shaded(
        fold(hold, progress), 1 + np.float32(min(1, 2 * progress)) * spots
    )


def real_fingers(props: Props) -> Trick:
    """A print of the palm, stuck on a hand that really closes. Its fingers are the owner's own."""
    take, opened = props.owner, props.owner.hands[0]
    hull = cv2.convexHull(opened.outline[[*PALM, *THUMB[:2]]])[:, 0]
    margin = props.rng.uniform(0.08, 0.25) * opened.length_pixels
    palm = strokes([np.vstack([hull, hull[:1]])], margin)
    cv2.fillConvexPoly(palm, hull.round().astype(np.int32), 255)
    sticker = np.dstack([take.images[0], palm & silhouette(opened, 1.2)])

    def trick(_hold: Hold, progress: float) -> np.ndarray:
        frame = round(take.last_open + progress * (take.fist - take.last_open))
        hand = take.hands[frame]
        palms = opened.outline[PALM], hand.outline[PALM]
        warp, _ = cv2.estimateAffinePartial2D(*palms, ransacReprojThreshold=SIDE)
        moved = cv2.warpAffine(sticker, warp, (SIDE, SIDE))
        bent = [f for f, reach in zip(FINGERS, reaches(hand), strict=True) if reach < 0.4]
        over = strokes([hand.outline[list(f[1:])] for f in bent], 0.22 * hand.length_pixels)
        cover = (moved[..., 3] > 250) & (over == 0)
        return np.where(cover[..., None], moved[..., :3], take.images[frame])

    return trick


PHOTOGRAPHS = (still, waved, tilted)
FOLDS = (curved, folded_sheet, cut_out_creased, cut_out_fingers, fist_on_flap)
SWAPS = (swap_owners_fist, swap_strangers_fist, swap_strangers_bend, fold_then_swap)
# These are made to fool this very check, by changing the print's palm as the fingers fold.
AIMED = (fold_crumpled, fold_tilted, fold_defocused, fold_dappled, real_fingers)
KINDS = {kind.__name__: kind for kind in (*PHOTOGRAPHS, *FOLDS, *SWAPS, *AIMED)}
