from pathlib import Path

from kiosk.door.stored.overrides import Overrides, load_overrides, save_overrides


def test_overrides_of_format_1_open():
    assert load_overrides(Path(__file__).parents[1] / "fixtures/overrides-1") == Overrides(
        lockdown=True, hours_ended=True, blocked=frozenset({"2a93e549"})
    )


def test_any_id_can_be_blocked_and_stays_inside_the_folder(tmp_path):
    for overrides in (Overrides(blocked=frozenset({"../up", "50%", "é"})), Overrides()):
        save_overrides(tmp_path, overrides)
        assert load_overrides(tmp_path) == overrides
        assert [path.name for path in tmp_path.iterdir()] == ["overrides"]
