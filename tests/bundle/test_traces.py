"""What an erasure or an interrupted command leaves behind."""

import copy
import shutil
from contextlib import contextmanager

import pytest

from kiosk_admin.doors import build
from kiosk_admin.doors.check_ins import record
from kiosk_admin.doors.registry import add_door, find_door
from kiosk_admin.operations import backup
from kiosk_admin.operations.logs.events import EventFilter, all_events
from kiosk_admin.site import output
from kiosk_admin.site.people import get_person, list_people
from kiosk_admin.site.removal import erase_person
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import check_in_of

PASSPHRASE = "a passphrase for a test"


def files_in(folder):
    return sorted(
        path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"
    )


def test_an_erased_persons_id_is_on_no_event_old_or_new(site, door):
    add_door(site, "front")
    ada, ben = (get_person(site, name).id for name in ("Ada", "Ben"))

    def report(number, person_id):
        event = {"id": number, "time": "2030-01-01T09:00:00Z", "kind": "granted"}
        events = [event | {"person_id": person_id}]
        check_in = copy.replace(check_in_of(door), log_id="log", events=events)
        record(site, find_door(site, "front"), check_in)

    report(1, ada)
    report(2, ben)
    erase_person(site, ada)
    report(3, ada)
    events = all_events(site, EventFilter())
    assert [event.person_id for event in events] == [None, ben, None]
    assert ada not in str(site.db.execute("SELECT * FROM door_events").fetchall())


@pytest.mark.parametrize(
    ("module", "step", "command"),
    [
        (backup, "seal", lambda site, out: backup.back_up(site, out, PASSPHRASE)),
        (build, "write_bundle", build.build_bundle),
    ],
)
def test_a_kill_in_a_backup_or_build_leaves_no_hidden_copy(
    tmp_path, tmp_path_factory, site, monkeypatch, module, step, command
):
    left = tmp_path_factory.mktemp("killed") / "disk"
    monkeypatch.setattr(module, step, lambda *_: shutil.copytree(tmp_path, left))
    shutil.rmtree(site.cache_folder, ignore_errors=True)
    command(site, tmp_path / "out")
    with open_site(left / "site") as next_command:
        next_command.set_setting("any", "change")
    assert files_in(left) == ["site.db"]


def test_on_a_stick_an_unfinished_file_is_in_plain_sight_and_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_open_unnamed", lambda folder: None)
    (tmp_path / "out.partial").write_bytes(b"left by a kill")
    with output.writing_whole(tmp_path / "out") as file:
        file.write(b"whole")
        assert files_in(tmp_path) == ["out.partial"]
    assert (files_in(tmp_path), (tmp_path / "out").read_bytes()) == (["out"], b"whole")


def test_an_erasure_between_any_steps_of_a_backup_does_not_fail_it(tmp_path, site, monkeypatch):
    transaction, to_erase = site.transaction, list_people(site)

    @contextmanager
    def followed_by_an_erasure(**options):
        with transaction(**options):
            yield
        with open_site(site.folder) as other:
            erase_person(other, to_erase.pop().id)

    monkeypatch.setattr(site, "transaction", followed_by_an_erasure)
    backup.back_up(site, tmp_path / "backup", PASSPHRASE)
    backup.restore(tmp_path / "backup", tmp_path / "restored", PASSPHRASE)
    with open_site(tmp_path / "restored") as restored:
        assert [person.name for person in list_people(restored)] == ["Ada", "Ben"]
