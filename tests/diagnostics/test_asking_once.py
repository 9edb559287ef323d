import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kiosk.config import load_config
from kiosk.control import sockets
from kiosk.diagnostics.checks.doctor import examine
from kiosk.diagnostics.checks.status import gather_overview
from tests.support.door import write_config


@pytest.mark.parametrize("command", [gather_overview, lambda path: list(examine(path))])
def test_a_door_that_gives_no_answer_is_asked_only_once(tmp_path, command):
    config = load_config(path := write_config(tmp_path))
    config.state_dir.mkdir()
    address = config.socket_path("look")

    def hang_up_on_each(listener):
        asked = []
        while True:
            with listener.accept()[0] as client:
                if not (line := client.recv(4096)):
                    return asked
                asked.append(json.loads(line)["type"])

    with sockets.listen(address) as listener, ThreadPoolExecutor() as pool:
        asked = pool.submit(hang_up_on_each, listener)
        try:
            command(path)
        finally:
            sockets.connect(address).close()
    assert asked.result() == ["AskStatus"]
