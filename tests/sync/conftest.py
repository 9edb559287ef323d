import shlex
import sys

import pytest

from kiosk.bundle.state import pair
from kiosk_admin.demo.live_doors import LOCAL_SHELL
from kiosk_admin.doors.keys import pairing_for
from kiosk_admin.doors.registry import add_door
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import run
from tests.support.door import ScriptedDoor
from tests.support.site import enrolled_site

CARDS = {"Ada": 1, "Ben": 2}


class RemoteDoor(ScriptedDoor):
    """A paired door with no bundle yet, whose network can be cut."""

    def __init__(self, folder, site, name, address="here"):
        super().__init__(folder)
        kiosk = shlex.join([sys.executable, "-m", "kiosk", "--config", str(self.config_path)])
        (folder / "kiosk").write_text(
            f"#!/bin/sh\ncd {folder}\n"
            "[ -e cut ] && { echo No route to host >&2; exit 255; }\n"
            '[ "$1" = office-link ] && echo $$ > link\n'
            f'echo "$1" >> commands\necho Welcome\nexec {kiosk} "$@"\n'
        )
        (folder / "kiosk").chmod(0o700)
        add_door(site, name, address, str(folder / "kiosk"))
        pair(self.config.state_dir, pairing_for(site, name))

    def link_pid(self):
        return int((self.folder / "link").read_text())

    def commands(self):
        return (self.folder / "commands").read_text().split()

    def answer_to_card(self, name):
        before = len(self.events("granted", "denied"))
        self.wires.present_card(CARDS[name])
        return self.wait_for_events(before + 1, "granted", "denied")[-1]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("KIOSK_SSH", LOCAL_SHELL)
    with open_site(enrolled_site(tmp_path / "site")) as site:
        run(site, "\n".join(f"card add {name} 0:{card}" for name, card in CARDS.items()))
        yield site
