"""The real door process, with the test speaking for the recogniser."""

import json
import time

import pytest

from kiosk.access.lockout import PIN_TRIES
from kiosk.access.pins import hash_pin
from kiosk.access.rules import Door, Invitation
from kiosk.ipc.messages import CaptureProgress, CodeSeen
from tests.door.conftest import new_door
from tests.support.door import ADA_CARD, SALT, person, rules_with
from tests.support.programs import wait_for

__all__ = ["new_door"]

OPEN, EXPIRED, USED, FOREIGN = (digit * 12 for digit in "1234")


def invited(code=None, seconds=3600, key="a1"):
    code_hash = hash_pin(code, SALT) if code else None
    return Invitation(key, time.time() + seconds, code_hash, consent_recorded=True)


def heard(door, kind):
    lines = map(json.loads, (door.folder / "heard").read_text().splitlines())
    return [line for line in lines if line["type"] == kind]


def until(door, signal):
    wait_for(lambda: door.status().display.signal == signal)


def test_an_invited_card_opens_at_once_and_no_code_is_looked_for(new_door):
    door = new_door(rules_with(invitations={"ada": invited()})).start()
    door.wires.present_card(ADA_CARD)
    until(door, "enrol_offer")
    assert door.relay_moves()[0] is True
    door.show_hand("bob")
    assert door.wait_for_events(2, "granted", "denied", "enrolment") == [
        ("granted", "card"),
        ("granted", "hand"),
    ]
    assert heard(door, "LookForCodes") == []


@pytest.mark.slow
def test_used_expired_and_foreign_codes_start_nothing_and_typed_ones_cost_a_try(new_door):
    invitations = {
        "ada": invited(OPEN),
        "bob": invited(EXPIRED, -1, "b1"),
        "cleo": invited(USED, key="c1"),
    }
    door = new_door(rules_with({"cleo": person("Cleo")}, invitations=invitations, pin_salt=SALT))
    (door.config.state_dir / "enrolments").mkdir()
    (door.config.state_dir / "enrolments" / "c1.sealed").touch()
    door.start()
    wait_for(lambda: heard(door, "LookForCodes"))
    for count, code in enumerate([EXPIRED, USED, FOREIGN] * 2, 1):
        door.say(CodeSeen(code))
        assert door.wait_for_events(count, "denied")[-1] == ("denied", "unknown_code")
    typed = [EXPIRED, USED, FOREIGN, "000000", FOREIGN, OPEN]
    for count, code in enumerate(typed, 7):
        door.wires.type_keys(f"{code}#")
        reasons = [reason for _, reason in door.wait_for_events(count, "denied")[6:]]
    assert reasons == ["wrong_pin"] * PIN_TRIES.most + ["too_many_pins"]
    assert (heard(door, "StartEnrolment"), door.relay_moves()) == ([], [])


def test_enrolling_at_a_door_that_wants_two_factors_logs_no_refusal(new_door):
    rules = rules_with(invitations={"ada": invited()}, doors={"lab": Door(second_factor=True)})
    door = new_door(rules, name="lab").start()
    door.wires.present_card(ADA_CARD)
    until(door, "enrol_offer")
    door.say(CaptureProgress(1, "hand"), CaptureProgress(1, "taken"))
    until(door, "enrol_confirm")
    door.wires.present_card(ADA_CARD)
    wait_for(lambda: heard(door, "KeepEnrolment"))
    door.say(CaptureProgress(1, "stored"), door.verdict("bob"))
    wait_for(lambda: door.status().display.signal in ("enrolled", "need_card_or_pin"))
    assert door.wait_for_events(1, "denied", "granted", "enrolment") == [("enrolment", "stored")]


def test_an_invitation_is_no_way_to_try_hands_without_limit(new_door):
    door = new_door(rules_with(invitations={"ada": invited(OPEN)}, pin_salt=SALT)).start()
    wait_for(lambda: heard(door, "LookForCodes"))
    for number in range(1, 6):
        door.say(CodeSeen(OPEN))
        until(door, "enrol_offer")
        door.say(CaptureProgress(number, "hand"), CaptureProgress(number, "failed", detail="gone"))
        door.wait_for_events(number, "enrolment")
    door.say(CodeSeen(OPEN))
    wait_for(lambda: door.status().display.signal != "enrol_failed")
    assert door.status().display.signal == "refused"
    assert door.wait_for_events(6, "enrolment")[-1] == ("enrolment", "too_many_tries")
