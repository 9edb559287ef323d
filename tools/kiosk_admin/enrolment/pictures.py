"""Read pictures as people bring them: any orientation, colour mode, depth and size."""

import io
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from kiosk.errors import KioskError
from kiosk.files import exists, is_file
from kiosk.vision.finder import HandFinder, nearest_is_in_doubt
from kiosk.vision.hand import Hand
from kiosk.vision.quality import Problem
from kiosk_admin.enrolment.shots import explain

MAX_PICTURE_BYTES = 400_000_000
MAX_PIXELS = 120_000_000
SHORT_SIDE_PIXELS = 720  # a large picture is halved for as long as it keeps this many
HAND_PIXELS = 600  # unless that leaves the hand fewer than this across

DAMAGED = "the file is cut off or damaged; copy it again"
TWO_HANDS = Problem("two hands in view", "one_hand", "neither is clearly nearer")

FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
JPEG_REDUCTIONS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}

# Once a block this large has been freed, glibc keeps the memory of one picture for the next.
# Asking the system for it anew takes as long as decoding the picture.
np.empty(30 << 20, np.uint8)
pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS takes its place, with a clearer message


class UnreadableFile(KioskError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:  # it comes back from worker processes
        return UnreadableFile, (self.path, self.reason)


def check_file(path: Path) -> int:
    """Return the size of a file that is there and has something in it."""
    if not is_file(path):  # opening a pipe would wait for ever
        raise UnreadableFile(path, "not a file" if exists(path) else "no such file")
    if not (size := path.stat().st_size):
        raise UnreadableFile(path, "the file is empty")
    return size


def read_picture(path: Path) -> np.ndarray:
    """Return the picture upright, as BGR. A very large one comes at a reduced scale."""
    return _read(path)[0]


def find_in_picture(path: Path, finder: HandFinder) -> tuple[np.ndarray, Hand | None]:
    """Return the picture, at a scale that keeps the detail of its nearest hand, and that hand."""
    frame, reduction = _read(path)
    hands = finder.find_all(frame)
    if not hands:
        return frame, None
    if nearest_is_in_doubt(hands):
        raise UnreadableFile(path, explain(TWO_HANDS))
    hand = hands[0]
    across = float(np.ptp(hand.points[:, :2], axis=0).max()) * reduction
    finer = _reduction(across, HAND_PIXELS)
    if finer >= reduction:
        return frame, hand
    frame, _ = _read(path, finer)
    return frame, Hand(hand.points * (reduction / finer), hand.world, hand.presence, hand.rightness)


def _reduction(pixels: float, wanted: int) -> int:
    return max(factor for factor in JPEG_REDUCTIONS if factor == 1 or pixels / factor >= wanted)


def _read(path: Path, reduction: int | None = None) -> tuple[np.ndarray, int]:
    try:
        size = check_file(path)
        with _open(path, size) as picture:
            if size > MAX_PICTURE_BYTES or picture.width * picture.height > MAX_PIXELS:
                raise UnreadableFile(
                    path,
                    f"the picture is too large: {picture.width} x {picture.height} pixels and "
                    f"{size / 1e6:.0f} MB, where the limits are {MAX_PIXELS / 1e6:.0f} megapixels "
                    f"and {MAX_PICTURE_BYTES / 1e6:.0f} MB",
                )
            reduction = reduction or _reduction(min(picture.size), SHORT_SIDE_PIXELS)
            if picture.format in ("JPEG", "MPO"):
                return _decode_jpeg(path, reduction), reduction
            return _decode(picture, reduction), reduction
    except UnidentifiedImageError as error:
        raise UnreadableFile(path, "not a picture, or a damaged one") from error
    # Pillow's and libheif's decoders raise each of these on a damaged file.
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, cv2.error) as error:
        reason = getattr(error, "strerror", None) or DAMAGED
        raise UnreadableFile(path, reason) from error


def _open(path: Path, size: int) -> Image.Image:
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        with path.open("rb") as file:
            if size > MAX_PICTURE_BYTES or file.read(len(PNG_SIGNATURE)) != PNG_SIGNATURE:
                raise
            return Image.open(io.BytesIO(_without_broken_extras(file)), formats=["PNG"])


def _without_broken_extras(png: BinaryIO) -> bytes:
    """Leave out optional chunks, such as text, whose checksum is wrong. They hold no pixels."""
    kept = [PNG_SIGNATURE]
    while len(head := png.read(8)) == 8 and head[4:].isalpha() and head[4:] != b"IDAT":
        kind = head[4:]
        body, checksum = png.read(min(int.from_bytes(head[:4]), MAX_PICTURE_BYTES)), png.read(4)
        if kind[:1].isupper() or zlib.crc32(kind + body) == int.from_bytes(checksum):
            kept.append(head + body + checksum)
    return b"".join([*kept, head, png.read()])


def _decode_jpeg(path: Path, reduction: int) -> np.ndarray:
    """OpenCV takes a third less time than Pillow, and also follows the EXIF orientation."""
    frame = cv2.imdecode(np.fromfile(path, np.uint8), JPEG_REDUCTIONS[reduction])
    return _decode_unended_jpeg(path, reduction) if frame is None else frame


def _decode_unended_jpeg(path: Path, reduction: int) -> np.ndarray:
    """Some cameras leave out the end marker. If no pixel is missing, padding changes none."""
    content = path.read_bytes().rstrip(b"\x00\xff")
    one, other = (
        _decode(Image.open(io.BytesIO(content + 64 * padding + b"\xff\xd9")), reduction)
        for padding in (b"\x00", b"\xaa")
    )
    if not np.array_equal(one, other):
        raise EOFError
    return one


def _decode(picture: Image.Image, reduction: int) -> np.ndarray:
    picture.load()
    with suppress(SyntaxError):  # unreadable EXIF costs no pixel, and a hand is found any way up
        ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey, and not scale it
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        backdrop = Image.new("RGBA", picture.size, "grey")
        picture = Image.alpha_composite(backdrop, picture.convert("RGBA"))
    return cv2.cvtColor(np.asarray(picture.convert("RGB").reduce(reduction)), cv2.COLOR_RGB2BGR)
