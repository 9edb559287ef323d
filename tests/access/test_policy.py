import copy
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.access.pins import hash_pin, pin_holder
from kiosk.access.policy import decide, in_opening_hours, unlock_seconds
from kiosk.access.rules import HOLIDAY, Door, Grant, Person, Rules, Schedule, Window

BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = date(2031, 1, 6)
SUNDAY = 6


def hours(*windows):
    return Schedule(
        "hours", tuple(Window(day, start * 60, end * 60) for day, start, end in windows)
    )


def rules_with(schedule=None, doors=None, front=None, holidays=(), **person):
    return Rules(
        timezone="Europe/Berlin",
        people={"ada": Person("Ada", **{"groups": ("staff",), **person})},
        groups={"staff": (Grant(doors, schedule),)},
        doors={"front": front or Door(), "back": Door()},
        holidays=frozenset(holidays),
    )


def at(days, hour, minute=0):
    day = MONDAY + timedelta(days=days)
    return datetime(day.year, day.month, day.day, hour, minute, tzinfo=BERLIN).astimezone(UTC)


def reason(rules, now, door="front", shown=("hand",)):
    return decide(rules, "ada", door, now, shown).reason


def minutes_allowed(rules, start, minutes):
    times = (start + timedelta(minutes=step) for step in range(minutes))
    return [time for time in times if reason(rules, time) == "allowed"]


@pytest.mark.parametrize("weekday", range(7))
def test_a_schedule_admits_on_its_weekday_and_no_other(weekday):
    rules = rules_with(hours((weekday, 0, 24)))
    for hour, minute in (0, 0), (12, 0), (23, 59):
        admitted = [day for day in range(7) if reason(rules, at(day, hour, minute)) == "allowed"]
        assert admitted == [weekday]


def test_each_window_includes_its_start_and_excludes_its_end():
    allowed = minutes_allowed(rules_with(hours((0, 8, 12), (0, 13, 17))), at(0, 0), 24 * 60)
    assert len(allowed) == 8 * 60
    edges = [allowed[index] for index in (0, 239, 240, -1)]
    assert edges == [at(0, 8), at(0, 11, 59), at(0, 13), at(0, 16, 59)]


def test_a_sunday_night_window_runs_into_monday_and_not_into_sunday_morning():
    allowed = minutes_allowed(rules_with(hours((SUNDAY, 22, 30))), at(6, 0), 48 * 60)
    assert (allowed[0], allowed[-1], len(allowed)) == (at(6, 22), at(7, 5, 59), 8 * 60)


@pytest.mark.parametrize(("saturday", "real_hours"), [((2031, 3, 29), 7), ((2031, 10, 25), 9)])
def test_a_night_shift_follows_the_wall_clock_across_daylight_saving(saturday, real_hours):
    rules = rules_with(hours((5, 22, 30)))
    allowed = minutes_allowed(rules, datetime(*saturday, 12, tzinfo=UTC), 24 * 60)
    assert len(allowed) == real_hours * 60
    assert [f"{allowed[end].astimezone(BERLIN):%H:%M}" for end in (0, -1)] == ["22:00", "05:59"]


def test_a_holiday_keeps_only_holiday_hours_and_the_end_of_the_night_before():
    rules = rules_with(hours((0, 8, 18), (SUNDAY, 22, 30), (HOLIDAY, 10, 11)), holidays=[MONDAY])
    reasons = [reason(rules, at(0, hour)) for hour in (5, 9, 10, 11)]
    assert reasons == ["allowed", "holiday", "allowed", "holiday"]
    assert reason(rules_with(holidays=[MONDAY]), at(0, 9)) == "allowed"


def test_validity_covers_whole_days_on_the_buildings_clock():
    rules = rules_with(valid_from=MONDAY, valid_until=MONDAY)
    reasons = [reason(rules, time) for time in (at(-1, 23, 59), at(0, 0), at(0, 23, 59), at(1, 0))]
    assert reasons == ["not_yet_valid", "allowed", "allowed", "expired"]


def test_expired_consent_stops_the_hand_and_not_the_card():
    rules = rules_with(consent_until=MONDAY)
    assert reason(rules, at(0, 23, 59)) == "allowed"
    assert reason(rules, at(1, 0)) == "consent_expired"
    assert reason(rules, at(1, 0), shown=["card"]) == "allowed"


@pytest.mark.parametrize("groups", [(), ("deleted",)])
def test_a_person_in_no_known_group_opens_nothing(groups):
    assert reason(rules_with(groups=groups), at(0, 9)) == "no_right_to_door"


def test_a_grant_of_no_doors_opens_none():
    assert reason(rules_with(doors=frozenset()), at(0, 9)) == "no_right_to_door"


def test_a_nameless_door_admits_only_people_who_may_use_every_door():
    listed = rules_with(doors=frozenset({"front", "back"}))
    assert reason(listed, at(0, 9), door=None) == "no_right_to_door"
    assert reason(rules_with(), at(0, 9), door=None) == "allowed"


def test_a_door_that_the_site_has_removed_admits_nobody():
    assert reason(rules_with(), at(0, 9), door="shed") == "unknown_door"


def test_one_grants_hours_do_not_apply_to_anothers_door():
    grants = Grant(frozenset({"front"}), hours((0, 8, 9))), Grant(frozenset({"back"}), None)
    rules = copy.replace(rules_with(), groups={"staff": grants})
    assert [reason(rules, at(0, 12), door) for door in ("front", "back")] == [
        "outside_schedule",
        "allowed",
    ]


def test_a_second_factor_door_needs_two_different_things():
    rules = rules_with(front=Door(second_factor=True))
    for shown in ["hand"], ["card"], ["pin", "pin"]:
        assert reason(rules, at(0, 9), shown=shown) == "second_factor_needed"
    for shown in ["hand", "card"], ["hand", "pin"], ["card", "pin"]:
        assert reason(rules, at(0, 9), shown=shown) == "allowed"


def test_an_untrusted_clock_admits_only_people_with_no_time_limits():
    assert reason(rules_with(), None) == "allowed"
    for limit in "valid_from", "valid_until", "consent_until":
        assert reason(rules_with(**{limit: MONDAY}), None) == "clock_untrusted"
    assert reason(rules_with(hours((0, 0, 24))), None) == "clock_untrusted"


def test_opening_hours_hold_only_at_that_door_on_working_days_and_a_trusted_clock():
    rules = rules_with(front=Door(hours((0, 8, 18))), holidays=[MONDAY + timedelta(days=7)])
    assert in_opening_hours(rules, "front", at(0, 8))
    for door, now in [
        ("front", at(0, 18)),
        ("front", at(7, 9)),
        ("front", None),
        ("back", at(0, 9)),
        (None, at(0, 9)),
    ]:
        assert not in_opening_hours(rules, door, now)


def test_a_persons_unlock_time_never_shortens_the_doors():
    times = [unlock_seconds(rules_with(unlock_seconds=own), "ada", 5) for own in (None, 2, 20)]
    assert times == [5, 5, 20]


def test_what_a_door_remembers_outranks_a_restored_bundle():
    assert reason(rules_with().remembering(["ada"], []), at(0, 9)) == "revoked"
    erased = rules_with().remembering([], ["ada"])
    assert (reason(erased, at(0, 9)), erased.name_of("ada")) == ("revoked", None)


def test_a_card_or_pin_finds_only_its_holder():
    rules = rules_with(cards=(7,), pin_hash=hash_pin("048213", b""))
    assert [rules.card_holder(card) for card in (7, 8)] == ["ada", None]
    assert [pin_holder(rules, pin) for pin in ("048213", "48213", "")] == ["ada", None, None]


@pytest.mark.parametrize(
    "text", ['{"groups": {"staff": [{}]}}', '{"people": {"a": {"name": "A", "new_limit": 1}}}']
)
def test_rules_with_a_missing_or_unknown_limit_are_refused(text):
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(text, type=Rules)


days = st.none() | st.dates(date(2030, 1, 1), date(2032, 1, 1))
windows = st.tuples(st.integers(0, HOLIDAY), st.integers(0, 23), st.integers(1, 48))
any_rules = st.builds(
    rules_with,
    schedule=st.none() | st.lists(windows, max_size=6).map(lambda found: hours(*found)),
    doors=st.none() | st.frozensets(st.sampled_from(["front", "back"])),
    suspended=st.booleans(),
    valid_from=days,
    valid_until=days,
)
times = st.datetimes(datetime(2030, 1, 1), datetime(2032, 1, 1), timezones=st.just(UTC))


@given(any_rules, times)
def test_whoever_gets_in_on_an_untrusted_clock_gets_in_at_every_time(rules, now):
    assert reason(rules, None) != "allowed" or reason(rules, now) == "allowed"


@given(any_rules, times)
def test_rules_decide_the_same_after_travelling_in_a_bundle(rules, now):
    arrived = msgspec.json.decode(msgspec.json.encode(rules), type=Rules)
    assert decide(arrived, "ada", "front", now) == decide(rules, "ada", "front", now)
