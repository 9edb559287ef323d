"""A revocation, a suspension or a lost card takes effect, whatever else has gone wrong."""

import itertools
import os
import random
import shutil
import subprocess
from contextlib import ExitStack, suppress

import pytest

from kiosk.access.policy import decide
from kiosk.bundle import install
from kiosk.errors import KioskError
from kiosk_admin.backup.lost_builds import UNCONFIRMED
from kiosk_admin.doors.build import gallery_id
from kiosk_admin.doors.registry import replace_door
from kiosk_admin.operations.backup import back_up, restore
from kiosk_admin.operations.fleet.doors import door_states
from kiosk_admin.site.hands import add_hand, add_picture
from kiosk_admin.site.people import find_person, get_person
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import Push, carry_check_in, run
from tests.support.bundles import StillDoor, built
from tests.support.programs import missing

PASSPHRASE = "a passphrase for a test"
CARDS = {"Ada": 1, "Ben": 2, "Mallory": 3, "Dev": 4, "Eve": 5}
WITHDRAWALS = ["revoke Ada", "suspend Ada", "card remove 0:1", "erase --yes Ada"]


def take_list(site, *names):
    path = site.folder.with_name("staff.csv")
    path.write_text("name,card\n" + "".join(f"{name},0:{CARDS[name]}\n" for name in names))
    run(site, f"import {path}")


def card_opens(door, name):
    rules = door.bundle.rules
    holder = rules.card_holder(CARDS[name])
    return bool(holder) and decide(rules, holder, door.bundle.door_name, None, ["card"]).allowed


@pytest.fixture
def doors(tmp_path, site):
    run(site, "door add front\ndoor add back")
    take_list(site, "Ada", "Ben")
    doors = {name: StillDoor(tmp_path / name, site, name) for name in ("front", "back")}
    Push(site, doors)
    return doors


@pytest.fixture
def copy(tmp_path, site, doors):
    """The site as it was before the test changed it."""
    with open_site(shutil.copytree(site.folder, tmp_path / "copy")) as copy:
        copy.set_setting("bundle_number", site.setting("bundle_number") + 1000)  # time has passed
        yield copy


@pytest.fixture
def fill_disk(monkeypatch):
    return lambda full: monkeypatch.setattr(install, "SPARE_DISK_BYTES", full << 60)


@pytest.mark.parametrize("import_first", [False, True])
@pytest.mark.parametrize("removal", ["revoke Mallory", "revoke Mallory\nerase --yes Mallory"])
def test_an_old_list_brings_back_nobody_who_was_revoked_after_the_backup(
    site, doors, copy, removal, import_first
):
    take_list(site, "Ada", "Ben", "Mallory")
    run(site, removal)
    Push(site, doors)
    if import_first:
        take_list(copy, "Ada", "Ben", "Mallory")
        with pytest.raises(KioskError, match="may have been revoked"):
            doors["front"].install(built(copy))
    assert Push(copy, doors).error is None
    with suppress(KioskError):
        take_list(copy, "Ada", "Ben", "Mallory")
    assert Push(copy, doors).error is None
    assert find_person(copy, "Mallory") is None
    assert [card_opens(doors["front"], name) for name in ("Ada", "Mallory")] == [True, False]


def test_a_door_that_missed_the_revocation_does_not_vouch_for_the_person(site, doors, copy):
    take_list(site, "Mallory")
    run(site, "revoke Mallory")
    Push(site, {"front": doors["front"]})
    take_list(copy, "Mallory")
    Push(copy, {"back": doors["back"]})
    assert "Mallory was revoked" in str(Push(copy, doors).news)
    assert not any(card_opens(door, "Mallory") for door in doors.values())


def test_a_revoked_persons_card_may_be_given_to_someone_else(site, doors):
    run(site, "revoke Ada")
    Push(site, doors)
    run(site, "card remove 0:1\ncard add Cleo 0:1\nadd Ada --different-person")
    for _ in range(2):
        assert Push(site, doors).news == []
        assert card_opens(doors["front"], "Ada")


@pytest.mark.parametrize("withdrawal", WITHDRAWALS)
@pytest.mark.parametrize("by_stick", [False, True])
def test_a_withdrawal_is_not_held_up_with_a_restored_sites_bundle(
    tmp_path, site, doors, copy, withdrawal, by_stick
):
    run(site, "suspend Ben\nadd Dev\ncard add Dev 0:4")
    Push(site, doors)
    run(copy, withdrawal)
    if by_stick:
        carry_check_in(doors["front"], copy)
        with pytest.raises(KioskError, match="Ben: not suspended"):
            run(copy, f"build --out {tmp_path / 'stick'}")
        doors["front"].install((tmp_path / "stick").read_bytes())
    else:
        pushed = Push(copy, doors)
        assert "Ben: not suspended" in pushed.error
        assert pushed.results["front"].withdrawals
    opens = [card_opens(doors["front"], name) for name in ("Ada", "Ben", "Dev")]
    assert opens == [False, False, True]


@pytest.mark.parametrize("removal", ["revoke", "suspend", "erase --yes"])
def test_someone_whom_the_restored_site_has_lost_can_be_shut_out(site, doors, copy, removal):
    run(site, "suspend Ben\nadd Dev\ncard add Dev 0:4")
    Push(site, doors)
    Push(copy, doors)
    run(copy, f"add Dev\n{removal} Dev")
    assert "Ben" in Push(copy, doors).error
    assert not card_opens(doors["front"], "Dev")


@pytest.mark.parametrize("withdrawal", WITHDRAWALS)
def test_a_withdrawal_reaches_a_full_door_and_outlasts_a_restore(
    site, doors, copy, fill_disk, withdrawal
):
    fill_disk(True)
    run(site, withdrawal)
    result = Push(site, doors).results["front"]
    assert ("too full" in result.error, result.withdrawals) == (True, True)
    assert [card_opens(doors["front"], name) for name in ("Ada", "Ben")] == [False, True]
    assert not {"revocation", "suspension"} & {*door_states(site)[0].waits_for}

    fill_disk(False)
    doors["front"].install(built(copy))
    assert Push(copy, doors).error is None
    assert not any(card_opens(door, "Ada") for door in doors.values())


def test_a_withdrawal_is_lifted_by_its_own_site_and_cannot_be_replayed(site, doors, fill_disk):
    front = doors["front"]
    fill_disk(True)
    run(site, "suspend Ada\npin set Ben")
    with pytest.raises(KioskError, match="took effect all the same"):
        front.install(old := built(site))
    assert not card_opens(front, "Ada")
    fill_disk(False)
    run(site, "resume Ada")
    assert Push(site, doors).news == []
    with pytest.raises(KioskError, match="older"):
        front.install(old)
    assert card_opens(front, "Ada")


@pytest.mark.slow
def test_withdrawals_are_stored_on_a_disk_with_no_block_left(tmp_path, site):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "none", disk]).returncode:
        missing("the right to mount")
    try:
        take_list(site, "Ada", "Ben")
        run(site, "pin set Cleo")
        door = StillDoor(disk / "door", site)
        door.install(built(site))
        for withdrawal in ("revoke Ada", "suspend Ben", "pin remove Cleo"):
            with suppress(OSError), (disk / "filler").open("ab") as filler:
                filler.write(bytes(16 << 20))
            assert os.statvfs(disk).f_bavail == 0
            run(site, withdrawal)
            with pytest.raises(KioskError, match=r"too full.*took effect"):
                door.install(built(site))
        assert not card_opens(door, "Ada") and not card_opens(door, "Ben")
        assert door.bundle.rules.people[get_person(site, "Cleo").id].pin_hash is None
    finally:
        subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize("another_door_is_left", [True, False])
def test_after_a_restore_a_replaced_door_waits_for_a_door_that_remembers(
    tmp_path, site, doors, another_door_is_left
):
    back_up(site, tmp_path / "backup", PASSPHRASE)
    run(site, "revoke Ada")
    Push(site, doors)
    restore(tmp_path / "backup", tmp_path / "restored", PASSPHRASE)
    with open_site(tmp_path / "restored") as restored:
        replace_door(restored, "front", None, None)
        new = {"front": StillDoor(tmp_path / "new", restored, "front")}
        assert "--grant-again" in Push(restored, new).results["front"].error
        assert new["front"].bundle is None
        if another_door_is_left:
            Push(restored, doors | new)
        else:
            Push(restored, new, grant_again=True)
    assert card_opens(new["front"], "Ben")
    assert card_opens(new["front"], "Ada") != another_door_is_left


def test_a_push_leaves_out_the_gallery_unless_the_door_lacks_it(site, doors):
    front, whole = {"front": doors["front"]}, len(built(site))
    run(site, "suspend Ada")
    assert sum(Push(site, front).sizes_sent) < whole / 20
    assert not card_opens(doors["front"], "Ada")

    (doors["front"].bundle.folder / "gallery" / "codes.bin").write_bytes(b"damaged")
    mending = Push(site, front)
    assert mending.results["front"].error is None
    assert max(mending.sizes_sent) > whole * 0.9
    run(site, "remove-hand Ben 2")
    assert sum(Push(site, front).sizes_sent) < whole / 20
    assert doors["front"].bundle.gallery_id == gallery_id(site)


CHANGES = {
    "suspend Ben": ["suspension"],
    "revoke Ada": ["revocation"],
    "card remove 0:1": ["removed_credential"],
    "card add Cleo 0:9": ["credentials"],
    "set Ada --valid-until 2040-01-01": ["people"],
    "remove-hand Ada 1": ["hands"],
    "group leave default Ada": ["groups"],
    "holiday add 2040-12-25": ["rules"],
    "timezone Asia/Tokyo": ["rules"],
    "door set back --second-factor": ["rules"],
    "list": [],
}


def test_the_list_of_doors_shows_each_change_until_the_door_has_it(site, doors):
    for change, kinds in reversed(CHANGES.items()):
        run(site, change)
        assert [door.waits_for for door in door_states(site)] == [kinds, kinds], change
        Push(site, doors)


def enrol_copy(site, name):
    """Enrol without the vision, by giving someone a copy of a stored picture."""
    if not find_person(site, name):
        run(site, f"add {name}")
    picture = site.db.execute(
        "SELECT image, landmarks, feature_version, template FROM crops NATURAL JOIN templates"
    )
    columns = [column[0] for column in picture.description]
    stored = dict(zip(columns, picture.fetchall()[0], strict=True))
    add_picture(site, add_hand(site, find_person(site, name).id, "palm"), **stored)


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_imports_enrolments_restores_and_pushes_admits_the_revoked(
    tmp_path, site, doors, fill_disk, seed
):
    """Once a push has reached a door after a revocation, that person never gets in there."""
    chance, numbers = random.Random(seed), itertools.count()
    revoked, told = set(), {name: set() for name in doors}

    def copy_of(folder):
        return shutil.copytree(folder, tmp_path / f"copy {next(numbers)}")

    backups = [copy_of(site.folder)]
    with ExitStack() as stack:
        for _ in range(45):
            step = chance.choice(["import", "revoke", "push"] * 3 + ["restore"] * 2 + ["other"] * 2)
            name = chance.choice(list(CARDS))
            with suppress(KioskError):
                if step == "import":
                    take_list(site, *chance.sample(list(CARDS), 3))
                elif step == "revoke" and CARDS[name] in get_person(site, name).cards:
                    run(site, f"revoke {name}")
                    revoked.add(name)
                elif step == "restore":
                    last_number, revoked = site.setting("bundle_number"), set()
                    site = stack.enter_context(open_site(copy_of(chance.choice(backups))))
                    site.set_setting("bundle_number", last_number)  # time has passed
                    site.set_setting(UNCONFIRMED, 1)
                elif step == "other":
                    backups.append(copy_of(site.folder))
                    enrol_copy(site, name)
                elif step == "push":
                    fill_disk(chance.random() < 0.3)
                    chosen = chance.sample(list(doors), chance.randint(1, 2))
                    Push(
                        site, {key: doors[key] for key in chosen}, grant_again=chance.random() < 0.5
                    )
                    for key in chosen:
                        told[key] |= revoked
            for key, door in doors.items():
                assert not [name for name in told[key] if card_opens(door, name)], (key, step)
    assert any(told.values())
