import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import cv2
import msgspec
import numpy as np
import pytest

from kiosk.config import load_config
from kiosk.control import sockets
from kiosk.ipc.messages import FromRecogniser, Heartbeat, SourceEnded, Trouble, encode_line
from kiosk.recogniser.pictures import AskPicture, NoPictures, watch_pictures
from kiosk_admin.demo.synthetic import Pose, draw_hand, draw_room, write_video
from tests.support.door import write_config
from tests.support.programs import wait_for
from tests.support.site import enrolled_site, install_site

SIZE = (800, 600)


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """A hand held still for two minutes, at a low rate to keep it small."""
    frames = [draw_hand(1, Pose(), draw_room(SIZE))] * 360
    return write_video(tmp_path_factory.mktemp("video") / "hand.mp4", frames, rate=3)


@contextmanager
def recogniser(folder, source, **settings):
    path = write_config(folder, source, **settings)
    (folder / "state").mkdir(exist_ok=True)
    command = [sys.executable, "-m", "kiosk.recogniser", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        messages = []

        def read():
            for line in process.stdout:
                messages.append(msgspec.json.decode(line, type=FromRecogniser))

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield SimpleNamespace(
                process=process,
                config=load_config(path),
                messages=messages,
                beats=lambda: [beat for beat in messages if isinstance(beat, Heartbeat)],
            )
        finally:
            process.kill()
            reader.join()


def test_pictures_are_served_past_bad_clients_until_stdin_closes(tmp_path, long_video):
    with recogniser(tmp_path, long_video) as running:
        wait_for(running.beats)
        path = running.config.socket_path("pictures")
        with sockets.connect(path) as deaf, sockets.connect(path) as babbler:
            deaf.sendall(encode_line(AskPicture(full=True)) * 100)
            babbler.sendall(b"x" * 200 + b"\n")
            assert babbler.recv(1, socket.MSG_WAITALL) == b""
            for full, shape in ((False, (480, 640, 3)), (True, (600, 800, 3))):
                with closing(watch_pictures(running.config, full)) as pictures:
                    first, second = next(pictures), next(pictures)
                assert cv2.imdecode(np.frombuffer(second.jpeg, np.uint8), 1).shape == shape
                assert second.captured_at > first.captured_at
                assert (second.width, second.height, len(second.landmarks)) == (*SIZE, 21)
        assert path.stat().st_mode & 0o777 == 0o600
        running.process.stdin.close()
        assert running.process.wait(30) == 0
    with pytest.raises(NoPictures, match="kiosk doctor"):
        next(watch_pictures(running.config))


def test_bundles_come_and_go_with_no_restart_and_no_socket_is_needed(tmp_path, long_video):
    site, state = enrolled_site(tmp_path / "site"), tmp_path / "state"
    with recogniser(tmp_path, long_video, top={"socket_dir": "missing"}) as running:

        def wait_for_bundle(number):
            wait_for(lambda: running.beats() and running.beats()[-1].bundle_number == number)

        wait_for_bundle(None)
        wait_for_bundle(number := install_site(site, state))
        (state / "bundles" / str(number) / "gallery" / "codes.bin").write_bytes(b"damaged")
        wait_for_bundle(None)
        wait_for_bundle(install_site(site, state))
    troubles = [message for message in running.messages if isinstance(message, Trouble)]
    assert {trouble.part for trouble in troubles} == {"bundle"}
    assert any("damaged" in (trouble.cause or "") for trouble in troubles)
    assert troubles[-1].cause is None


def test_a_missing_camera_is_reported_and_ends_the_process(tmp_path):
    with recogniser(tmp_path, tmp_path / "gone.mp4") as running:
        running.process.wait(30)
    assert running.messages[-1].part == "camera"
    assert "gone.mp4 is missing" in running.messages[-1].cause
    assert SourceEnded() not in running.messages
    assert running.config.socket_path("pictures").stat().st_mode & 0o777 == 0o600
