"""`kiosk record`, `kiosk replay`, and the lamp's part of `kiosk wiring-test`."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.camera_model import Conditions, ModelCamera
from benchmarks.liveness.lamp import flickering
from kiosk.attempt import reasons
from kiosk.config import load_config
from kiosk.diagnostics.lamp_strength import judge_lamp
from kiosk.diagnostics.recordings.file import frames_of, read_recording, write_recording
from kiosk.errors import KioskError
from kiosk.recogniser.recording import Decision, Recording, Setup, Shot, until_decision
from kiosk_admin.demo.synthetic import write_video
from tests.lamp.test_meter import OUTLINE
from tests.support import pipeline
from tests.support.door import write_config
from tests.support.programs import json_lines, kiosk, wait_for
from tests.support.site import SEEDS, STRANGER, enrolled_site, install_site, walk_up


def jpeg_of(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def grey_recording(seconds=2.5, level=110, **conditions):
    conditions, lamp = Conditions(**conditions), flickering(3, seconds)
    camera, shots = ModelCamera(conditions, lamp, np.random.default_rng(0)), []
    for now in np.arange(0, seconds, 1 / conditions.frames_per_second):
        frame = camera.film(np.full((64, 64, 3), level, np.uint8), now + 1e-3)
        if now == 0:
            camera.set_exposure(conditions.shutter_seconds, 1)
        ticks = [] if shots else lamp.since(-1)
        shots.append(
            Shot(jpeg_of(frame.image), frame.captured_at, True, ticks, OUTLINE.tolist(), None)
        )
    return Recording(Setup("0", "", True, None), shots)


def saved(recording, path):
    with path.open("wb") as file:
        write_recording(file, recording)
    return path


@pytest.mark.parametrize(
    ("conditions", "level", "words"),
    [
        ({}, "ok", "enough"),
        ({"lamp": 0.2}, "warning", "nearer"),
        ({"lamp": 0.0}, "fault", "no hand will get in"),
        ({"level": 255, "ripple": 0}, "fault", "further"),
        ({"frames_per_second": 10}, "warning", "frames_per_second"),
        ({"seconds": 0.5}, "warning", "for longer"),
    ],
)
def test_the_lamp_is_judged_on_a_hand_with_what_to_change(conditions, level, words):
    finding = judge_lamp(grey_recording(**conditions))
    assert finding.level == level
    assert words in f"{finding.text} {finding.remedy}"


def test_only_the_next_whole_attempt_is_recorded():
    def feed(story):
        """A letter a frame: idle, in an attempt, or decided."""
        for number, letter in enumerate(story):
            decision = Decision(True, "", "") if letter == "d" else None
            yield Shot(b"", number, letter == "a", [], None, decision)

    under_way, passing_by, wanted = "aad.", "a..", "aad"
    shots = until_decision(feed(under_way + passing_by + wanted + ".aad"), deadline=np.inf)
    assert [shot.captured_at for shot in shots] == [6, 7, 8, 9]
    assert until_decision(feed("..aad"), deadline=0) is None


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-20], "damaged"),
        (lambda data: data[: data.rindex(b"\n", 0, -1) + 1], "damaged"),
        (lambda data: data.replace(b"recording 1 ", b"recording 2 "), "newer release"),
        (lambda data: data.replace(b"recording 1 ", b"recording 1 99999"), "larger than any"),
        (lambda data: data.replace(b'"chance":1.0', b'"chance":0'), "damaged"),
        (lambda data: data.replace(b'"jpeg":"/9j/', b'"jpeg":"AAAA'), "frame 1"),
    ],
    ids=["cut", "a frame short", "newer", "huge", "odds", "no picture"],
)
def test_a_damaged_recording_is_refused_with_its_cause(tmp_path, damage, words):
    path = saved(grey_recording(0.2), tmp_path / "a")
    assert len(list(frames_of(read_recording(path)))) == 6
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(KioskError, match=words):
        list(frames_of(read_recording(path)))


@pytest.mark.parametrize("size", [(64, 5000), (72, 64)], ids=["huge", "another size"])
def test_a_frame_of_the_wrong_size_is_refused(size):
    recording = grey_recording(0.2)
    number = 0 if size[1] > 4096 else 1
    jpeg = jpeg_of(np.zeros((*size, 3), np.uint8))
    recording.shots[number] = copy.replace(recording.shots[number], jpeg=jpeg)
    with pytest.raises(KioskError, match=f"frame {number + 1}"):
        list(frames_of(recording))


def test_a_recording_of_version_1_opens():
    recording = read_recording(Path(__file__).parents[1] / "fixtures/recording-1/grey.recording")
    assert [frame.image.shape for frame, _ in frames_of(recording)] == [(64, 64, 3)] * 3
    assert any(tick.lit for tick in recording.shots[0].ticks)


def test_with_the_door_stopped_nothing_is_recorded_and_an_old_file_is_kept(tmp_path):
    (old := tmp_path / "old").write_text("kept")
    done = kiosk(write_config(tmp_path), "record", old, exit_code=1)
    assert "kiosk doctor" in done.stderr
    assert old.read_text() == "kept"


@pytest.mark.slow
def test_a_video_is_replayed_with_no_pins_and_no_log(tmp_path):
    config, video = write_config(tmp_path), walk_up(SEEDS["Ada"], STRANGER)
    assert "no bundle" in kiosk(config, "replay", video, exit_code=1).stderr
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    before = sorted((tmp_path / "state").rglob("*"))
    said = json_lines(kiosk(config, "replay", video, "--json"))
    assert [(each["accepted"], each["person"]) for each in said] == [(True, "Ada"), (False, None)]
    assert sorted((tmp_path / "state").rglob("*")) == before
    assert "cannot be read as a video" in kiosk(config, "replay", config, exit_code=1).stderr


@pytest.mark.slow
@pytest.mark.real_time
def test_a_real_doors_attempt_is_recorded_and_replayed_and_its_lamp_measured(tmp_path):
    # Played slowly, and after a pause in which each command can connect.
    frames = pipeline.walk_up(SEEDS["Ada"])
    video = write_video(tmp_path / "a.mp4", frames[:1] * 100 + frames + frames[:1] * 20, rate=12)
    shining = {"simulated_reflection": 0.2}
    path = write_config(tmp_path, video, board={"lamp_pin": 18}, recognition=shining)
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    program, file = [sys.executable, "-m", "kiosk", "--config", path], tmp_path / "a.recording"
    with subprocess.Popen([*program, "run"]) as door:
        wait_for(load_config(path).socket_path("pictures").exists)
        with subprocess.Popen([*program, "record", file]) as recorder:
            tested = kiosk(path, "wiring-test", "lamp", "--json", input="y\n")
        door.terminate()
    assert recorder.returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    [finding] = json.loads(tested.stdout)["findings"]
    assert finding["text"].startswith(("adds 4", "adds 5"))
    assert "accepted  Ada" in kiosk(path, "replay", file).stdout

    recording = read_recording(file)
    unlit = [copy.replace(shot, ticks=[]) for shot in recording.shots]
    saved(Recording(recording.setup, unlit), file)
    assert reasons.NO_REFLECTION in kiosk(path, "replay", file).stdout
