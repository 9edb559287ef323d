import grp
import os

import pytest

from kiosk.control import sockets
from kiosk.errors import KioskError


def test_a_socket_that_cannot_be_finished_leaves_the_earlier_one_answering(tmp_path):
    path = tmp_path / "look.sock"
    with sockets.listen(path) as earlier:
        with pytest.raises(KioskError, match="no-such-group"):
            sockets.listen(path, "no-such-group")
        with sockets.connect(path) as client, earlier.accept()[0] as served:
            client.sendall(b"!")
            assert served.recv(1) == b"!"
    assert list(tmp_path.iterdir()) == [path]


def test_a_socket_takes_over_from_one_that_a_kill_left_half_made(tmp_path):
    path = tmp_path / "look.sock"
    sockets.listen(tmp_path / ".look.sock").close()
    with sockets.listen(path, grp.getgrgid(os.getgid()).gr_name), sockets.connect(path):
        assert path.stat().st_mode & 0o777 == 0o660
    assert list(tmp_path.iterdir()) == [path]
