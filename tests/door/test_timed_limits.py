"""The running door enforces the end of a visit, and of a suspension."""

from datetime import UTC, datetime, timedelta

from kiosk.access.rules import Grant, Person
from tests.support.door import ScriptedDoor, person, rules_with


def test_the_door_keeps_to_times_by_itself(tmp_path):
    earlier, later = (datetime.now(UTC) + timedelta(minutes=each) for each in (-1, 10))
    visit = Grant(None, None)
    people = {
        "back": person("Back", suspended=True, suspended_until=earlier),
        "away": person("Away", suspended=True, suspended_until=later),
        "gone": Person("Gone", visit=visit, ends_at=earlier),
        "here": Person("Here", visit=visit, ends_at=later),
    }
    door = ScriptedDoor(tmp_path, rules_with(people))
    door.trust_clock()
    with door:
        for count, key in enumerate(people, 1):
            door.show_hand(key)
            events = door.wait_for_events(count, "granted", "denied")
    assert [reason for _, reason in events] == ["hand", "suspended", "expired", "hand"]
