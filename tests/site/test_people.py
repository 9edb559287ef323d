import json
import os
import subprocess
import zipfile

import pytest

from kiosk.errors import KioskError
from kiosk_admin.operations.credentials import set_pin
from kiosk_admin.site import people
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.hands import add_hand
from kiosk_admin.site.names.near_names import NearNames
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.site.people import add_person, get_person, list_people, update_person
from tests.support.programs import admin


def are_near(one, other):
    names = NearNames()
    names.add(one, "found")
    return bool(names.like(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ben Müller", "Ben Muller"),
        ("Ben Müller", "MUELLER Ben"),
        ("Tom Kowalski", "Kowalski, Tom"),
        ("Tom Kowalski", "kowalski_tom"),
        ("Tom Kowalski", "TomKowalski"),
        ("Zoë O'Neil-Roy", "ONeil Roy, Zoe"),
        ("Łukasz Sørensen", "Lukasz Sorensen"),
    ],
)
def test_spellings_of_one_name_are_near(one, other):
    assert are_near(one, other) and are_near(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [("p001", "p002"), ("Ann", "Anna"), ("p 1-11", "p 11-1"), ("p 1 2", "p 2 1"), ("李明", "李朋")],
)
def test_a_different_letter_or_digit_makes_a_different_name(one, other):
    assert not are_near(one, other)


@pytest.mark.parametrize("line", ["add 'Ben Muller'", "rename Ada 'Muller, Ben'"])
def test_a_name_like_a_known_one_needs_confirming(site, run, line):
    run("add 'Ben Müller'")
    run("add Ada")
    before = list(site.db.iterdump())
    with pytest.raises(SimilarName, match=r"Ben Müller.*--different-person"):
        run(line)
    assert list(site.db.iterdump()) == before
    run(f"{line} --different-person")
    assert any("Muller" in person.name for person in list_people(site))


def test_a_persons_own_spelling_may_be_corrected(run):
    run("add 'Ben Muller'")
    assert "is now Ben Müller" in run("rename 'Ben Muller' 'Ben Müller'")


def test_a_similar_name_is_asked_about_only_at_a_terminal(site, run):
    run("add Zoë")
    admin(site.folder, "add", "Zoe", stdin=subprocess.DEVNULL, exit_code=1)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    asked = admin(site.folder, "add", "Zoe", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "Is Zoe a different person?" in asked.stdout
    assert len(list_people(site)) == 2


def test_add_says_what_the_new_person_may_use(run):
    assert "Ada is a new person, and may use every door at any time." in run("add Ada")
    run("door add front")
    run("group add visitors")
    run("allow visitors --door front")
    assert "may use no door until" in run("add Ben")
    assert "may use door front at any time." in run("add Vera --groups visitors")


def test_someone_who_cannot_make_a_fist_is_marked_so_everywhere(site, run, tmp_path):
    run("add Ada")
    ada = get_person(site, "Ada").id
    assert "Ada cannot get in" in run("set Ada --no-fist")
    assert "cannot get in" in run("show Ada")
    run("card add Ada 5")
    assert "not asked for" in run("show Ada") and "cannot get in" not in run("show Ada")
    assert "cannot make a fist" in run("check Ada --with hand --with card")
    assert json.loads(run("list --json"))["no_fist"] is True
    run(f"export-person Ada --out '{tmp_path}/ada.zip'")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        assert json.loads(archive.read("person.json"))["no_fist"] is True
    run("set Ada --unlock-seconds 20")
    assert site_rules(site).people[ada].no_fist
    assert "Ada cannot get in" in run("card remove 5")
    run("set Ada --fist")
    assert not site_rules(site).people[ada].no_fist


def test_a_large_site_refuses_a_pin_too_short_to_open_a_door_by_itself(site):
    add_person(site, "Ada")
    set_pin(site, "Ada", "739182")
    with site.transaction():
        for number in range(600):
            update_person(site, add_person(site, f"p{number}"), pin_hash=number.to_bytes(16))
    with pytest.raises(KioskError, match="7 or more"):
        set_pin(site, "Ada", "739183")
    assert set_pin(site, "Ada", "7391834").pin == "7391834"


def test_many_people_are_read_as_a_few_are(site, run, monkeypatch):
    for line in "add Ada", "add Ben", "card add Ben 1:2", "card add Ben 1:1", "card add Ada 1:3":
        run(line)
    add_hand(site, people.get_person(site, "Ben").id, "palm")
    expected = people.list_people(site)
    monkeypatch.setattr(people, "MANY_PEOPLE", 1)
    assert people.list_people(site) == expected
    assert people.people_with_ids(site, [expected[1].id]) == expected[1:]
