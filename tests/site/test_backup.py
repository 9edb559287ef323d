import io
import re

import pytest

from kiosk.bundle.chunks import CHUNK_BYTES
from kiosk.errors import KioskError
from kiosk_admin.backup.sealed_file import MAGIC, seal, unseal
from kiosk_admin.operations.backup import back_up, restore
from kiosk_admin.site.hands import add_hand
from kiosk_admin.site.people import get_person, list_people
from kiosk_admin.site.store import create_site, open_site

PASSPHRASE = "crème brûlée at noon"
CONTENT = bytes(2 * CHUNK_BYTES)


@pytest.fixture(scope="module")
def sealed():
    target = io.BytesIO()
    seal(io.BytesIO(CONTENT), target, PASSPHRASE)
    return target.getvalue()


@pytest.fixture
def backup(site, take, tmp_path):
    take("name\nAda Byron\nBen Stone\nCleo Marsh\nDev Patil\nEve Lund\n")
    back_up(site, tmp_path / "backup", PASSPHRASE)
    return tmp_path / "backup"


def test_a_sealed_file_opens_however_its_passphrase_was_composed(sealed):
    target = io.BytesIO()
    unseal(io.BytesIO(sealed), target, PASSPHRASE.replace("è", "e\u0300"))
    assert target.getvalue() == CONTENT


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda whole: whole[:-16], "^the backup is cut off"),  # exactly between two pieces
        (lambda whole: whole + b"x", "^the backup is cut off or altered"),
        (lambda whole: whole.replace(MAGIC + b"\0\1", MAGIC + b"\0\2"), "upgrade"),
        (lambda whole: b"", "not a backup"),
    ],
)
def test_a_harmed_or_newer_backup_is_refused(sealed, harm, message):
    with pytest.raises(KioskError, match=message):
        unseal(io.BytesIO(harm(sealed)), io.BytesIO(), PASSPHRASE)


def test_a_short_passphrase_writes_no_backup(site, tmp_path):
    with pytest.raises(KioskError, match="at least 12"):
        back_up(site, tmp_path / "backup", "secret")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["site.db"]


def test_a_restore_gives_the_same_site_even_after_a_wrong_passphrase(site, backup, tmp_path):
    assert b"Ada Byron" not in backup.read_bytes()
    with pytest.raises(KioskError, match="passphrase is wrong"):
        restore(backup, tmp_path / "new", "another passphrase")
    restore(backup, tmp_path / "new", PASSPHRASE)
    with open_site(tmp_path / "new") as restored:
        marks = set(restored.db.iterdump()) ^ set(site.db.iterdump())
    assert [line for line in marks if not re.search("restore(d a backup)?'", line)] == []


def test_a_restore_overwrites_no_site_unasked_and_no_other_site_at_all(backup, tmp_path):
    with create_site(tmp_path / "other") as other:
        with pytest.raises(KioskError, match="--replace"):
            restore(backup, other.folder, PASSPHRASE)
        with pytest.raises(KioskError, match="another site"):
            restore(backup, other.folder, PASSPHRASE, replace=True)
        assert list_people(other) == []


def test_going_back_in_time_keeps_doors_waiting_for_hands_that_were_erased_since(site, run, backup):
    site.set_setting("bundle_number", 9)
    run("consent withdraw --yes 'Ada Byron'")
    restore(backup, site.folder, PASSPHRASE, replace=True)
    assert "No bundle holds the latest erasure" in run("list")


def test_going_back_in_time_lets_nobody_back_in(site, run, take, tmp_path):
    take("name\nAda\nBenedict\nCleo\nDev\nEve\n")
    run("consent renew Dev form --until none")
    add_hand(site, get_person(site, "Dev").id, "palm")
    (tmp_path / "key").write_text(PASSPHRASE + "\n", encoding="utf-8")
    files = f"'{tmp_path}/backup' --passphrase-file '{tmp_path}/key'"
    run(f"backup --out {files}")
    for line in "revoke Ada", "erase --yes Benedict", "suspend Cleo", "rename Eve Mistake":
        run(line)
    run("consent withdraw --yes Dev")
    site.set_setting("bundle_number", 9)
    site.db.execute("INSERT INTO retired_keys VALUES ('stolen')")

    run(f"restore {files} --replace")

    assert [(person.name, person.status, person.hand_ids) for person in list_people(site)] == [
        ("Ada", "revoked", ()),
        ("Cleo", "suspended", ()),
        ("Dev", "active", ()),
        ("Eve", "active", ()),
    ]
    assert site.setting("bundle_number") == 9
    assert site.column("SELECT key_id FROM retired_keys") == ["stolen"]
    assert list(site.folder.iterdir()) == [site.path]
    assert b"Benedict" not in site.path.read_bytes()


def test_space_around_a_passphrase_does_not_count(sealed):
    target = io.BytesIO()
    unseal(io.BytesIO(sealed), target, f" {PASSPHRASE} \n \n")
    assert target.getvalue() == CONTENT
