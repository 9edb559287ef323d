import csv
import io
import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from kiosk.diagnostics.events.lookups import follow_events
from kiosk.events.log import EventLog
from kiosk.events.record import Event, EventQuery
from kiosk.ipc.messages import Trouble
from tests.support.door import ScriptedDoor, person, rules_with
from tests.support.programs import json_lines, kiosk, wait_for

FORMULA, ESCAPE = '=cmd|"x"', "Zoë\x1b[2J"


@pytest.fixture
def config(tmp_path):
    """A stopped door, at which two people were let in in turn each hour, and then three refused."""
    door = ScriptedDoor(tmp_path, rules_with({"f": person(FORMULA), "e": person(ESCAPE)}))
    now, log = datetime.now(UTC), EventLog(door.config.state_dir, 1000)
    log.append(
        [
            Event(
                time=now - timedelta(hours=30 - n),
                kind="granted",
                reason="hand",
                person_id="fe"[n % 2],
            )
            for n in range(30)
        ]
    )
    log.append(
        [Event(time=now, kind="denied", reason="too dark", score=-0.5, sharpness=2, brightness=7)]
        * 3
    )
    log.close()
    return door.config_path


def test_json_gives_every_event_with_the_daemon_stopped(config):
    events = json_lines(kiosk(config, "events", "--json"))
    assert [event["person"] for event in events] == [FORMULA, ESCAPE] * 15 + [None] * 3
    assert datetime.fromisoformat(events[0]["time"]).tzinfo
    figures = {
        "kind": "denied",
        "reason": "too dark",
        "score": -0.5,
        "sharpness": 2,
        "brightness": 7,
    }
    assert events[-1].items() >= figures.items()


def test_the_screen_gets_the_latest_twenty_and_no_name_drives_the_terminal(config):
    text = kiosk(config, "events").stdout
    assert len(text.splitlines()) == 20
    assert "\x1b" not in text
    assert "Zoë\\x1b[2J" in text


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        (["--kind", "Denied,fault", "-n", 2], [32, 33]),
        (["--person", FORMULA.upper(), "--since", "270m"], [27, 29]),
        (["--reason", "hand", "--until", "1710m"], [1, 2]),
    ],
)
def test_filters_combine(config, words, ids):
    assert [event["id"] for event in json_lines(kiosk(config, "events", "--json", *words))] == ids


def test_csv_holds_no_live_formula_and_keeps_its_numbers(config):
    rows = list(csv.DictReader(io.StringIO(kiosk(config, "events", "--csv").stdout[1:])))
    assert (len(rows), rows[0]["person"], rows[-1]["score"]) == (33, f"'{FORMULA}", "-0.5")


def test_the_summary_names_who_has_not_got_in_since(config):
    summary = json.loads(kiosk(config, "events", "--summary", "--json").stdout)
    assert summary["since"]["reasons"] == {"too dark": 3}
    assert summary["not_let_in_since"] == [FORMULA, ESCAPE]


@pytest.mark.parametrize(
    "words", [["--kind", "grnted"], ["--since", "1/2/27"], ["--csv", "--json"]]
)
def test_wrong_usage_exits_two(config, words):
    assert words[0] in kiosk(config, "events", *words, exit_code=2).stderr


def test_follow_gives_each_event_once_across_a_restart_and_a_new_log(tmp_path):
    with ScriptedDoor(tmp_path, rules_with()) as door:
        door.show_hand("ada")
        command = [sys.executable, "-m", "kiosk", "--config", door.config_path, "events", "-f"]
        with subprocess.Popen(
            [*command, "--json", "--kind", "granted"], stdout=subprocess.PIPE
        ) as follower:
            try:
                names = [json.loads(follower.stdout.readline())["person"]]
                for lose_the_log, who in ((False, "bob"), (True, "ada")):
                    door.stop()
                    for file in door.config.state_dir.glob("events.db*") if lose_the_log else ():
                        file.unlink()
                    door.start().show_hand(who)
                    names.append(json.loads(follower.stdout.readline())["person"])
            finally:
                follower.kill()
    assert names == ["Ada", "Bob", "Ada"]


def test_follow_outlasts_a_log_that_cannot_be_read(tmp_path):
    def waiting(notice):
        notices.append(notice)
        if door.process.poll() is not None and "cannot read" in notice:
            door.start().show_hand("bob")

    with ScriptedDoor(tmp_path, rules_with()) as door:
        door.show_hand("ada")
        notices = []
        with closing(follow_events(door.config, EventQuery(kinds=("granted",)), waiting)) as found:
            assert next(found).person == "Ada"
            door.stop()
            (door.config.state_dir / "events.db").write_bytes(b"not a database" * 1000)
            assert next(found).person == "Bob"
    assert any("cannot read the event log" in notice for notice in notices)


def test_the_summary_dates_a_fault_from_its_start_and_gives_its_present_cause(tmp_path):
    with ScriptedDoor(tmp_path, rules_with()) as door:
        door.say(Trouble("lamp", "it is dead"), Trouble("lamp", "it is drowned"))
        door.wait_for_events(1, "fault")
        wait_for(lambda: door.faults() == {"lamp": "it is drowned"})
        (summary,) = json_lines(kiosk(door.config_path, "events", "--summary", "--json"))
        (logged,) = json_lines(kiosk(door.config_path, "events", "--kind", "fault", "--json"))
    assert summary["open_faults"] == [logged | {"detail": "it is drowned"}]
