"""One frame, with what the door makes of it drawn on."""

import cv2
import numpy as np

from kiosk.diagnostics.camera.aiming import figures_line, figures_of
from kiosk.diagnostics.camera.picture import decode
from kiosk.recogniser.pictures import Picture
from kiosk.vision.hand import FINGERS, THUMB, WRIST

GREEN, AMBER, WHITE = (120, 230, 80), (60, 190, 255), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(picture: Picture, suffix: str) -> bytes:
    """The caption goes below the frame, so that it hides nothing."""
    image = decode(picture, cv2.IMREAD_COLOR)
    height, width = image.shape[:2]
    pen = max(1, width // 480)
    if picture.landmarks:
        colour = AMBER if picture.problem else GREEN
        points = np.rint(picture.landmarks).astype(np.int32)
        bones = [points[[WRIST, *finger]] for finger in (THUMB, *FINGERS)]
        cv2.polylines(image, bones, False, colour, pen, cv2.LINE_AA)
        for point in points.tolist():
            cv2.circle(image, point, 3 * pen, colour, -1, cv2.LINE_AA)
    cv2.drawMarker(image, (width // 2, height // 2), WHITE, cv2.MARKER_CROSS, 16 * pen, pen)
    caption = f"{width}x{height}, {figures_line(figures_of(picture))}"
    (text_width, _), _ = cv2.getTextSize(caption, FONT, 1, 1)
    band = np.zeros((width // 20, width, 3), np.uint8)
    scale = min(width / 1100, 0.96 * width / text_width)
    cv2.putText(band, caption, (width // 50, width // 30), FONT, scale, WHITE, 1, cv2.LINE_AA)
    return cv2.imencode(suffix, np.vstack([image, band]))[1].tobytes()
