import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, draw_still, hand_points
from kiosk_admin.enrolment.pictures import UnreadableFile, find_in_picture, read_picture

FRAME = draw_still(1, size=(320, 240))
PICTURE = Image.fromarray(FRAME[..., ::-1])
SUFFIXES = [".jpg", ".png", ".webp", ".heic", ".avif", ".tif", ".bmp"]
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def assert_reads_as(path, expected):
    frame = read_picture(path)
    assert (frame.shape, frame.dtype) == (expected.shape, np.uint8)
    assert cv2.absdiff(frame, expected).mean() < 4


def reason_for(path):
    with pytest.raises(UnreadableFile) as refusal:
        read_picture(path)
    assert str(path) in str(refusal.value)
    return refusal.value.reason


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_picture_is_read_by_its_content_whatever_its_name(tmp_path, suffix):
    PICTURE.save(tmp_path / f"hand{suffix}")
    assert_reads_as((tmp_path / f"hand{suffix}").rename(tmp_path / "Zoë 手.JPEG"), FRAME)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_exif_orientation_comes_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PICTURE.transpose(STORED[orientation]).save(tmp_path / f"a{suffix}", exif=exif.tobytes())
    assert_reads_as(tmp_path / f"a{suffix}", FRAME)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("CMYK", ".jpg"), ("CMYK", ".tif"), ("L", ".jpg"), ("P", ".png"), ("LA", ".png")],
)
def test_every_colour_mode_gives_its_colours(tmp_path, mode, suffix):
    picture = PICTURE.convert(mode)
    picture.save(tmp_path / f"a{suffix}")
    assert_reads_as(tmp_path / f"a{suffix}", np.asarray(picture.convert("RGB"))[..., ::-1])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [[1], [0, 1, 2]])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix, channels):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), FRAME[..., channels].astype(np.uint16) * 257)
    assert_reads_as(tmp_path / f"a{suffix}", FRAME[..., (channels * 3)[:3]])


def test_what_is_transparent_is_not_seen(tmp_path):
    alpha = np.full(FRAME.shape[:2], 255, np.uint8)
    alpha[:, :160] = 0
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([FRAME, alpha]))
    expected = FRAME.copy()
    expected[:, :160] = 128
    assert_reads_as(tmp_path / "a.png", expected)


def test_48_megapixels_come_at_a_reduced_scale(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), cv2.resize(FRAME, (8000, 6000)))
    assert_reads_as(tmp_path / "a.jpg", cv2.resize(FRAME, (1000, 750)))


@pytest.mark.parametrize(("nearness", "width"), [(1.1, 1200), (0.55, 2400)])
def test_a_hand_keeps_600_pixels_when_the_file_has_them(tmp_path, nearness, width):
    pose = Pose(nearness=nearness)
    cv2.imwrite(str(tmp_path / "a.jpg"), draw_hand(1, pose, draw_room((2400, 1800))))
    frame, hand = find_in_picture(tmp_path / "a.jpg", HandFinder())
    assert frame.shape[1] == width
    assert np.ptp(hand.outline, axis=0).max() >= 600
    assert np.abs(hand.outline - hand_points(1, pose, frame.shape[1::-1])[:, :2]).mean() < 15


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
def test_a_cut_off_file_is_refused(tmp_path, suffix, kept):
    path = tmp_path / f"a{suffix}"
    PICTURE.save(path)
    os.truncate(path, int(path.stat().st_size * kept))
    assert "damaged" in reason_for(path)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(tmp_path, progressive):
    PICTURE.save(path := tmp_path / "a.jpg", progressive=progressive)
    os.truncate(path, path.stat().st_size - 2)
    assert_reads_as(path, FRAME)


def test_a_jpeg_whose_second_half_is_zeros_is_refused(tmp_path):
    PICTURE.save(path := tmp_path / "a.jpg")
    size = path.stat().st_size
    os.truncate(path, size // 2)
    os.truncate(path, size)
    assert "damaged" in reason_for(path)


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_unreadable_exif_is_no_damage(tmp_path, suffix):
    PICTURE.save(tmp_path / f"a{suffix}", exif=b"Exif\0\0nonsense")
    assert_reads_as(tmp_path / f"a{suffix}", FRAME)


@pytest.mark.parametrize("kind", [b"tEXt", b"zTXt", b"tIME", b"iCCP"])
def test_a_bad_checksum_outside_a_pngs_pixels_is_no_damage(tmp_path, kind):
    PICTURE.save(path := tmp_path / "a.png")
    png = path.read_bytes()
    png = png[:33] + struct.pack(">I", 7) + kind + b"Title\0a" + bytes(4) + png[33:]
    path.write_bytes(png)
    assert_reads_as(path, FRAME)
    path.write_bytes(png[: len(png) // 2])
    assert "damaged" in reason_for(path)


def test_an_empty_or_missing_file_and_a_folder_are_each_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    reasons = [reason_for(tmp_path / name) for name in ("empty.jpg", "gone.jpg", ".")]
    assert reasons == ["the file is empty", "no such file", "not a file"]


def test_an_oversized_picture_is_refused_from_its_header(tmp_path):
    PICTURE.save(tmp_path / "a.png")
    png = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    (tmp_path / "a.png").write_bytes(png)
    assert "too large: 60000 x 60000 pixels" in reason_for(tmp_path / "a.png")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("samples") / f"a{suffix}" for suffix in SUFFIXES]
    for path in paths:
        PICTURE.resize((64, 48)).save(path)
    return paths


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_gives_a_picture_or_a_reason(samples, data):
    sample = data.draw(st.sampled_from(samples))
    content = bytearray(sample.read_bytes())
    for place, value in data.draw(
        st.dictionaries(st.integers(0, 300), st.integers(0, 255))
    ).items():
        content[place % len(content)] = value
    sample.with_stem("damaged").write_bytes(content)
    try:
        assert read_picture(sample.with_stem("damaged")).shape[2] == 3
    except UnreadableFile as error:
        assert error.reason
