import shutil
from pathlib import Path

import pytest

from kiosk.door.stored.overrides import CHECKSUM, Overrides, load_overrides, save_overrides

FORMAT_1 = Path(__file__).parents[1] / "fixtures/overrides-1"


def test_overrides_of_format_1_open():
    assert load_overrides(FORMAT_1) == Overrides(
        lockdown=True, hours_ended=True, blocked=frozenset({"2a93e549"})
    )


def test_any_id_can_be_blocked_and_stays_inside_the_folder(tmp_path):
    for overrides in (Overrides(blocked=frozenset({"../up", "50%", "é"})), Overrides()):
        save_overrides(tmp_path, overrides)
        assert load_overrides(tmp_path) == overrides
        folder, checksum = sorted(path.name for path in tmp_path.iterdir())
        assert (folder, checksum.startswith(CHECKSUM)) == ("overrides", True)


@pytest.mark.parametrize("gone", ["overrides", "overrides/v1-lockdown", "overrides/v1-blocked-a"])
def test_the_loss_of_any_override_is_noticed(tmp_path, gone):
    save_overrides(tmp_path / "state", Overrides(lockdown=True, blocked=frozenset("ab")))
    (tmp_path / "state" / gone).rename(tmp_path / "elsewhere")
    assert load_overrides(tmp_path / "state").lost


def test_a_door_that_never_stored_any_has_lost_nothing(tmp_path):
    assert load_overrides(tmp_path) == Overrides()


def test_overrides_from_before_there_were_checksums_are_guarded_from_the_first_start(new_door):
    door = new_door()
    shutil.copytree(FORMAT_1, door.config.state_dir, dirs_exist_ok=True)
    assert door.start().faults() == {}
    door.stop()
    shutil.rmtree(door.config.state_dir / "overrides")
    assert load_overrides(door.config.state_dir).lost
