"""Events across doors, the reports made from them, and searching for people."""

import csv
import itertools
import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import get_args

import msgspec
import pytest

from kiosk.access.policy import Reason
from kiosk.errors import KioskError
from kiosk.events.causes import OTHER_THAN_THE_HAND
from kiosk.events.record import Event
from kiosk_admin.operations.logs import reports
from kiosk_admin.operations.logs.events import EventFilter, all_events, event_page
from kiosk_admin.operations.search import FILTERS, search_people
from kiosk_admin.site import events as kept
from kiosk_admin.site.hands import add_hand
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import open_site
from tests.site.test_store import FIXTURES


@pytest.fixture
def happen(site, run):
    """Have a door report an event, at a time on the site's clock or so many seconds ago."""
    for line in ("door add front", "door add lab", "add Ada", "add Ben"):
        run(line)
    numbers = itertools.count(1)

    def happen(when, kind="granted", name=None, door="front", reason="hand", **fields):
        if isinstance(when, str):
            when = datetime.fromisoformat(when).replace(tzinfo=site.timezone)
        else:
            when = site.now().replace(microsecond=0) - timedelta(seconds=when)
        fields |= {"time": when.astimezone(UTC), "person_id": name and get_person(site, name).id}
        event = Event(id=next(numbers), kind=kind, reason=reason, **fields)
        reported = [(event, msgspec.to_builtins(event))]
        kept.keep_events(site, DOORS.id_of(site, door), "log", reported)
        return event.id

    with site.transaction():
        yield happen


@pytest.fixture
def shown(site, run):
    def shown(line):
        site.db.execute("COMMIT")
        try:
            return run(line)
        finally:
            site.db.execute("BEGIN")

    return shown


def test_a_site_with_no_doors_has_no_events(run):
    assert run("events") == run("events --json --since 7d") == ""
    assert run("events --csv").startswith("\ufeffid,time,kind,person,reason")
    assert "No visits" in run("visits")
    assert "Nobody" in run("struggling")


def test_events_of_all_doors_come_in_order_on_the_sites_clock(happen, shown):
    happen("2026-07-01 09:00", name="Ada")
    happen("2026-07-01 08:00", "denied", "Ben", "lab", "outside_schedule", detail="=1+1")
    assert shown("events").splitlines() == [
        "2026-07-01 08:00:00  lab    denied    Ben  outside_schedule  =1+1",
        "2026-07-01 09:00:00  front  granted   Ada  hand",
    ]
    (row,) = csv.DictReader(shown("events --door LAB --csv").splitlines())
    assert (row["time"], row["door"], row["detail"]) == (
        "2026-07-01 08:00:00+02:00",
        "lab",
        "'=1+1",
    )
    assert json.loads(shown("events --person ada --json"))["door"] == "front"


@pytest.mark.parametrize("words", ["--kind nonsense", "--since never", "--since 1h --until 2h"])
def test_a_filter_that_cannot_be_read_is_wrong_usage(run, words):
    assert run(f"events --csv {words}", 2) == ""


def test_pages_and_exports_give_exactly_the_events_that_match(site, happen, monkeypatch):
    monkeypatch.setattr("kiosk_admin.operations.logs.events.BATCH", 7)
    chance, made = random.Random(0), []
    for _ in range(120):
        when, kind = (
            f"2026-07-0{chance.randint(1, 5)} 00:00",
            chance.choice(["granted", "denied", "fault"]),
        )
        name, door = chance.choice(["Ada", "Ben", None]), chance.choice(["front", "lab"])
        made.append((when, happen(when, kind, name, door), kind, name, door))
    choices = (
        ["", "Ada"],
        ["", "lab"],
        [(), ("denied", "fault")],
        ["", "2026-07-02"],
        ["", "2026-07-04"],
    )
    for wanted in itertools.starmap(EventFilter, itertools.product(*choices)):
        expected = [
            number
            for when, number, kind, name, door in sorted(made)
            if wanted.person in ("", name)
            and wanted.door in ("", door)
            and kind in (wanted.kinds or [kind])
            and wanted.since <= when[:10] < (wanted.until or "9")
        ]
        pages = [event_page(site, wanted, size=6)]
        while pages[-1].older:
            pages.append(event_page(site, wanted, pages[-1].older, size=6))
        assert [event.id for page in pages for event in page.items] == expected[::-1]
        assert [event.id for event in all_events(site, wanted)] == expected


def test_visits_are_counted_by_the_sites_own_days_and_months(site, happen):
    # The clocks went forward on 29 March and back on 25 October.
    for when in ("03-01 00:00", "03-29 00:10", "03-29 23:50", "03-30 00:10", "04-01 00:00"):
        happen(f"2026-{when}", name="Ada")
    for when in ("10-25 00:10", "10-25 23:50", "10-31 00:10", "10-31 23:59"):
        happen(f"2026-{when}", name="Ben")
    happen("2026-03-05 12:00", "denied", "Ada")
    found = [(v.month, v.person, v.days, v.entries) for v in reports.monthly_visits(site, "2026")]
    assert found == [("2026-03", "Ada", 3, 4), ("2026-04", "Ada", 1, 1), ("2026-10", "Ben", 2, 4)]
    assert reports.monthly_visits(site, "2026-03", "Ben") == []
    days = reports.daily_totals(site, EventFilter(since="2026-03-28", until="2026-03-31"))
    assert [(day.day.day, day.entries) for day in days] == [(28, 0), (29, 2), (30, 1)]


def test_show_gives_the_last_entry_and_why_they_were_refused(happen, shown):
    happen("2026-07-06 09:00", name="Ada")
    happen("2026-07-07 22:00", "denied", "Ada", "lab", "outside_schedule")
    assert [" ".join(line.split()) for line in shown("show Ada").splitlines()[-2:]] == [
        "last entry Mon 2026-07-06 09:00 at front",
        "refused Tue 2026-07-07 22:00 at lab. It was outside their hours.",
    ]
    assert set(get_args(Reason)) - set(OTHER_THAN_THE_HAND) == {"allowed"}


def enrol(site, name, seconds_ago):
    hand = add_hand(site, get_person(site, name).id, "palm")
    site.db.execute("UPDATE hands SET added_at = ? WHERE id = ?", (time.time() - seconds_ago, hand))


def test_falling_scores_are_listed_until_a_new_enrolment(site, happen):
    chance = random.Random(0)
    for name in ("Ada", "Ben"):
        enrol(site, name, 10**7)
    for day in range(40, 0, -1):
        happen(day * 86_400, name="Ada", score=chance.gauss(10 + day / 2, 3))
        happen(day * 86_400, name="Ben", score=chance.gauss(20, 6))
    ((name, why),) = [(each.person, each.why) for each in reports.struggling(site)]
    assert (name, why[:18]) == ("Ada", "scores have fallen")
    enrol(site, "Ada", 60)
    assert reports.struggling(site) == []


def test_someone_who_needs_several_tries_is_listed_and_someone_out_of_hours_is_not(site, happen):
    for name in ("Ada", "Ben"):
        enrol(site, name, 10**7)
    for ago in range(3600, 7 * 3600, 3600):
        happen(ago + 10, "denied", reason="not recognised")
        happen(ago + 5, name="Ben", door="lab")
        happen(ago, name="Ada", reason="card")
        happen(ago, "denied", "Ben", reason="outside_schedule")
    found = [(each.person, each.why) for each in reports.struggling(site)]
    assert found == [("Ada", "refused in 6 of 12 recent attempts")]


def test_events_go_when_they_have_been_kept_too_long(site, happen):
    for _ in range(3):
        happen("1970-01-02 00:00", name="Ada")  # a wrong clock must not lose an event
    happen(0, door="lab")
    site.db.execute("UPDATE door_events SET kept_at = kept_at - 731 * 86400 WHERE event_id != 3")
    site.db.execute("UPDATE door_events SET kept_at = kept_at - 729 * 86400 WHERE event_id = 3")
    happen(0)
    assert [event.id for event in all_events(site, EventFilter())] == [3, 4, 5]
    assert kept.set_days_kept(site, 30) == 1  # the lab's stays, as its log's last


def test_a_flood_from_one_door_pushes_out_only_its_own_events(site, happen, monkeypatch):
    monkeypatch.setattr(kept, "MOST_OF_A_DOOR", 4)
    monkeypatch.setattr(kept, "COUNT_EVERY", 5)
    happen(99, door="lab")
    for _ in range(9):
        happen(0)
    assert [event.id for event in all_events(site, EventFilter())] == [1, 7, 8, 9, 10]


def test_every_event_of_a_version_1_site_can_be_searched(tmp_path):
    shutil.copy(FIXTURES / "version-1.db", tmp_path / "site.db")
    with closing(sqlite3.connect(tmp_path / "site.db")) as db, db:
        door, person = db.execute("SELECT doors.id, people.id FROM doors, people").fetchone()
        fields = {"id": 1, "time": "2020-01-01T09:00:00Z", "kind": "granted", "score": 12.5}
        text = json.dumps(fields | {"person_id": person})
        insert = "INSERT INTO door_events VALUES (?, 'old', 1, 1577869200, ?, ?)"
        db.execute(insert, (door, person, text))
        count = db.execute("SELECT count(*) FROM door_events").fetchone()[0]
    with open_site(tmp_path) as site:
        kept.keep_events(site, door, "new", [])
        assert len(list(all_events(site, EventFilter()))) == count
        (event,) = all_events(site, EventFilter(person, kinds=["granted"], until="2021-01-01"))
        assert (event.score, reports.monthly_visits(site, "2020-01")[0].entries) == (12.5, 1)


def names(site, *arguments, **options):
    return [each.person.name for each in search_people(site, *arguments, **options).people]


def test_people_are_found_by_part_of_a_name_a_number_or_a_card(site, take):
    take("name,staff number,cards\nBen Müller,00417,12:3456\nZoë O'Neil-Roy,A9,\n100% Ann,,\n")
    for text in ("mül", "muller", "Mueller, Ben", "417", "12:3456", "789888", "3456"):
        assert names(site, text) == ["Ben Müller"], text
    for text in ("zoe", "oneil", "neil roy", "a9"):
        assert names(site, text) == ["Zoë O'Neil-Roy"], text
    assert (names(site, "%"), names(site, "41"), names(site, "_")) == (["100% Ann"], [], [])
    assert names(site, "12:3456", by_card=False) == []
    page = search_people(site, offset=1, limit=1)
    assert (page.people[0].person.name, page.total) == ("Ben Müller", 3)


def test_filters(site, run):
    for line in (
        "add Ada --valid-until yesterday",
        "add Ben --valid-until tomorrow --groups none",
        "add Cy",
        "add Di",
        "card add Ada 1:2",
        "suspend Cy --until tomorrow",
        "revoke Di",
        "visitor Ed --every-door --from 2099-01-01",
    ):
        run(line)
    enrol(site, "Ben", 0)
    site.db.execute("UPDATE people SET added_at = 0 WHERE name = 'Cy'")
    assert {key: " ".join(names(site, only=[key])) for key in FILTERS} == {
        "no-hand": "Ada Cy Ed",
        "no-card": "Ben Cy Ed",
        "no-group": "Ben",
        "visitors": "Ed",
        "suspended": "Cy",
        "revoked": "Di",
        "expired": "Ada",
        "expiring": "Ben",
        "absent": "Cy",
    }
    assert all(key in "".join(run("list --help").split()) for key in FILTERS)
    assert json.loads(run("list --json --only no-hand --only expired"))["name"] == "Ada"
    with pytest.raises(KioskError, match="choose from"):
        search_people(site, only=["tall"])
