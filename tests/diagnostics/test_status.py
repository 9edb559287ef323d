import json

from kiosk.control import Block, EndUnlock, Lockdown
from kiosk.diagnostics.checks.machine import Machine, check_machine, read_machine
from tests.support.door import OPEN_LOBBY, ScriptedDoor, rules_with, write_config
from tests.support.programs import kiosk, wait_for


def test_status_shows_a_healthy_door_on_one_screen(tmp_path):
    with ScriptedDoor(tmp_path, rules_with(), unlock_seconds=60) as door:
        door.trust_clock()
        door.show_hand("ada")
        door.wait_for_events(1, "granted")
        wait_for(lambda: door.status().clock_trusted)
        text = kiosk(door.config_path, "status").stdout
    parts = ("healthy", "UNLOCKED by hand", "exit button released", "30 frames/s", "2 people")
    for part in (*parts, "confirmed by", "temperature", "MB free", "granted   Ada"):
        assert part in text
    assert len(text.splitlines()) <= 24


def test_status_exits_one_without_a_bundle_but_not_for_a_lockdown(tmp_path):
    with ScriptedDoor(tmp_path) as door:
        assert "no bundle" in kiosk(door.config_path, "status", exit_code=1).stdout
        door.install(rules_with())
        door.client.act(Lockdown(True))
        door.client.act(Block("Bob"))
        result = json.loads(kiosk(door.config_path, "status", "--json").stdout)
    warnings = {each["part"] for each in result["findings"] if each["level"] == "warning"}
    assert warnings >= {"lock", "people"}
    assert (result["healthy"], result["door"]["blocked"]) == (True, ["Bob"])


def test_hours_that_were_ended_early_are_shown_and_a_stopped_door_keeps_its_name(tmp_path):
    door = ScriptedDoor(tmp_path, OPEN_LOBBY, name="lobby", continuous_duty=True)
    door.trust_clock()
    with door:
        wait_for(lambda: door.status().unlocked)
        assert "ended early" not in kiosk(door.config_path, "status").stdout
        door.client.act(EndUnlock())
        assert "opening hours were ended early" in kiosk(door.config_path, "status").stdout
        door.stop()
    assert kiosk(door.config_path, "status", exit_code=1).stdout.startswith("lobby: UNHEALTHY")


def test_status_of_a_stopped_or_misconfigured_door_is_still_json(tmp_path):
    for config, part in ((write_config(tmp_path), "daemon"), (tmp_path / "none", "configuration")):
        result = json.loads(kiosk(config, "status", "--json", exit_code=1).stdout)
        assert (result["healthy"], result["door"], result["findings"][0]["part"]) == (
            False,
            None,
            part,
        )


def test_attempts_that_cannot_be_read_are_not_shown_as_none(tmp_path):
    assert "attempts cannot be read" in kiosk(tmp_path / "none", "status", exit_code=1).stdout
    assert "No recent attempts" in kiosk(write_config(tmp_path), "status", exit_code=1).stdout


def test_heat_and_a_weak_supply_are_read_from_the_kernel(tmp_path):
    for name, value in {
        "thermal/thermal_zone0/temp": 82500,
        "hwmon/hwmon1/in0_lcrit_alarm": 1,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"{value}\n")
    machine = read_machine(tmp_path / "not yet made", classes=tmp_path)
    assert machine.temperature_celsius == 82.5
    levels = {finding.part: finding.level for finding in check_machine(machine, tmp_path)}
    assert (levels["temperature"], levels["power"]) == ("warning", "warning")


def test_a_read_only_disk_is_a_fault_however_much_room_it_has(tmp_path):
    (finding,) = check_machine(Machine(9000, True, None, False), tmp_path)
    assert (finding.level, "read-only" in finding.text) == ("fault", True)
