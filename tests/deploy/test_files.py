import re
import subprocess
from pathlib import Path

import pytest

from kiosk.config import load_config
from tests.support.programs import require

PROJECT = Path(__file__).parents[2]
EXAMPLE = PROJECT / "deploy/kiosk.toml"


def test_every_line_of_the_example_can_be_switched_on_and_matches_the_diagram(tmp_path):
    everything = re.sub(r"(?m)^# (\w+ = |\[\w+\]$)", r"\1", EXAMPLE.read_text())
    (tmp_path / "kiosk.toml").write_text(everything)
    pins = load_config(tmp_path / "kiosk.toml").board.pins()
    drawn = re.findall(r">(\d+) \(\d+\)<", (PROJECT / "deploy/wiring.svg").read_text())
    assert sorted(pins.values()) == sorted(map(int, drawn))


def test_the_example_as_it_stands_takes_only_the_pins_of_the_relay_and_the_lamp():
    assert load_config(EXAMPLE).board.pins() == {"relay": 17, "lamp": 27}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kiosk", "kiosk-screen", "kiosk-mqtt", "kiosk-osdp"])
def test_a_unit_has_an_exposure_of_at_most_two_and_a_half(name):
    command = [require("systemd-analyze"), "security", "--offline=true", "--threshold=25"]
    done = subprocess.run([*command, PROJECT / f"systemd/{name}.service"], capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_systemd_accepts_the_offices_unit(tmp_path):
    program = tmp_path / ".local/bin/kiosk-admin"
    program.parent.mkdir(parents=True)
    program.touch(0o700)
    unit = PROJECT / "deploy/office/kiosk-sync.service"
    command = [require("systemd-analyze"), "--user", "verify", unit]
    home = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    done = subprocess.run(command, env=home, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
