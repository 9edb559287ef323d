import time
from datetime import date

import pytest

from kiosk.access.rules import Door
from kiosk.control import Credential, PanelAnswer
from kiosk.errors import KioskError
from kiosk.ipc.messages import Guidance, SourceEnded
from tests.support.door import ADA_CARD, CAROL, SALT, person, rules_with, write_config
from tests.support.programs import kiosk, wait_for

VERDICTS = ("granted", "denied")
LOCK = ("unlocked", "locked")


def test_a_known_hand_unlocks_for_a_while_and_is_logged_with_its_measures(door):
    shown_at = time.monotonic()
    door.show_hand("ada", score=0.5, sharpness=40.0, brightness=110.0)
    assert door.wait_for_events(3, *VERDICTS, *LOCK) == [
        ("granted", "hand"),
        ("unlocked", "hand"),
        ("locked", "timeout"),
    ]
    (granted,) = door.events("granted")
    assert (granted.person, granted.score, granted.sharpness) == ("Ada", 0.5, 40.0)
    assert (granted.brightness, granted.bundle_number) == (110.0, 1)
    (on, _), (off, locked_at) = door.wires.changes("relay")
    assert (on, off) == (True, False)
    assert locked_at - shown_at >= 0.2
    wait_for(lambda: "granted hand ada" in door.output())
    assert "Ada" not in door.output()


def test_only_a_fresh_verdict_on_the_present_bundle_about_an_allowed_person_opens(new_door):
    door = new_door(rules_with({"sue": person("Sue", suspended=True)}, revoked={"bob"})).start()
    door.show_hand(None, reason="too dark", detail="20 against 40", usable_hand=False)
    door.show_hand("ada", captured_at=time.monotonic() - 5)
    door.show_hand("ada", captured_at=time.monotonic() + 500)
    door.show_hand("ada", bundle_number=7)
    for person_id in ("bob", "sue", "nobody"):
        door.show_hand(person_id)
    assert [reason for _, reason in door.wait_for_events(7, *VERDICTS)] == [
        *("too dark", "stale_verdict", "stale_verdict", "bundle_changed"),
        *("revoked", "suspended", "unknown_person"),
    ]
    assert door.events("denied")[0].detail == "20 against 40"
    assert door.relay_moves() == []


def test_a_repeated_verdict_counts_once(door):
    verdict = door.verdict("ada")
    door.say(verdict, verdict, door.verdict(None))
    assert door.wait_for_events(2, *VERDICTS) == [("granted", "hand"), ("denied", "not recognised")]


def test_a_new_bundle_takes_effect_and_its_erasures_reach_the_log(new_door):
    door = new_door(rules_with({"zoe-id": person("Zoë Unusual")})).start()
    door.show_hand("zoe-id")
    door.wait_for_events(1, "locked")
    door.install(rules_with(erased={"zoe-id"}))
    wait_for(lambda: door.events("granted")[0].person_id is None)
    door.stop()
    assert door.events("granted")[0].person is None
    log = b"".join(path.read_bytes() for path in door.config.state_dir.glob("events.*"))
    assert b"granted" in log
    assert b"zoe-id" not in log
    assert "Zoë".encode() not in log


def test_an_untrusted_clock_admits_only_people_with_no_time_limits(new_door):
    door = new_door(None)
    visitor = person("Vi", valid_until=date(2999, 1, 1))
    door.install(rules_with({"vi": visitor}), built_at=time.time() + 3600)
    door.trust_clock()
    status = door.start().status()
    assert (status.clock_trusted, status.clock_matters) == (False, True)
    assert status.clock_reason == "it is earlier than the door's bundle"
    door.show_hand("vi")
    door.show_hand("ada")
    assert door.wait_for_events(2, *VERDICTS) == [
        ("denied", "clock_untrusted"),
        ("granted", "hand"),
    ]
    door.install(rules_with({"vi": visitor}))
    door.show_hand("vi")
    assert door.wait_for_events(3, *VERDICTS)[2] == ("granted", "hand")


def test_a_person_with_a_longer_unlock_time_gets_it_until_the_door_has_shut(new_door):
    door = new_door(rules_with({"slow": person("Slow", unlock_seconds=60)})).start()
    door.show_hand("slow")
    door.wait_for_events(1, "unlocked")
    time.sleep(0.4)
    door.set_input("contact", True)
    door.set_input("contact", False)
    assert door.wait_for_events(2, *LOCK, "alarm") == [
        ("unlocked", "hand"),
        ("locked", "door_shut"),
    ]


def test_refusals_delay_hands_but_not_cards_or_the_exit(door):
    door.say(*(door.verdict(None, usable_hand=False) for _ in range(5)), door.verdict("bob"))
    assert door.wait_for_events(6, *VERDICTS)[5] == ("granted", "hand")
    door.say(*(door.verdict(None) for _ in range(3)), door.verdict("bob"))
    assert door.wait_for_events(10, *VERDICTS)[9] == ("denied", "too_many_refusals")
    door.wires.present_card(ADA_CARD)
    assert door.wait_for_events(11, *VERDICTS)[10] == ("granted", "card")
    wait_for(lambda: not door.status().unlocked)
    door.press_exit_button()
    wait_for(lambda: door.events("unlocked")[-1].reason == "exit_button")


def test_cards_and_pins_open_and_their_numbers_are_never_logged(new_door):
    door = new_door(rules_with({"carol": CAROL}, pin_salt=SALT)).start()
    door.wires.present_card(0xDEADBEEF)
    door.wires.present_card(424242)
    door.wires.send_bits("1" * 37)
    door.wires.send_bits("101")
    door.wires.type_keys("99*135790#")
    assert door.wait_for_events(4, *VERDICTS) == [
        ("granted", "card"),
        ("denied", "unknown_card"),
        ("denied", "unreadable_card"),
        ("granted", "pin"),
    ]
    assert not any(n in e.detail for e in door.events() for n in ("424242", "135790"))


@pytest.mark.slow
def test_five_wrong_pins_shut_the_keypad_even_for_the_right_one_but_not_the_cards(new_door):
    door = new_door(rules_with({"carol": CAROL}, pin_salt=SALT)).start()
    for count, pin in enumerate(["12", *["000000"] * 5, "135790"], 1):
        door.wires.type_keys(pin + "#")
        door.wait_for_events(count, "denied")
    door.wires.present_card(ADA_CARD)
    assert door.wait_for_events(8, *VERDICTS) == [
        *[("denied", "wrong_pin")] * 6,
        ("denied", "too_many_pins"),
        ("granted", "card"),
    ]


def test_twenty_guessed_cards_pause_the_reader_but_one_wrong_card_never_does(door):
    cards = [*[424242] * 25, ADA_CARD, *range(1, 21), ADA_CARD]
    for count, card in enumerate(cards, 1):
        door.wires.present_card(card)
        door.wait_for_events(count, *VERDICTS)
    door.show_hand("bob")
    assert door.wait_for_events(48, *VERDICTS) == [
        *[("denied", "unknown_card")] * 25,
        ("granted", "card"),
        *[("denied", "unknown_card")] * 19,
        *[("denied", "too_many_cards")] * 2,
        ("granted", "hand"),
    ]


@pytest.mark.slow
def test_a_power_cut_gives_a_guesser_no_tries_back_and_a_right_pin_spends_none(new_door):
    door = new_door(rules_with({"carol": CAROL}, pin_salt=SALT)).start()
    for count, pin in enumerate([*["000000"] * 4, "135790", "135790", "000000", "135790"], 1):
        door.wires.type_keys(pin + "#")
        door.wait_for_events(count, *VERDICTS)
        if count in (3, 7):
            door.kill()
            door.start()
    assert door.wait_for_events(8, *VERDICTS) == [
        *[("denied", "wrong_pin")] * 4,
        *[("granted", "pin")] * 2,
        ("denied", "wrong_pin"),
        ("denied", "too_many_pins"),
    ]


def test_a_door_that_asks_for_two_factors_needs_both_from_one_person(new_door):
    rules = rules_with({"carol": CAROL}, pin_salt=SALT, doors={"vault": Door(second_factor=True)})
    door = new_door(rules, name="vault").start()
    door.show_hand("carol")
    door.show_hand("carol")
    door.wait_for_events(1, "denied")
    wait_for(lambda: door.status().display.signal == "need_card_or_pin")
    door.wires.present_card(ADA_CARD)
    wait_for(lambda: door.status().display.signal == "need_hand")
    assert door.relay_moves() == []
    door.show_hand("ada")
    door.wait_for_events(1, "granted")
    door.show_hand("carol", score=0.7)
    wait_for(lambda: door.status().display.signal == "need_card_or_pin")
    door.wires.type_keys("135790#")
    assert door.wait_for_events(4, *VERDICTS) == [
        *[("denied", "second_factor_needed")] * 2,
        ("granted", "card+hand"),
        ("granted", "hand+pin"),
    ]
    assert door.events("granted")[1].score == 0.7


def test_with_a_panel_the_card_is_forwarded_and_the_relay_stays_still(new_door):
    door = new_door(decided_by="panel").start()
    updates = door.client.follow(credentials=True)
    next(updates)
    for granted, light in ((True, "green_light"), (False, "red_light")):
        door.show_hand("ada")
        asked = next(update for update in updates if isinstance(update, Credential))
        assert asked.card == ADA_CARD
        with pytest.raises(KioskError, match="not waiting"):
            door.client.act(PanelAnswer(asked.request_id + 1, True))
        door.client.act(PanelAnswer(asked.request_id, granted))
        wait_for(lambda light=light: door.wires.output(light))
    door.say(door.verdict("bob"), door.verdict("ada"), door.verdict("ada"))
    assert door.wait_for_events(4, *VERDICTS)[:4] == [
        ("granted", "hand"),
        ("denied", "panel_refused"),
        ("denied", "no_card"),
        ("denied", "panel_silent"),
    ]
    assert door.relay_moves() == []


@pytest.mark.slow
def test_the_doors_timer_gives_up_on_a_silent_panel(new_door):
    door = new_door(decided_by="panel").start()
    door.show_hand("ada")
    assert door.wait_for_events(1, *VERDICTS) == [("denied", "panel_silent")]


def test_the_lights_and_the_buzzer_follow_a_walk_up(door):
    wait_for(lambda: door.wires.output("amber_light"))
    door.say(Guidance("bend_fingers"))
    wait_for(lambda: door.status().display.hint == "bend_fingers")
    wait_for(lambda: len(door.wires.changes("amber_light")) > 3 and door.wires.changes("buzzer"))
    assert door.status().display.signal == "working"
    door.show_hand(None)
    wait_for(lambda: door.wires.output("red_light"))
    assert door.wires.changes("green_light") == []
    door.say(door.verdict("ada"), Guidance("show_hand"))
    wait_for(lambda: len(door.wires.changes("green_light")) == 2)
    wait_for(lambda: door.status().display.signal == "ready")


def test_at_the_end_of_a_file_the_door_finishes_its_unlock_and_exits(door):
    door.say(door.verdict("ada"), SourceEnded())
    assert door.process.wait(30) == 0
    assert door.wait_for_events(2, *LOCK) == [("unlocked", "hand"), ("locked", "timeout")]
    assert door.events()[-1].kind == "stopped"


def test_a_video_file_with_a_real_board_is_refused(tmp_path):
    config = write_config(tmp_path, "clip.mp4", board={"driver": "gpiod", "lamp_pin": 27})
    assert "could open a real door" in kiosk(config, "run", exit_code=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "cause"), [("gone.mp4", "gone.mp4 is missing"), ("kiosk.toml", "as a video")]
)
def test_a_file_that_cannot_be_played_ends_the_run_with_its_cause(tmp_path, source, cause):
    assert cause in kiosk(write_config(tmp_path, source), "run", exit_code=1, timeout=60).stderr
