"""Only the pictures group may watch. Debian's own logins stand in for a door's."""

import os
import pwd
import socket
from urllib.parse import urlsplit

import pytest

from kiosk.screen.viewers import user_at
from tests.support.door import write_config
from tests.support.programs import missing
from tests.support.screen import serving


def socket_of(login):
    if os.geteuid():
        missing("root")
    os.seteuid(pwd.getpwnam(login).pw_uid)
    try:
        return socket.socket()
    finally:
        os.seteuid(0)


@pytest.mark.parametrize(("group", "allowed"), [("daemon", {"daemon"}), (None, set())])
def test_a_login_outside_the_pictures_group_gets_no_stream(tmp_path, group, allowed):
    door = {"pictures_group": group} if group else {}
    with serving(write_config(tmp_path, top={"socket_dir": "run"}, door=door)) as (url, _):
        for login in ("daemon", "nobody"):
            with socket_of(login) as client, client.makefile("rb") as answer:
                client.connect(("127.0.0.1", urlsplit(url).port))
                client.sendall(b"GET /stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert answer.readline().split()[1] == (b"200" if login in allowed else b"403")


def test_a_closed_connection_does_not_pass_for_roots():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as client:
        client.connect(server := listener.getsockname())
        address = client.getsockname()
        assert user_at(address, server) == os.geteuid()
        client.close()
        assert user_at(address, server) is None
