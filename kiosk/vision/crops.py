"""What the site keeps of a picture: the hand and its landmarks, and nothing around it."""

from dataclasses import dataclass

import cv2
import msgspec
import numpy as np

from kiosk.vision.hand import FINGERS, INDEX, LITTLE, MIDDLE, THUMB, WRIST, Hand

MAX_PALM_PIXELS = 320  # which leaves the whole hand over 600 long
MARGIN = 0.24  # from a finger's middle line, in palm lengths
JPEG_QUALITY = 88


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    landmarks: bytes  # JSON, in the crop's pixels


class Landmarks(msgspec.Struct, frozen=True):
    points: list[list[float]]
    world: list[list[float]]
    presence: float
    rightness: float


def crop_hand(frame: np.ndarray, hand: Hand) -> Crop:
    """Cut out the hand, and blank what lies around it, since a face may be there."""
    palm = _palm_corners(hand)
    reach = np.vstack([hand.outline, palm])
    margin = MARGIN * hand.length_pixels
    corner = np.maximum(reach.min(axis=0) - margin, 0).astype(int)
    right, bottom = np.ceil(reach.max(axis=0) + margin).astype(int)
    image = frame[corner[1] : bottom, corner[0] : right]
    scale = min(1.0, MAX_PALM_PIXELS / hand.length_pixels)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def moved(points: np.ndarray) -> np.ndarray:
        return (points - corner + 0.5) * scale - 0.5

    points = np.column_stack([moved(hand.outline), hand.points[:, 2] * scale])
    hull = cv2.convexHull(moved(palm).astype(np.int32))
    fingers = [points[list(finger), :2].astype(np.int32) for finger in (THUMB, *FINGERS)]
    near = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), hull, 1)
    cv2.polylines(near, [hull], True, 1, round(2 * margin * scale))
    cv2.polylines(near, fingers, False, 1, round(2 * margin * scale))
    image = cv2.bitwise_and(image, image, mask=near)

    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    world = hand.world.astype(float).round(5).tolist()
    landmarks = Landmarks(points.round(3).tolist(), world, hand.presence, hand.rightness)
    return Crop(jpeg.tobytes(), msgspec.json.encode(landmarks))


def open_crop(crop: Crop) -> tuple[np.ndarray, Hand]:
    image = cv2.imdecode(np.frombuffer(crop.jpeg, np.uint8), cv2.IMREAD_COLOR)
    marks = msgspec.json.decode(crop.landmarks, type=Landmarks)
    points, world = np.array([marks.points, marks.world], np.float32)
    return np.asarray(image), Hand(points, world, marks.presence, marks.rightness)


def _palm_corners(hand: Hand) -> np.ndarray:
    """The wrist is one landmark, so the knuckles lend it their width."""
    knuckles = hand.outline[[INDEX[0], MIDDLE[0], LITTLE[0]]]
    wrist = hand.outline[WRIST] + 0.7 * (knuckles - knuckles.mean(axis=0))
    return np.vstack([knuckles, wrist, hand.outline[list(THUMB[:2])]])
