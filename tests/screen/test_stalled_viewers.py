import socket
from itertools import chain
from urllib.parse import urlsplit

import pytest

from kiosk.control import sockets
from kiosk.ipc.messages import encode_line
from kiosk.recogniser.pictures import AskPicture
from kiosk_admin.demo.synthetic import draw_room, walk_up_frames, write_video
from tests.support.door import RunningDoor, write_config
from tests.support.programs import wait_for
from tests.support.screen import serving
from tests.support.site import SEEDS, enrolled_site, install_site


@pytest.mark.slow
def test_viewers_that_ask_for_pictures_and_never_read_them_keep_nobody_out(tmp_path):
    frames = chain([draw_room((640, 480))] * 45, walk_up_frames(SEEDS["Ada"], linger=1))
    config = write_config(
        tmp_path, write_video(tmp_path / "clip.mp4", frames), door={"unlock_seconds": 0.5}
    )
    install_site(enrolled_site(tmp_path / "site"), tmp_path / "state")
    with serving(config) as (url, _), socket.socket() as page, RunningDoor(config) as door:
        page.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        page.connect(("127.0.0.1", urlsplit(url).port))
        page.sendall(b"GET /stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_for(lambda: door.status().camera)
        with sockets.connect(door.config.socket_path("pictures")) as viewer:
            viewer.sendall(encode_line(AskPicture(full=True)) * 200)
            door.process.wait(120)
        assert door.relay_moves() == [True, False]
        assert [(event.kind, event.person) for event in door.events("granted", "fault")] == [
            ("granted", "Ada")
        ]
