import os
from fractions import Fraction

import av
import numpy as np
import pytest

from kiosk_admin.enrolment.pictures import UnreadableFile
from kiosk_admin.enrolment.video_files import sample_frames

RATE = 10
FRAMES = 40
KINDS = [
    ("mp4", "libx264"),
    ("mov", "libx264"),
    ("mkv", "libx264"),
    ("avi", "mpeg4"),
    ("webm", "libvpx-vp9"),
]


def write(path, codec="libx264", *, trimmed=0, sound_seconds=0, rotation=0):
    """A clip of noise with a white top. A trimmed one keeps the frames before its start."""
    rng = np.random.default_rng(0)
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(path, "w", options=options) as file:
        video = file.add_stream(codec, RATE, width=64, height=64, pix_fmt="yuv420p")
        if rotation:
            video.set_display_rotation(rotation)
        sound_codec = {".webm": "libopus", ".avi": "mp2"}.get(path.suffix, "aac")
        sound = file.add_stream(sound_codec, 48_000, layout="mono") if sound_seconds else None
        for number in range(FRAMES):
            image = rng.integers(0, 100, (64, 64, 3), np.uint8)
            image[:8] = 255
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = number - trimmed, Fraction(1, RATE)
            file.mux(video.encode(frame))
        file.mux(video.encode())
        if sound:
            samples = np.zeros((1, 48_000 * sound_seconds), np.int16)
            silence = av.AudioFrame.from_ndarray(samples, layout="mono")
            silence.sample_rate, silence.pts = 48_000, 0
            file.mux(sound.encode(silence) + sound.encode())
    return path


def count(path):
    return len(list(sample_frames(path, 0)))


def test_a_video_trimmed_without_encoding_it_again_gives_the_frames_that_it_plays(tmp_path):
    assert count(write(tmp_path / "a.mp4", trimmed=25)) == FRAMES - 25


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, suffix, codec):
    assert count(write(tmp_path / f"a.{suffix}", codec, sound_seconds=9)) == FRAMES


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
def test_a_video_that_lost_its_second_half_is_damaged(tmp_path, suffix, codec):
    path = write(tmp_path / f"a.{suffix}", codec)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(UnreadableFile, match="cut off or damaged"):
        count(path)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "libsvtav1"), ("mp4", "libx265"), ("mts", "libx264"), ("wmv", "wmv2")],
)
def test_other_kinds_of_video_give_every_frame(tmp_path, suffix, codec):
    assert count(write(tmp_path / f"a.{suffix}", codec)) == FRAMES


@pytest.mark.parametrize(
    ("rotation", "white"), [(0, np.s_[:6]), (90, np.s_[:, :6]), (180, np.s_[-6:])]
)
def test_a_video_is_turned_as_a_player_would_turn_it(tmp_path, rotation, white):
    frames = list(sample_frames(write(tmp_path / "a.mp4", rotation=rotation), 1))
    assert frames[0][white].min() > 200


def test_a_playlist_named_like_a_video_is_not_followed(tmp_path):
    write(tmp_path / "a.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(UnreadableFile):
        count(tmp_path / "list.mp4")
