import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import pytest

from kiosk.access.pins import pin_holder
from kiosk.access.rules import Grant, Schedule, Window
from kiosk.errors import KioskError
from kiosk_admin.operations.backup import restore
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.hands import add_hand, add_picture
from kiosk_admin.site.migrations import MIGRATIONS, migrate, stored_version
from kiosk_admin.site.people import add_person, get_person, list_people, rename_person
from kiosk_admin.site.removal import erase_person
from kiosk_admin.site.store import create_site, open_site
from tests.support.programs import admin, wait_for

FIXTURES = Path(__file__).parents[1] / "fixtures" / "site"


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def start(site, *words):
    command = [sys.executable, "-m", "kiosk_admin", "--site", site.folder, *words]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def test_an_erasure_leaves_no_name_or_template_in_any_file(site):
    chance = random.Random(1)
    secrets = {}
    with site.transaction():
        for number in range(60):
            old_name, name, template = (chance.randbytes(12).hex() for _ in range(3))
            person_id = add_person(site, old_name)
            rename_person(site, person_id, name)
            content = template.encode() * chance.randrange(1, 300)
            hand_id = add_hand(site, person_id, "palm")
            add_picture(
                site, hand_id, image=content, landmarks=b"", feature_version=1, template=content
            )
            if number % 3:
                secrets[person_id] = old_name, name, template
        site.db.execute(
            "INSERT INTO scorer (id, feature_version, hand_count, model) VALUES (1, 1, 1, ?)",
            (b"learnt weights",),
        )
    site.cache_folder.mkdir()
    (site.cache_folder / "gallery").write_bytes(b"cached rows")
    with site.transaction():
        for person_id in secrets:
            erase_person(site, person_id)
    # As after a kill between the deletion and the wipe, the next command finishes the job.
    with open_site(site.folder) as reopened:
        assert len(list_people(reopened)) == 20
    content = all_bytes(site.folder)
    sought = [
        "learnt weights",
        "cached rows",
        *(text for each in secrets.values() for text in each),
    ]
    assert [text for text in sought if text.encode() in content] == []


def test_an_erasure_also_removes_the_copies_that_moving_rows_left_behind(site):
    # With `secure_delete` alone, one of these names stays in the file.
    chance = random.Random(0)
    people = [(chance.randbytes(8).hex(), f"<{chance.randbytes(8).hex()}>") for _ in range(9000)]
    with site.transaction():
        insert = "INSERT INTO people (id, name, name_key, added_at) VALUES (?, ?, ?, 0)"
        site.db.executemany(insert, [(key, name, name) for key, name in people])
        for key, _ in people[::3] + people[1::3]:
            erase_person(site, key)
    site.scrub()
    found = set(re.findall("<[0-9a-f]{16}>", all_bytes(site.folder).decode("latin-1")))
    assert found == {name for _, name in people[2::3]}


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_the_site_is_readable_by_its_owner_only(tmp_path):
    tmp_path.chmod(0o755)
    with create_site(tmp_path) as site, site.transaction():
        add_person(site, "Ada")
        paths = [tmp_path, *tmp_path.iterdir()]
        assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]


def test_a_failed_part_of_a_transaction_is_undone_alone(site):
    with site.transaction():
        add_person(site, "Ada")
        with pytest.raises(KioskError), site.transaction():
            add_person(site, "Ben")
            add_person(site, "Ada")
    assert [person.name for person in list_people(site)] == ["Ada"]


def test_a_failed_migration_changes_nothing(site, tmp_path):
    faulty = tmp_path / "2.sql"
    faulty.write_text("CREATE TABLE added (x);\nNOT SQL;\n")
    with pytest.raises(sqlite3.Error), site.transaction():
        migrate(site.db, [*MIGRATIONS, faulty])
    assert stored_version(site.db) == len(MIGRATIONS)
    assert "added" not in site.column("SELECT name FROM sqlite_master")


def test_a_newer_site_is_refused(site):
    site.db.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    with pytest.raises(KioskError, match="upgrade hand-kiosk"):
        open_site(site.folder)


def test_a_missing_or_damaged_site_is_named_and_left_alone(tmp_path):
    assert "`init`" in admin(tmp_path, "list", exit_code=1).stderr
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "site.db").write_bytes(b"damaged" * 1000)
    for command in "list", "init":
        assert "restore a backup" in admin(tmp_path, command, exit_code=1).stderr
    assert (tmp_path / "site.db").read_bytes() == b"damaged" * 1000


def test_a_command_that_waits_too_long_for_another_says_so(site):
    with (
        site.transaction(),
        pytest.raises(KioskError, match="another command"),
        open_site(site.folder, wait_seconds=0) as other,
    ):
        add_person(other, "Ada")


def test_commands_at_once_all_take_effect_and_never_share_a_name(site):
    with site.transaction():
        commands = [start(site, "add", name) for name in ("Ada", "ADA", "Ben", "Cleo")]
    assert sorted(command.wait() for command in commands) == [0, 0, 0, 1]
    assert [person.name.lower() for person in list_people(site)] == ["ada", "ben", "cleo"]


@pytest.mark.slow
def test_an_import_killed_at_any_moment_is_whole_or_absent(site, tmp_path):
    chance, listed = random.Random(2), tmp_path / "staff.csv"
    journal, stored, cut_short = site.folder / "site.db-journal", 0, 0
    for attempt in range(12):
        listed.write_text("name\n" + "".join(f"P {attempt} {n}\n" for n in range(1500)))
        command = start(site, "import", listed)
        wait_for(lambda command=command: journal.exists() or command.poll() is not None)
        time.sleep(chance.uniform(0, 0.05) * attempt)
        command.kill()
        command.wait()
        with open_site(site.folder) as reopened:
            reopened.check_whole()
            count = len(list_people(reopened))
            add_person(reopened, f"Next {attempt}")
        assert count - stored in (0, 1500)
        stored, cut_short = count + 1, cut_short + (count == stored)
    assert cut_short


@pytest.mark.parametrize("stored", sorted(path.name for path in FIXTURES.iterdir()))
def test_every_released_format_still_opens(site, tmp_path, stored):
    tables = "SELECT name FROM sqlite_master ORDER BY name"
    expected = site.column(tables)
    if stored.endswith(".db"):
        shutil.copy(FIXTURES / stored, tmp_path / "site.db")
    else:
        restore(FIXTURES / stored, tmp_path, "fixture passphrase")
    with open_site(tmp_path) as site:
        rules, zoe = site_rules(site), get_person(site, "Zoë Adler")
        assert site.column(tables) == expected
    assert (zoe.valid_until, zoe.cards, len(zoe.hand_ids)) == (date(2031, 12, 31), (786777,), 1)
    assert pin_holder(rules, "482139") == zoe.id
    nights = Schedule("nights", (Window(4, 22 * 60, 30 * 60),))
    assert rules.groups["cleaners"] == (Grant(frozenset({"front"}), nights),)
    assert ([rules.name_of(key) for key in rules.revoked], len(rules.erased)) == (["Ben"], 1)


def test_a_scorer_of_version_2_is_kept_until_any_erasure_and_its_cache_is_not(tmp_path):
    shutil.copy(FIXTURES / "version-2.db", tmp_path / "site.db")
    (tmp_path / "cache" / "sent-1").mkdir(parents=True)
    with open_site(tmp_path) as site:
        assert b"weights of version 2" in all_bytes(tmp_path) and not site.cache_folder.exists()
        erase_person(site, add_person(site, "Ada"))
    assert b"weights of version 2" not in all_bytes(tmp_path)
