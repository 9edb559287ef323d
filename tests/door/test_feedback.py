"""What the person at the door is told, and who else may know."""

import json
import os
from contextlib import closing

import pytest

from kiosk.control import AskEvents, AskStatus, Display, Follow, Status, Unlock, sockets
from kiosk.control_client import DoorUnreachable
from kiosk.events.record import EventQuery
from kiosk.ipc.messages import Guidance, encode_line
from tests.support.door import ADA_CARD, person, rules_with
from tests.support.programs import wait_for


def shown(door):
    display = door.status().display
    return display.signal, display.hint


def test_a_refused_gesture_is_logged_with_the_name_and_opens_nothing(door):
    door.show_hand(None, reason="no gesture", recognised_id="ada")
    door.wait_for_events(1, "denied")
    assert [(e.person, e.reason) for e in door.events("denied")] == [("Ada", "no gesture")]
    assert door.relay_moves() == []


def test_the_screens_socket_gives_only_what_is_on_display(door):
    def ask(request):
        with sockets.connect(door.config.socket_path("display")) as connection:
            connection.sendall(encode_line(request))
            return connection.makefile("rb")

    wait_for(door.config.socket_path("display").exists)
    for request in (AskStatus(), AskEvents(EventQuery()), Follow(credentials=True), Unlock()):
        with ask(request) as answers:
            assert json.loads(answers.readline())["type"] == "Refused"
    with ask(Follow()) as lines:
        heard = [json.loads(lines.readline())]
        door.show_hand(None, reason="no gesture", recognised_id="ada")
        door.wait_for_events(1, "denied")
        door.show_hand("bob")
        while heard[-1].get("signal") != "granted":
            heard.append(json.loads(lines.readline()))
    assert {line["type"] for line in heard} == {"Display"}
    assert "refused" in str(heard)
    assert "ada" not in str(heard).lower()


@pytest.mark.parametrize(("who", "result"), [("ada", "granted"), (None, "refused")])
def test_the_next_attempts_cues_replace_the_last_result_at_once(new_door, who, result):
    door = new_door(unlock_seconds=60).start()
    with closing(door.client.follow()) as updates:
        displays = (each for each in updates if isinstance(each, Display))
        door.say(door.verdict(who), Guidance("remove_hand"), Guidance("show_hand"))
        next(each for each in displays if each.signal == result)
    door.say(Guidance("bend_fingers"), door.verdict("ada", bundle_number=7), Guidance("closer"))
    door.wait_for_events(2, "granted", "denied")
    assert shown(door) == ("working", "closer")


def test_cues_show_while_the_last_persons_card_is_still_awaited(new_door):
    door = new_door(rules_with({"ada": person("Ada", cards=(ADA_CARD,), no_fist=True)})).start()
    door.show_hand("ada", gesture_waived=True)
    wait_for(lambda: shown(door)[0] == "need_card_or_pin")
    door.say(Guidance("closer"))
    wait_for(lambda: shown(door) == ("working", "closer"), 5)
    assert door.relay_moves() == []
    door.wires.present_card(ADA_CARD)
    assert door.wait_for_events(1, "granted") == [("granted", "hand+card")]


def test_a_waived_gesture_needs_a_card_though_the_doors_bundle_excuses_nobody(door):
    door.say(door.verdict("ada", gesture_waived=True), door.verdict("bob"))
    assert door.wait_for_events(2, "granted", "denied") == [
        ("denied", "second_factor_needed"),
        ("granted", "hand"),
    ]


def test_a_stopping_door_shows_no_lockdown(door):
    door.client.act(Unlock(seconds=60))
    updates, seen = door.client.follow(), []
    next(updates)
    door.process.terminate()
    with pytest.raises(DoorUnreachable):
        for update in updates:
            seen.append(update)
    assert not any(isinstance(each, Status) and each.lockdown for each in seen)
    assert not any(isinstance(each, Display) and each.signal == "lockdown" for each in seen)
    assert door.wires.changes("red_light") == []


def test_a_door_whose_camera_is_starting_is_not_out_of_order(new_door):
    door = new_door()
    os.mkfifo(door.folder / "last_words")  # the recogniser waits at it, and sends no heartbeat
    assert shown(door.start()) == ("working", "show_hand")
    (door.folder / "last_words").write_bytes(b"")
