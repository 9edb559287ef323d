import json
import os
import subprocess
import zipfile

import pytest

from kiosk.access.pins import pin_holder
from kiosk.errors import KioskError
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.hands import add_hand, add_picture
from kiosk_admin.site.people import get_person
from tests.support.programs import admin

MONDAY_NOON = "--at '2031-01-06 12:00'"
MONDAY_NIGHT = "--at '2031-01-06 23:00'"


@pytest.fixture
def why(run):
    """A cleaner who may use the front door at night. Returns the reason that `check` gives."""
    for line in (
        "door add front",
        "door add vault",
        "group add cleaners",
        "schedule set nights mon-fri 22:00-06:00",
        "door-group set outside FRONT",
        "allow cleaners --door-group outside --schedule nights",
        "add Ada",
        "group join cleaners Ada",
    ):
        run(line)

    def why(words, allowed=False):
        return json.loads(run(f"check --json {words}", exit_code=0 if allowed else 1))["reason"]

    return why


def give_hand(site, name, content=b"crop"):
    hand_id = add_hand(site, get_person(site, name).id, "left palm")
    add_picture(site, hand_id, image=content, landmarks=b"{}", feature_version=1, template=content)
    return hand_id


def test_on_a_site_with_no_groups_a_new_person_may_use_every_door_at_any_time(run):
    run("door add vault")
    run("add Ben")
    for words in "", "--door vault", "--untrusted-clock":
        assert json.loads(run(f"check --json Ben {words}"))["reason"] == "allowed"


def test_on_a_site_with_groups_a_new_person_may_use_no_door(run, why):
    run("add Ben")
    for words in "", "--door front", "--door vault":
        assert why(f"Ben {words} {MONDAY_NIGHT}") == "no_right_to_door"


def test_joining_a_group_limits_a_person_to_its_doors_and_hours(why):
    assert why(f"Ada --door front {MONDAY_NIGHT}", allowed=True) == "allowed"
    assert why(f"Ada --door front {MONDAY_NOON}") == "outside_schedule"
    assert why(f"Ada --door front {MONDAY_NIGHT} --untrusted-clock") == "clock_untrusted"
    assert why(f"Ada --door vault {MONDAY_NIGHT}") == "no_right_to_door"
    assert why(f"Ada {MONDAY_NIGHT}") == "no_right_to_door"


@pytest.mark.parametrize(
    "lines",
    [
        ["group leave cleaners Ada"],
        ["set Ada --groups none"],
        ["group remove cleaners", "group add cleaners", "allow cleaners --every-door"],
        ["door-group remove outside", "door-group set outside front"],
        ["door remove front", "door add front"],
        ["disallow cleaners --door-group outside"],
    ],
)
def test_nothing_removed_widens_a_right_or_returns_with_its_name(run, why, lines):
    for line in lines:
        run(line)
    for door in "front", "vault":
        assert why(f"Ada --door {door} {MONDAY_NIGHT}") == "no_right_to_door"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("schedule remove nights", "still used by group cleaners"),
        ("allow cleaners --door front --schedule nigths", "did you mean 'nights'"),
        ("allow cleaners --door front --schedule ''", "empty"),
        ("allow cleaners --door front --door valut", "did you mean 'vault'"),
        ("disallow cleaners --door front", "may use door group outside"),
        ("add Ben --groups claeners", "did you mean 'cleaners'"),
        ("add ADA", "already a person named 'Ada'"),
        ("group leave default Ada", "not in the group"),
        ("group remove default", "disallow"),
        ("group add 'a, b'", "cannot"),
        ("revoke Adda", "did you mean 'Ada'"),
        ("card remove 5", "nobody has card"),
        ("remove-hand Ada 1", "no hand 1"),
        ("holiday add 2031-02-01 2031-01-01", "not a run"),
        ("check Ada --at 2031-01-06", "not a date and time"),
        ("consent renew Ada caf\udce9 --until none", "not text"),
        ("init", "already holds a site"),
    ],
)
def test_a_mistaken_command_names_the_cause_and_changes_nothing(site, run, why, line, message):
    before = list(site.db.iterdump())
    with pytest.raises(KioskError, match=message):
        run(line)
    assert list(site.db.iterdump()) == before


def test_allowing_the_same_doors_again_narrows_the_hours(run, why):
    run("add Ben --groups default")
    run("allow default --every-door --schedule nights")
    assert why(f"Ben {MONDAY_NOON}") == "outside_schedule"


def test_a_holiday_closes_a_schedule_until_it_is_removed(run, why):
    run("holiday add 2031-01-05 2031-01-07")
    assert why(f"Ada --door front {MONDAY_NIGHT}") == "holiday"
    run("holiday remove 2031-01-06")
    assert why(f"Ada --door front {MONDAY_NIGHT}", allowed=True) == "allowed"
    assert list(json.loads(run("rules --json"))["holidays"]) == ["2031-01-05", "2031-01-07"]


def test_a_doors_own_rules_reach_the_answer(run, why):
    run("door set front --second-factor")
    run("door set front --opening-hours nights")
    assert why(f"Ada --door front {MONDAY_NIGHT}") == "second_factor_needed"
    answer = run(f"check Ada --door front {MONDAY_NIGHT} --with hand --with pin")
    assert "stands unlocked" in answer
    assert "no pin on record" in answer


def test_a_time_that_daylight_saving_skips_is_checked_as_the_real_one(run, why):
    assert "03:30 CEST" in run("check Ada --at '2031-03-30 02:30'", exit_code=1)


def test_suspension_can_be_lifted_and_revocation_cannot(run, why):
    run("add Ben --groups default")
    run("suspend ben")
    assert why("Ben") == "suspended"
    run("resume Ben")
    assert why("Ben", allowed=True) == "allowed"
    run("revoke Ben")
    for line in "resume Ben", "suspend Ben", "set Ben --groups default", "rename Ben B":
        with pytest.raises(KioskError, match="revoked for good"):
            run(line)
    assert why("Ben") == "revoked"


@pytest.mark.parametrize("leaving", ["revoke Ada", "erase --yes Ada", "rename Ada Cleo"])
def test_a_new_person_with_an_old_name_inherits_nothing(site, run, why, leaving):
    run("card add Ada 5")
    give_hand(site, "Ada")
    old = get_person(site, "Ada")
    run(leaving)
    run("add ADA --different-person")
    new = get_person(site, "Ada")
    assert new.id != old.id
    assert (new.groups, new.cards, new.hand_ids) == ((), (), ())


def test_erasing_a_shared_name_asks_which_person_is_meant(site, run):
    run("add Ada")
    run("revoke Ada")
    old = get_person(site, "Ada")
    run("add Ada --different-person")
    with pytest.raises(KioskError, match=old.id):
        run("erase --yes Ada")
    run(f"erase {old.id}", exit_code=2)
    run(f"erase --yes {old.id}")
    assert [json.loads(line)["status"] for line in run("list --json").splitlines()] == ["active"]


@pytest.mark.parametrize("erasure", ["erase", "consent withdraw"])
def test_list_shows_the_doors_that_still_wait_for_an_erasure(site, run, why, erasure):
    site.set_setting("bundle_number", 4)
    site.db.execute("UPDATE doors SET bundle_number = 4")
    run("add Ben")
    assert "erasure" not in run("list")
    run(f"{erasure} --yes Ada")
    assert "Door front still waits" in run("list")
    assert "need a `build`" in run("list")
    site.set_setting("bundle_number", 5)
    site.db.execute("UPDATE doors SET bundle_number = 5 WHERE name = 'front'")
    waiting = [line.split()[1] for line in run("list").splitlines() if "erasure" in line]
    assert waiting == ["vault"]
    assert [json.loads(line)["name"] for line in run("list --json").splitlines()][-1] == "Ben"


def test_a_card_and_a_generated_pin_work_until_they_are_removed(site, run):
    run("add Ada")
    run("card add Ada 1:5")
    pin = run("pin set Ada").split(".")[0].split()[-1]
    rules = site_rules(site)
    assert rules.card_holder(65541) == pin_holder(rules, pin) == get_person(site, "Ada").id
    run("card remove 65541")
    run("pin remove Ada")
    rules = site_rules(site)
    assert (rules.card_holder(65541), pin_holder(rules, pin)) == (None, None)


def test_consent_expires_and_can_be_renewed(run, why):
    run("add Ben --groups default")
    run("consent renew Ben form --until 2020-01-01")
    assert why("Ben") == "consent_expired"
    assert "consent expired" in run("list --group default")
    run("consent renew Ben form --until none")
    assert why("Ben", allowed=True) == "allowed"


def test_withdrawing_consent_erases_the_hands_and_keeps_the_card(site, run):
    run("add Ada")
    run("card add Ada 5")
    give_hand(site, "Ada", b"a private crop")
    run("consent withdraw --yes Ada")
    ada = get_person(site, "Ada")
    assert (ada.hand_ids, ada.cards) == ((), (5,))
    assert b"a private crop" not in site.path.read_bytes()


def test_one_hand_can_be_removed_by_the_number_that_show_gives(site, run):
    run("add Ada")
    first, second = give_hand(site, "Ada"), give_hand(site, "Ada")
    run(f"remove-hand Ada {first}")
    hands = [line.split()[1] for line in run("show Ada").splitlines() if line.startswith("hand")]
    assert hands == [str(second)]


def test_a_persons_export_holds_their_data_and_nobody_elses(site, run, why, tmp_path):
    run("add Ben")
    for number, name in enumerate(["Ada", "Ben"]):
        give_hand(site, name, name.encode())
        site.db.execute(
            "INSERT INTO door_events (door_id, log_id, event_id, time, person_id, event) "
            "VALUES (1, 'log', ?, 0, ?, ?)",
            (number, get_person(site, name).id, json.dumps({"id": number})),
        )
    run(f"export-person Ada --out '{tmp_path}/ada.zip'")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        record = json.loads(archive.read("person.json"))
        pictures = [archive.read(name) for name in archive.namelist() if name.endswith(".jpg")]
    assert (record["name"], record["groups"], pictures) == ("Ada", ["cleaners"], [b"Ada"])
    assert record["events"] == [{"id": 0, "door": "front"}]


def test_no_export_can_overwrite_the_site(site, run):
    with pytest.raises(KioskError, match="the site itself"):
        run(f"export --out '{site.path}'")


def test_no_export_takes_the_place_of_a_device_or_a_link(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    for name in "pipe", "link":
        with pytest.raises(KioskError, match="not a plain file"):
            run(f"export --out '{tmp_path / name}'")


def test_help_gives_every_command_a_section_and_a_whole_summary(run):
    for group in "", "door", "group", "consent":
        assert "..." not in run(f"{group} --help").partition("\n")[2]
    assert "\nCommands:" not in run("--help")
    assert "  learn-filters " in run("--help")


@pytest.mark.parametrize(
    "line",
    [
        *("rekey", "rekey front", "door remove front", "door replace front"),
        *("remove-hand Ada 1", "revoke Ada"),
    ],
)
def test_what_cannot_be_undone_is_asked_about_at_a_terminal_and_not_in_a_script(site, run, line):
    run("door add front")
    run("add Ada")
    give_hand(site, "Ada")
    before = list(site.db.iterdump())
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    asked = admin(site.folder, *line.split(), stdin=terminal, exit_code=1)
    os.close(keyboard)
    os.close(terminal)
    assert "This cannot be undone." in asked.stdout
    assert list(site.db.iterdump()) == before
    admin(site.folder, *line.split(), stdin=subprocess.DEVNULL)
    assert list(site.db.iterdump()) != before


def test_door_list_is_a_table(run):
    run("door add front --address kiosk@front.local")
    run("door add shed")
    assert run("door list").splitlines() == [
        "NAME   ADDRESS            BUNDLE  LAST HEARD  WAITS FOR",
        "front  kiosk@front.local  none    never       a bundle",
        "shed   (stick)            none    never       a bundle",
    ]


def test_init_says_where_the_site_is(tmp_path):
    assert f"Made a site in {tmp_path / 'office'}," in admin("office", "init", cwd=tmp_path).stdout
