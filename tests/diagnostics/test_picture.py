import json
import re

import cv2
import numpy as np
import pytest

from kiosk.camera.frame import Frame
from kiosk.diagnostics.camera.picture import best_of, check_picture
from kiosk.recogniser.picture_server import View, picture_of
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, write_video
from tests.support.door import write_config
from tests.support.programs import json_lines, kiosk

ROOM = draw_room((640, 480))
BLACK = np.zeros_like(ROOM)
TILES = cv2.resize(
    np.indices((6, 8, 3)).sum(0).astype(np.uint8) % 2 * 200, (640, 480), interpolation=0
)
HAND = draw_hand(1, background=ROOM)


def blurred(image):
    return cv2.GaussianBlur(image, (0, 0), 4)


@pytest.fixture(scope="module")
def seen():
    finder = HandFinder()
    return lambda image, at=1.0: picture_of(
        View(Frame(image, at), finder.find(image), "show_hand"), False
    )


@pytest.mark.parametrize(
    ("image", "level", "text"),
    [
        (HAND, "ok", "hand is usable"),
        (cv2.resize(HAND, (1280, 960)), "ok", "hand is usable"),
        (draw_hand(1, Pose(light=0.3), BLACK + 10), "ok", "hand is usable"),
        (TILES, "ok", "no hand in view"),
        (BLACK + 5, "fault", r"too dark: .* 5, needs \d+"),
        (BLACK + 255, "fault", "too bright"),
        (blurred(HAND), "fault", r"blurred: .*\d, needs \d"),
        (blurred(TILES), "warning", "scene is blurred"),
    ],
    ids=["hand", "large", "dark on dark", "empty", "dark", "glare", "blur", "far blur"],
)
def test_a_picture_is_judged_by_its_hand_or_else_by_its_scene(seen, image, level, text):
    finding = check_picture(seen(image))
    assert finding.level == level
    assert re.search(text, finding.text)


def test_a_hand_that_is_blurred_only_as_it_comes_and_goes_is_no_fault(seen):
    images = [ROOM, blurred(HAND), HAND, blurred(HAND), ROOM]
    pictures = [seen(image, 1 + index / 10) for index, image in enumerate(images)]
    assert best_of((each for each in pictures), 2) is pictures[2]


@pytest.mark.slow
@pytest.mark.real_hands
def test_real_hands_pass_when_sharp_and_fail_when_blurred(seen, real_hands):
    for name in ("palms-coep", "palms-11k", "backs-11k", "palms-phone"):
        for path in sorted(real_hands.glob(f"{name}/*/*.jpg"))[::40]:
            image = cv2.imread(str(path))
            soft = cv2.GaussianBlur(image, (0, 0), max(image.shape) / 128)
            assert check_picture(seen(image)).level == "ok", path
            assert check_picture(seen(soft)).level != "ok", path


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path, write_video(tmp_path / "clip.mp4", [HAND] * 60))


def test_watch_reports_the_hand_with_the_daemon_stopped(config):
    readings = json_lines(kiosk(config, "watch", "--json", "--count", 2))
    assert [each["verdict"] for each in readings] == ["hand is usable"] * 2
    assert all(0 < x < 1 and 0 < y < 1 for x, y in readings[0]["hand"])


def test_snapshot_saves_one_private_frame_with_the_landmarks_drawn(config, tmp_path):
    file = tmp_path / "Door.PNG"
    file.write_text("an older one, which others could read")
    wrist = json.loads(kiosk(config, "snapshot", file, "--json").stdout)["hand"][0]
    image = cv2.imread(str(file))
    assert image[int(wrist[1] * 480), int(wrist[0] * 640)].tolist() == [120, 230, 80]
    assert file.stat().st_mode & 0o777 == 0o600


def test_snapshot_without_a_camera_names_it_and_writes_nothing(tmp_path):
    done = kiosk(write_config(tmp_path), "snapshot", tmp_path / "a.jpg", exit_code=1)
    assert "/dev/no-such-camera is missing" in done.stderr
    assert not (tmp_path / "a.jpg").exists()
