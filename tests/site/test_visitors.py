"""Visitors, limits with a time of day, and suspensions that end by themselves."""

import json
import re
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from kiosk.access.pins import pin_holder
from kiosk.access.policy import decide
from kiosk.access.rules import Rules
from kiosk.bundle.withdrawals import Offer, Pending
from kiosk.errors import KioskError
from kiosk_admin.doors.withdrawals import first_parts, redo
from kiosk_admin.operations import people
from kiosk_admin.operations.backup import back_up, restore
from kiosk_admin.operations.visitors import Visit, add_visitor
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.site.people import get_person, list_people, update_person
from kiosk_admin.site.store import open_site


@pytest.fixture(autouse=True)
def doors(run):
    run("door add front")
    run("door add lab")


def as_sent(site):
    return msgspec.json.decode(msgspec.json.encode(site_rules(site)), type=Rules)


def answers(site, name, *times, door="front", rules=None):
    """What a door says at these times on the site's clock. None is a clock that it distrusts."""
    rules, person_id = rules or as_sent(site), get_person(site, name).id
    moments = [t and datetime.fromisoformat(t).replace(tzinfo=site.timezone) for t in times]
    return [
        decide(rules, person_id, door, m and m.astimezone(UTC), ["pin"]).reason for m in moments
    ]


def withdrawals_of(site):
    return msgspec.json.decode(list(first_parts(site).values())[1], type=Offer).withdrawals


def test_a_visitor_gets_only_the_doors_and_times_named(site, run):
    said = run("visitor Grace --door front --from '2099-05-04 09:30' --until 17:00")
    grace = get_person(site, "Grace")
    assert pin_holder(as_sent(site), re.search(r"PIN is (\d+)", said)[1]) == grace.id
    assert grace.groups == ()
    times = ["2099-05-04 09:29:59", "2099-05-04 09:30", "2099-05-04 16:59:59", "2099-05-04 17:00"]
    assert answers(site, "Grace", *times, "2099-05-05 10:00", None) == [
        *("not_yet_valid", "allowed", "allowed", "expired", "expired", "clock_untrusted")
    ]
    for door in ("lab", None):
        assert answers(site, "Grace", times[1], door=door) == ["no_right_to_door"]
    run("door remove front")
    assert answers(site, "Grace", times[1], door="lab") == ["no_right_to_door"]


def test_a_visit_with_no_times_lasts_for_today_and_leaves_the_groups_alone(site, run):
    run("visitor Grace --every-door")
    grace = get_person(site, "Grace")
    assert (grace.valid_from, grace.valid_until) == (site.today(), site.today())
    run("check Grace --door lab --with pin")
    run("check Grace --door lab --with pin --at 'tomorrow 00:00'", 1)
    run("add Ada")
    assert get_person(site, "Ada").groups == ("default",)


def test_a_visit_of_several_days_keeps_to_its_hours(site, run):
    run("visitor Grace --door front --from 2099-05-04 --until 2099-05-06 --hours 09:00-17:00")
    times = ["2099-05-04 08:59", "2099-05-05 20:00", "2099-05-06 16:59", "2099-05-07 10:00"]
    assert answers(site, "Grace", *times) == [*["outside_schedule"] * 2, "allowed", "expired"]


@pytest.mark.parametrize(
    "visit",
    [
        Visit(),
        Visit(["cellar"]),
        Visit(["front"], end="yesterday"),
        Visit(["front"], end="9999-12-31"),
        Visit(["front"], start="9999-12-31"),
        Visit(["front"], start="2099-05-04 12:00", end="11:00"),
        Visit(["front"], end="03/04/2099 12:00"),
        Visit(["front"], end="none"),
        Visit(["front"], hours="9:00-5:00"),
    ],
)
def test_a_visit_in_doubt_adds_nobody(site, visit):
    with pytest.raises(KioskError):
        add_visitor(site, "Grace", visit)
    assert list_people(site) == []


def test_a_visitor_never_takes_over_anyone_elses_name(site, run):
    for line in ("add 'Ben Müller'", "add Mallory", "revoke Mallory", "visitor Grace --door lab"):
        run(line)
    run("group join default Grace")
    for name in ("Ben Müller", "Grace"):
        with pytest.raises(KioskError, match="already here"):
            add_visitor(site, name, Visit(["front"]), different_person=True)
    for name in ("Ben Muller", "Mallory"):
        with pytest.raises(SimilarName):
            add_visitor(site, name, Visit(["front"]))


def test_a_second_visit_replaces_the_first_and_its_pin(site):
    first = add_visitor(site, "Grace", Visit(["lab"], start="2099-05-04"))
    second = add_visitor(site, "grace", Visit(["front"], start="2099-06-01"))
    assert [pin_holder(as_sent(site), each.pin) for each in (first, second)] == [
        None,
        first.person.id,
    ]
    assert answers(site, "Grace", "2099-06-01 10:00") == ["allowed"]
    assert answers(site, "Grace", "2099-06-01 10:00", door="lab") == ["no_right_to_door"]


def test_a_staff_list_neither_suspends_a_visitor_nor_widens_a_time(site, run, take):
    run("visitor Grace --door front")
    run("add Ada --valid-until '2099-05-04 17:00'")
    assert take("name,valid until\nAda,2099-05-04\n", suspend_missing=True).changes == []
    take("name,valid until\nAda,2099-06-01\n")
    assert answers(site, "Ada", "2099-06-01 23:00", "2099-06-02 00:00") == ["allowed", "expired"]


def test_a_staff_list_may_give_a_time_of_day_and_an_export_keeps_it(site, run, take, tmp_path):
    take("name,valid from,End date (DD/MM/YYYY)\nAda,2099-05-04T09:00:00,04/05/2099 5:00 pm\n")
    times = ["2099-05-04 08:59", "2099-05-04 16:59", "2099-05-04 17:00"]
    assert answers(site, "Ada", *times) == ["not_yet_valid", "allowed", "expired"]
    run(f"export --out '{tmp_path}/out.csv'")
    run("set Ada --valid-from none --valid-until none")
    take((tmp_path / "out.csv").read_bytes())
    assert answers(site, "Ada", *times) == ["not_yet_valid", "allowed", "expired"]
    with pytest.raises(KioskError):  # it would be a later time at each import
        take("name,valid until\nAda,17:00\n")


def test_a_typed_day_takes_the_place_of_a_time_on_that_day(site, run):
    run("add Ada --valid-until '2099-05-04 17:00'")
    assert re.search(r"valid until +2099-05-04 17:00\n", run("show Ada"))
    assert "valid until 2099-05-04." in run("set Ada --valid-until 2099-05-04")
    assert answers(site, "Ada", "2099-05-04 23:59") == ["allowed"]
    run("set Ada --valid-until '2099-05-04 00:00'")
    assert answers(site, "Ada", "2099-05-03 23:59", "2099-05-04 00:00") == ["allowed", "expired"]


def test_an_end_in_the_hour_that_repeats_does_not_come_round_again(site, run):
    run("add Ada --valid-until '2031-10-26 02:30'")
    second_time = datetime(2031, 10, 26, 1, 10, tzinfo=UTC)  # 02:10 again, in Berlin
    assert decide(as_sent(site), get_person(site, "Ada").id, "lab", second_time).reason == "expired"


def test_a_door_ends_a_suspension_by_itself_but_never_on_an_untrusted_clock(site, run):
    run("add Ada")
    earlier = as_sent(site)
    run("suspend Ada --until 2099-05-04")
    without_bundle = Pending(withdrawals=withdrawals_of(site)).applied_to(earlier)
    for rules in (as_sent(site), without_bundle):
        found = answers(site, "Ada", "2099-05-04 23:59", "2099-05-05 00:00", None, rules=rules)
        assert found == ["suspended", "allowed", "suspended"]
    timed = as_sent(site)
    run("suspend Ada")
    without_bundle = Pending(withdrawals=withdrawals_of(site)).applied_to(timed)
    for rules in (as_sent(site), without_bundle):
        assert answers(site, "Ada", "2099-06-01 12:00", rules=rules) == ["suspended"]


def test_the_office_sees_that_a_suspension_has_ended(site, run):
    run("add Ada")
    ended = site.now() - timedelta(minutes=1)
    update_person(site, get_person(site, "Ada").id, status="suspended", suspended_until=ended)
    assert json.loads(run("list --json"))["status"] == "active"
    assert (run("list --only suspended --json"), withdrawals_of(site)) == ("", frozenset())
    with pytest.raises(KioskError, match="in the past"):
        people.suspend(site, "Ada", "yesterday")
    run("revoke Ada")
    assert get_person(site, "Ada").status == "revoked"


@pytest.mark.parametrize("listed", ["Ada,suspended", "Ben,active"])
def test_a_leaver_does_not_come_back_when_an_earlier_suspension_ends(site, run, take, listed):
    run("add Ada")
    run("suspend Ada --until 2099-05-04")
    take(f"name,status\n{listed}\n", suspend_missing=True)
    assert answers(site, "Ada", "2099-06-01 12:00") == ["suspended"]


def test_a_restore_never_shortens_a_suspension(site, run, tmp_path):
    run("add Ada")
    run("suspend Ada --until 2099-01-01")
    back_up(site, tmp_path / "backup", "a long passphrase")
    run("suspend Ada --until 2099-05-04")
    remembered = withdrawals_of(site)
    for folder in (site.folder, tmp_path / "new"):
        restore(tmp_path / "backup", folder, "a long passphrase", replace=True)
        with open_site(folder) as restored:
            if folder != site.folder:
                redo(restored, remembered, [])
            found = answers(restored, "Ada", "2099-05-04 12:00", "2099-05-05 12:00")
        assert found == ["suspended", "allowed"]
