"""Draw one frame: a flat palm, and round fingers that bend in three dimensions."""

from functools import lru_cache

import cv2
import numpy as np

from kiosk_admin.demo.synthetic import skin
from kiosk_admin.demo.synthetic.skeleton import TAPER, Pose, bend_fingers, project, rotation

Size = tuple[int, int]  # width, height

STILL_SIZE = (960, 720)
OPEN = Pose()


@lru_cache(maxsize=8)
def draw_room(size: Size = STILL_SIZE, seed: int = 0) -> np.ndarray:
    """An out-of-focus background. It is shared, so it is read-only."""
    rng = np.random.default_rng(seed)
    patches = rng.uniform(45, 110, (5, 7, 1)) * rng.uniform((1, 0.9, 0.7), (1.2, 1.1, 0.9))
    room = cv2.resize(patches.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
    room.flags.writeable = False
    return room


def hand_points(seed: int, pose: Pose = OPEN, size: Size = STILL_SIZE) -> np.ndarray:
    """The 21 true landmarks of what `draw_hand` draws, in pixels, shape (21, 3)."""
    joints, _ = bend_fingers(skin.grow_model(seed).skeleton, pose)
    points, _ = project(np.vstack([np.zeros(3), *joints]), pose, size)
    if pose.left:
        points[:, 0] = size[0] - 1 - points[:, 0]
    return points


def draw_hand(seed: int, pose: Pose = OPEN, background: np.ndarray | None = None) -> np.ndarray:
    """Return a BGR copy of the background, with the hand in front of it."""
    background = draw_room() if background is None else background
    frame = cv2.flip(background, 1) if pose.left else background.copy()
    model = skin.grow_model(seed)
    _draw_palm(frame, model, pose)
    _draw_fingers(frame, model, pose)
    frame = cv2.convertScaleAbs(frame, alpha=pose.light)
    return cv2.flip(frame, 1) if pose.left else frame


def _blend(frame: np.ndarray, colours: np.ndarray, cover: np.ndarray) -> None:
    frame[:] = cv2.blendLinear(colours, frame, cover, 1 - cover)


def _bounds(points: np.ndarray, margin: float, size: Size) -> tuple[slice, slice] | None:
    """The rows and columns around the points, or None if they are off the frame."""
    flat = points[..., :2].reshape(-1, 2)
    left, top = np.maximum(flat.min(axis=0) - margin, 0).astype(int)
    right, bottom = np.minimum(flat.max(axis=0) + margin + 1, size).astype(int)
    return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None


def _draw_palm(frame: np.ndarray, model: skin.Model, pose: Pose) -> None:
    size = frame.shape[1], frame.shape[0]
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * skin.PALM_MM
    placed, _ = project(np.pad(corners + skin.PALM_CORNER, ((0, 0), (0, 1))), pose, size)
    if box := _bounds(placed, 0, size):
        warp = cv2.getPerspectiveTransform(
            (corners * skin.PIXELS_PER_MM).astype(np.float32),
            (placed[:, :2] - (box[1].start, box[0].start)).astype(np.float32),
        )
        clench = np.sin(np.pi / 2 * pose.bend)
        flat = cv2.addWeighted(model.palm, 1 - clench, model.clenched_palm, clench, 0)
        if clench > 0:
            flat = _cupped(flat, model.cupping, clench)
        palm = cv2.warpPerspective(flat, warp, frame[box].shape[1::-1])
        cover = palm[..., 3] / np.float32(255)
        _blend(frame[box], cv2.cvtColor(palm, cv2.COLOR_BGRA2BGR), cover)


def _cupped(palm: np.ndarray, cupping: np.ndarray, clench: float) -> np.ndarray:
    """Closing fingers drag the skin with them, and not all of it alike."""
    rows, columns = cupping.shape[:2]
    places = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + clench * cupping
    return np.vstack(
        [cv2.remap(palm, places.astype(np.float32), None, cv2.INTER_LINEAR), palm[rows:]]
    )


def _draw_fingers(frame: np.ndarray, model: skin.Model, pose: Pose) -> None:
    size = frame.shape[1], frame.shape[0]
    joints, pads = bend_fingers(model.skeleton, pose)
    joints, scales = project(joints, pose, size)
    pads = pads @ rotation(pose).T
    radii = model.skeleton.radii[:, None] * TAPER * scales
    starts_mm = np.pad(model.skeleton.lengths.cumsum(axis=1), ((0, 0), (1, 0)))
    depths = np.full(frame.shape[:2], np.inf, np.float32)
    for finger, bone in np.ndindex(5, 3):
        ends = np.s_[finger, bone : bone + 2]
        box = _bounds(joints[ends], radii[ends].max() + 1, size)
        if box is None or (finger, bone) == (0, 0):
            continue
        along, around, depth, facing, cover = _trace_bone(
            box, joints[ends], radii[ends], pads[finger, bone]
        )
        along_mm = float(starts_mm[finger, bone]) + along * float(
            model.skeleton.lengths[finger, bone]
        )
        # A finger fades in from the palm, which hides the join.
        root_mm = float(starts_mm[0, 1]) if finger == 0 else 6.0
        cover *= np.clip((along_mm - root_mm) / 10, 0, 1) * (depth < depths[box])
        np.copyto(depths[box], depth, where=cover > 0.99)
        colours = cv2.remap(
            model.fingers,
            (finger + 0.5 + around) * (skin.FINGER_MM[0] * skin.PIXELS_PER_MM),
            (along_mm + skin.FINGER_MARGIN_MM) * skin.PIXELS_PER_MM,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        shade = 1 - (0.38 + 0.25 * pose.bend) * (1 - facing)
        lit = cv2.multiply(colours, cv2.merge([shade, shade, 0.2 + 0.8 * shade]), dtype=cv2.CV_8U)
        _blend(frame[box], lit, cover)


def _trace_bone(
    box: tuple[slice, slice], ends: np.ndarray, radii: np.ndarray, pad: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Meet a rod with round ends at each pixel of the box.

    Returns how far along the rod that is (0 to 1 between its joints), how far around it (in turns
    from the pad), its depth, how squarely it faces the camera, and how much of the pixel it covers.
    """
    start, rod = ends[0].astype(np.float32), (ends[1] - ends[0]).astype(np.float32)
    near, far = radii.astype(np.float32)
    length, seen_length = np.linalg.norm(rod), np.maximum(np.linalg.norm(rod[:2]), 0.01)
    y = np.arange(box[0].start, box[0].stop, dtype=np.float32)[:, None] - start[1]
    x = np.arange(box[1].start, box[1].stop, dtype=np.float32) - start[0]

    # The ball, of all those along the rod, that is nearest to the camera at this pixel.
    ahead, aside = (x * rod[0] + y * rod[1]) / seen_length, (x * rod[1] - y * rod[0]) / seen_length
    bulge = np.sqrt(np.maximum(near**2 - aside**2, 0))
    t = np.clip((ahead - bulge * rod[2] / length) / seen_length, 0, 1)
    radius = near + t * (far - near)
    x, y = x - t * rod[0], y - t * rod[1]
    off_centre = x * x + y * y
    height = np.sqrt(np.maximum(radius**2 - off_centre, 0))

    def toward(direction: np.ndarray) -> np.ndarray:
        across, down, away = direction.astype(np.float32)
        return x * across + y * down - height * away

    return (
        t + toward(rod) / length**2,
        np.arctan2(toward(np.cross(pad, rod / length)), toward(pad)) / (2 * np.pi),
        start[2] + t * rod[2] - height,
        height / radius,
        np.clip(radius - np.sqrt(off_centre), 0, 1),
    )
