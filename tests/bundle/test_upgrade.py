"""A site and a door of release 0.1.0.

The site is a backup with one right of each kind. After it, Ben lost his card and Dev was added.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kiosk.bundle.installed import load_installed
from kiosk.bundle.state import memory_loss, note_earlier_install
from kiosk.errors import KioskError
from kiosk_admin.backup.lost_builds import WouldUndo
from kiosk_admin.operations.fleet.doors import door_states, take_check_in
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import run
from tests.support.bundles import StillDoor, built

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "ledger-1"


@pytest.fixture
def site(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db")) as db:
        db.executescript((VERSION_1 / "site.sql").read_text())
    with open_site(tmp_path) as site:
        site.set_setting("bundle_number", 21000101000000)  # later than the fixture, on any clock
        yield site


def test_a_version_1_ledger_shows_exactly_what_was_taken_away(site):
    take_check_in(site, VERSION_1 / "front.check-in", print)
    with pytest.raises(WouldUndo) as stop:
        built(site)
    assert stop.value.granted == ["Ben: card 2:2"]
    assert stop.value.dropped == ["1 whose names no door could give"]
    assert "restore" in door_states(site)[1].waits_for


def test_a_version_1_door_has_lost_nothing_and_keeps_its_memory(tmp_path, site):
    door = StillDoor(tmp_path / "front", site, "front")
    for name in ("pairing.json", "memory.json"):
        shutil.copy(VERSION_1 / name, door.state)
    assert memory_loss(door.state) is None
    with pytest.raises(KioskError, match="restored from a backup"):
        door.install(built(site))
    take_check_in(site, VERSION_1 / "front.check-in", print)
    run(site, f"build --grant-again --out {tmp_path / 'bundle'}")
    assert door.install((tmp_path / "bundle").read_bytes()).people == 3


def test_a_version_1_door_starts_with_its_bundle_and_then_notices_a_loss(tmp_path):
    state = shutil.copytree(VERSION_1.with_name("bundle-1") / "state", tmp_path / "state")
    note_earlier_install(state)
    assert (memory_loss(state), load_installed(state).number) == (None, 7)
    shutil.rmtree(state / "bundles")
    (state / "memory.json").unlink()
    assert memory_loss(state)
