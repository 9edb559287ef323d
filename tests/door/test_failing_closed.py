"""A door that has lost something, or cannot do as it is told, says so and stays shut."""

import shutil
from pathlib import Path

import pytest

from kiosk.access.rules import Person
from kiosk.bundle.pairing import load_pairing
from kiosk.control import Block, Lockdown, Unlock
from kiosk.errors import KioskError
from kiosk.ipc.messages import Flicker
from tests.door.test_faults import assert_the_way_out_works
from tests.support.door import CAROL, CAROL_PIN, SALT, person, rules_with
from tests.support.programs import kiosk, wait_for


def test_a_block_by_name_means_the_one_who_is_not_revoked(new_door):
    door = new_door(rules_with({"old-ada": person("Ada")}, revoked={"old-ada"})).start()
    door.client.act(Block("Ada"))
    door.show_hand("ada")
    assert door.wait_for_events(1, "denied", "granted") == [("denied", "blocked")]
    door.install(rules_with({"new-ada": person("Ada")}, revoked={"ada"}))
    door.client.act(Block("Ada", on=False))
    assert door.status().blocked == ()


def test_two_people_of_one_name_are_told_apart_by_more_than_their_ids(new_door):
    door = new_door(rules_with({"ada-2": person("Ada", groups=("cleaners",))})).start()
    with pytest.raises(KioskError, match=r"ada \(everyone\), ada-2 \(cleaners\)"):
        door.client.act(Block("Ada"))


@pytest.mark.slow
def test_a_door_that_lost_its_blocks_stays_in_lockdown_until_that_is_cleared(door):
    door.client.act(Block("Ada"))
    door.kill()
    shutil.rmtree(door.config.state_dir / "overrides")
    assert door.start().status().lockdown
    assert "kiosk clear lost-state" in door.faults()["state"]
    with pytest.raises(KioskError, match="kiosk clear lost-state"):
        door.client.act(Lockdown(False))
    assert_the_way_out_works(door)
    door.client.act(Block("Bob"))
    door.kill()
    door.start().show_hand("ada")
    assert door.wait_for_events(1, "granted", "denied") == [("denied", "lockdown")]
    kiosk(door.config_path, "clear", "lost-state")
    assert door.wait_for_events(4, "action")[-1] == ("action", "clear_lost_state")
    door.kill()
    status = door.start().status()
    assert (status.lockdown, status.faults, status.blocked) == (False, (), ("Bob",))


@pytest.mark.slow
def test_a_door_that_lost_its_memory_of_bundles_stays_in_lockdown_until_that_is_cleared(door):
    door.rules_path.with_name("receipt.json").unlink()
    wait_for(lambda: door.status().lockdown)
    door.kill()
    assert door.start().status().lockdown
    assert "lost its memory" in door.faults()["state"]
    with pytest.raises(KioskError, match="kiosk clear lost-state"):
        door.client.act(Unlock())
    assert_the_way_out_works(door)
    kiosk(door.config_path, "clear", "lost-state")
    assert door.wait_for_events(2, "action")[-1] == ("action", "clear_lost_state")
    assert not door.status().lockdown
    door.install(rules_with())
    door.show_hand("ada")
    assert door.wait_for_events(1, "granted", "denied") == [("granted", "hand")]


def crowd(count):
    return {f"p{n}": Person(f"P{n}", pin_hash=n.to_bytes(16)) for n in range(count)}


@pytest.mark.slow
def test_a_locked_keypad_shows_in_the_status_and_a_logged_command_clears_it(new_door):
    door = new_door(rules_with(crowd(299) | {"carol": CAROL}, pin_salt=SALT)).start()
    for count, pin in enumerate(["000000", CAROL_PIN], 1):
        door.wires.type_keys(pin + "#")
        door.wait_for_events(count, "granted", "denied")
    assert [event.reason for event in door.events("denied")] == ["wrong_pin", "too_many_pins"]
    door.kill()
    assert door.start().status().keypad_wait_seconds > 3600
    assert "kiosk clear keypad" in kiosk(door.config_path, "status").stdout
    kiosk(door.config_path, "clear", "keypad")
    assert door.wait_for_events(1, "action") == [("action", "clear_keypad")]
    door.kill()
    door.start().wires.type_keys(CAROL_PIN + "#")
    assert door.wait_for_events(1, "granted") == [("granted", "pin")]


def test_a_pin_too_short_for_the_site_counts_only_after_its_holders_hand(new_door):
    door = new_door(rules_with(crowd(1000) | {"carol": CAROL}, pin_salt=SALT)).start()
    door.wires.type_keys(CAROL_PIN + "#")
    assert door.wait_for_events(1, "granted", "denied") == [("denied", "pin_too_short")]
    door.show_hand("carol", gesture_waived=True)
    wait_for(lambda: door.status().display.signal == "need_card_or_pin")
    door.wires.type_keys(CAROL_PIN + "#")
    assert door.wait_for_events(1, "granted") == [("granted", "hand+pin")]


@pytest.mark.parametrize(
    ("cause", "error"), [("command", "OSError"), ("hand", "ValueError"), ("lamp", "TimeoutError")]
)
def test_a_pin_that_cannot_be_switched_ends_the_door_and_blames_nothing_else(
    new_door, error, cause
):
    door = new_door()
    command = door.command()
    command[2] = (
        "from kiosk.hardware.board import Board\n"
        "def switch(self, name, on, real=Board.switch):\n"
        f"    if on and name in ('relay', 'lamp'): raise {error}('the pin is broken')\n"
        "    real(self, name, on)\n"
        f"Board.switch = switch\n{command[2]}"
    )
    door.command = lambda: command
    door.start()
    if cause == "command":
        with pytest.raises(KioskError):
            door.client.act(Unlock())
    else:
        door.say(door.verdict("ada") if cause == "hand" else Flicker(True))
    assert door.process.wait(10) == 1
    assert f"{error}: the pin is broken" in door.output()
    assert [(e.kind, e.reason) for e in door.events("fault", "stopped")] == [("stopped", "error")]
    (door.folder / "output.txt").write_text("")  # this traceback was expected


def test_a_door_upgraded_with_a_bundle_notices_its_loss_even_before_the_next_install(new_door):
    door = new_door(None)
    state = door.config.state_dir
    shutil.copytree(
        Path(__file__).parents[1] / "fixtures/bundle-1/state", state, dirs_exist_ok=True
    )
    assert not door.start().status().lockdown
    wait_for(lambda: load_pairing(state).had_bundle, 5)
    (state / "memory.json").unlink()
    shutil.rmtree(state / "bundles")
    wait_for(lambda: "lost its memory" in door.faults().get("state", ""))
