"""`kiosk osdp` between the real door process and libosdp's controller, on a pseudo-terminal."""

import os
import signal
import sys
import time
from contextlib import ExitStack

import osdp
import pytest
from osdp import LEDColor, commands, events

from kiosk.config import load_config
from kiosk.control import Credential
from kiosk.errors import KioskError
from kiosk.integrations.osdp_pairing import pair_with_panel
from kiosk.integrations.osdp_reader import (
    COLLECT_SECONDS,
    INSTALL_KEY,
    Reader,
    panel_answer,
    read_key,
)
from tests.support.door import ScriptedDoor, person, rules_with
from tests.support.panel import ADDRESS, KEY, Cable, running_panel
from tests.support.programs import freeze, kiosk, wait_for
from tests.support.servers import background


def flash(colour, other=LEDColor.Black):
    timing = {"on_count": 5, "off_count": 5, "timer_count": 20}
    return commands.LED(
        temporary=commands.TemporaryLEDParams(on_color=colour, off_color=other, **timing)
    )


def steady(colour):
    return commands.LED(permanent=commands.PermanentLEDParams(on_color=colour, on_count=1))


@pytest.mark.parametrize(
    ("led", "answer"),
    [
        (flash(LEDColor.Green), True),
        (steady(LEDColor.Green), True),
        (flash(LEDColor.Red), False),
        (flash(LEDColor.Green, LEDColor.Red), False),
        (steady(LEDColor.Red), None),
        (flash(LEDColor.Amber), None),
    ],
)
def test_the_panels_light_is_read_as_its_answer(led, answer):
    assert panel_answer(led) is answer


@pytest.mark.parametrize("text", ["", "secret", KEY.hex()[:-2], "00" * 16, INSTALL_KEY.hex()])
def test_a_short_or_well_known_key_is_refused(tmp_path, text):
    (tmp_path / "key").write_text(text)
    with pytest.raises(KioskError):
        read_key(tmp_path / "key")


class Bus:
    def __init__(self, folder, stack):
        self.stack, self.cable, self.log = stack, Cable(), folder / "link.log"
        stack.callback(os.close, self.cable.far)
        rules = rules_with({"wide": person("Wide", cards=(1 << 30,))})
        self.door = stack.enter_context(ScriptedDoor(folder, rules, decided_by="panel"))
        (folder / "key").write_text(KEY.hex().upper() + "\n")
        with self.door.config_path.open("a") as config:
            config.write(f'[osdp]\ndevice = "{self.cable.device}"\nkey_file = "key"\n')
            config.write(f"address = {ADDRESS}\n")
        self.start("osdp", "door: connected")

    def start(self, command, first_words):
        self.log.write_text("")
        words = [sys.executable, "-m", "kiosk", "--config", self.door.config_path, command]
        self.link = self.stack.enter_context(background(words, self.log))
        self.wait_until_it_says(first_words)

    def stop(self):
        self.link.kill()
        self.link.wait()

    def wait_until_it_says(self, words):
        wait_for(lambda: words in self.log.read_text())

    def start_panel(self, key):
        self.panel = self.stack.enter_context(running_panel(self.cable, key))

    def stall_panel(self):
        """A poll that was still unanswered would collect the next card."""
        assert self.panel.sc_wait(ADDRESS, 30)
        self.panel.stop()
        wait_for(self.cable.is_answered)

    def next_event(self, kind, seconds=30):
        while (event := self.panel.get_event(ADDRESS, seconds)) and not isinstance(event, kind):
            pass
        return event

    def verdicts(self, count):
        return self.door.wait_for_events(count, "granted", "denied")


@pytest.fixture
def bus(tmp_path):
    with ExitStack() as stack:
        yield Bus(tmp_path, stack)


@pytest.mark.slow
def test_a_hand_is_sent_as_its_card_and_the_panel_answers(bus):
    bus.start_panel(KEY)
    bus.wait_until_it_says("panel: connected")
    # Facility 12 and number 3456, between their parity bits, from the left of four bytes.
    card = int("0" + "00001100" + "0000110110000000" + "1" + "000000", 2).to_bytes(4)
    for count, (colour, kind) in enumerate([(LEDColor.Green, "granted"), (LEDColor.Red, "denied")]):
        bus.door.show_hand("ada")
        read = bus.next_event(events.CardRead)
        assert (read.bits, read.data) == (26, card)
        bus.panel.submit_command(ADDRESS, flash(colour))
        assert bus.verdicts(count + 1)[-1][0] == kind
        assert bus.door.wires.changes("green_light" if kind == "granted" else "red_light")
    assert card not in bus.cable.carried
    assert True not in bus.door.relay_moves()

    bus.door.set_input("tamper", True)
    assert bus.next_event(events.Status).report == bytes([1, 0])
    for count, who in enumerate([None, "bob", "wide"], start=3):  # no hand, no card, no room
        bus.door.show_hand(who, usable_hand=False)
        assert bus.verdicts(count)[-1][0] == "denied"
    assert bus.next_event(events.CardRead, seconds=0.2) is None


@pytest.mark.slow
@pytest.mark.parametrize("stalled", ["panel", "link"])
def test_a_card_that_the_panel_missed_is_not_sent_later(bus, stalled):
    bus.start_panel(KEY)
    bus.wait_until_it_says("panel: connected")
    bus.stall_panel()
    if stalled == "link":
        freeze(bus.link)
    bus.door.show_hand("ada")
    assert bus.verdicts(1)[0][0] == "denied"
    bus.link.send_signal(signal.SIGCONT)
    bus.panel.start()
    bus.panel.submit_command(ADDRESS, commands.Status(type=osdp.StatusReportType.Local))
    assert isinstance(bus.next_event((events.Status, events.CardRead)), events.Status)
    assert bus.next_event(events.CardRead, seconds=0.5) is None


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "sent"), [(0, True), (COLLECT_SECONDS, False)])
def test_no_old_card_is_sent_though_the_bus_wakes_first_from_a_freeze(bus, seconds, sent):
    """A signal cannot choose the thread that wakes first, so this reader has only the bus's."""
    bus.stop()
    config = load_config(bus.door.config_path)
    reader = Reader(config, config.osdp)
    reader._device.start()
    bus.stack.callback(reader._device.teardown)
    bus.start_panel(KEY)
    wait_for(reader._device.is_sc_active)
    bus.stall_panel()
    reader._present(Credential(request_id=1, card=7, asked_at=time.monotonic()))
    time.sleep(seconds)
    bus.panel.start()
    assert bool(bus.next_event(events.CardRead, seconds=30 if sent else 0.7)) == sent


@pytest.mark.slow
@pytest.mark.parametrize("key", [None, bytes(range(1, 17))], ids=["no key", "another key"])
def test_a_panel_without_the_key_gets_no_card(bus, key):
    bus.start_panel(key)
    wait_for(lambda: bus.cable.carried)
    bus.door.show_hand("ada")
    bus.panel.submit_command(ADDRESS, flash(LEDColor.Green))
    assert bus.verdicts(1)[0][0] == "denied"
    assert bus.next_event(events.CardRead, seconds=0.2) is None


@pytest.mark.slow
def test_a_panel_sets_its_own_key_in_install_mode_and_the_link_then_uses_it(bus):
    new_key, key_file = bytes(range(7, 23)), load_config(bus.door.config_path).osdp.key_file
    assert "is in use" in kiosk(bus.door.config_path, "osdp-pair", exit_code=1).stderr
    bus.stop()
    bus.start("osdp-pair", "Install mode is open")
    with running_panel(bus.cable, new_key):
        assert bus.link.wait(30) == 0
    assert read_key(key_file) == new_key
    assert key_file.stat().st_mode & 0o007 == 0

    bus.start("osdp", "door: connected")
    bus.start_panel(new_key)
    bus.wait_until_it_says("panel: connected")
    bus.door.show_hand("ada")
    assert bus.next_event(events.CardRead)


@pytest.mark.slow
def test_install_mode_refuses_a_well_known_key_and_closes_by_itself(bus, capfd):
    settings = load_config(bus.door.config_path).osdp
    bus.stop()
    bus.start_panel(bytes([1] * 16))
    with pytest.raises(KioskError, match="no key in time"):
        pair_with_panel(settings, seconds=3)
    assert "well-known key" in capfd.readouterr().err
    assert read_key(settings.key_file) == KEY


@pytest.mark.slow
def test_an_unplugged_adapter_ends_the_link_and_not_the_door(bus):
    os.close(bus.cable.near)
    assert bus.link.wait(30) == 1
    assert "error: lost /dev/" in bus.log.read_text()
    assert bus.door.status().faults == ()
