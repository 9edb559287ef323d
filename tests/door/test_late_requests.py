"""What waited while the door was frozen opens nothing when it thaws: its sender has gone."""

import signal
import time
from contextlib import contextmanager

import pytest

from kiosk.access.rules import Door
from kiosk.control import Block, Lockdown, PulseOutput, Unlock
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.ipc.freshness import FRESH_SECONDS
from tests.support.door import ADA_CARD, CAROL, CAROL_PIN, SALT, rules_with
from tests.support.programs import freeze, wait_for


@contextmanager
def frozen(door):
    freeze(door.process)
    yield
    door.process.send_signal(signal.SIGCONT)


def grow_stale():
    time.sleep(FRESH_SECONDS + 0.2)


def give_up_on(door, *actions):
    for action in actions:
        with pytest.raises(DoorUnreachable, match="does not answer"):
            DoorClient(door.config, silence_seconds=0.1).act(action)


def work_briefly(door, name):
    for active in (True, False):
        door.wires.set_input(name, active)
        time.sleep(0.05)


def test_late_unlocks_are_refused_and_logged(door):
    with frozen(door):
        give_up_on(door, Unlock(), Unlock(seconds=30), PulseOutput("relay"))
        grow_stale()
    door.wait_for_events(3, "action")
    assert door.relay_moves() == []
    assert all(event.detail.startswith("refused: it waited") for event in door.events("action"))


def test_a_late_command_may_shut_people_out_but_not_let_them_in_again(door):
    door.client.act(Block("Ada"))
    with frozen(door):
        give_up_on(door, Lockdown(True), Block("Bob"), Lockdown(False), Block("Ada", on=False))
        grow_stale()
    door.wait_for_events(5, "action")
    assert (door.status().lockdown, door.status().blocked) == (True, ("Ada", "Bob"))


def test_late_cards_pins_presses_and_fire_alarms_open_nothing(new_door):
    door = new_door(rules_with({"carol": CAROL}, pin_salt=SALT)).start()
    with frozen(door):
        door.wires.present_card(ADA_CARD)
        door.wires.type_keys(f"{CAROL_PIN}#")
        for name in ("exit_button", "fire", "tamper"):
            work_briefly(door, name)
        grow_stale()
    assert door.wait_for_events(1, "alarm") == [("alarm", "tamper")]
    assert door.relay_moves() == []
    assert [(event.reason, event.detail.split()[1]) for event in door.events("denied")] == [
        ("stale_input", what) for what in ("card", "PIN", "exit", "fire")
    ]


@pytest.mark.parametrize("name", ["exit_button", "fire"])
def test_a_way_out_that_is_still_wanted_unlocks_however_late_it_is_read(door, name):
    with frozen(door):
        door.wires.set_input(name, True)
        grow_stale()
    assert door.wait_for_events(1, "unlocked") == [("unlocked", name)]


@pytest.mark.slow
def test_a_first_factor_runs_out_while_the_door_is_frozen(new_door):
    door = new_door(rules_with(doors={"vault": Door(second_factor=True)}), name="vault").start()
    door.show_hand("ada")
    wait_for(lambda: door.status().display.signal == "need_card_or_pin")
    with frozen(door):
        time.sleep(20)
        door.wires.present_card(ADA_CARD)
    assert door.wait_for_events(1, "granted", "denied") == [("denied", "second_factor_needed")]
    assert door.relay_moves() == []
