"""A real door needs a lamp, or its configuration must accept that a video opens it."""

import pytest

from kiosk.config import load_config
from kiosk.diagnostics.checks.doctor import examine
from kiosk.door import relay_off
from kiosk.errors import KioskError
from tests.support.door import write_config

REAL = {"driver": "gpiod"}


@pytest.mark.parametrize("recognition", [{}, {"liveness": False}, {"allow_video_replay": False}])
def test_a_real_door_with_no_lamp_is_a_mistake_that_names_both_ways_on(tmp_path, recognition):
    path = write_config(tmp_path, board=REAL, recognition=recognition)
    with pytest.raises(KioskError, match=r"`lamp_pin`.*`allow_video_replay = true`") as raised:
        load_config(path)
    (finding,) = examine(path)
    assert finding.level == "fault"
    assert raised.value.remedy in f"{finding.text} {finding.remedy}"


@pytest.mark.parametrize(
    "tables",
    [
        {"board": REAL | {"lamp_pin": 27}},
        {"board": REAL, "recognition": {"allow_video_replay": True}},
        {"board": {"driver": "simulated"}},
    ],
)
def test_a_lamp_or_consent_or_a_simulated_board_is_enough(tmp_path, tables):
    assert load_config(write_config(tmp_path, **tables)).board.driver == tables["board"]["driver"]


def test_the_lack_of_a_lamp_does_not_keep_the_relay_on(tmp_path, monkeypatch):
    claimed = []

    class Pins:
        def __init__(self, driver, chip, folder, wiring):
            claimed.append((driver, list(wiring.outputs)))

        def close(self):
            pass

    monkeypatch.delenv("RUNTIME_DIRECTORY", raising=False)
    monkeypatch.setattr(relay_off, "claim_pins", Pins)
    relay_off.switch_off(write_config(tmp_path, board=REAL))
    assert claimed[0] == ("gpiod", ["relay"])
