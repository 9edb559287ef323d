"""Sealed enrolments on their way from a door's disk to the queue, by stick."""

import time
from copy import replace
from types import SimpleNamespace

import pytest

from kiosk.bundle import enrolments
from kiosk.bundle.enrolments import Enrolment, store_enrolment, used_invitations
from kiosk.bundle.installed import load_installed
from kiosk.bundle.records import encode_record
from kiosk.diagnostics.check_in import gather_check_in
from kiosk.errors import KioskError
from kiosk.ipc.messages import Agreement
from kiosk_admin.demo.live_doors import LOCAL_SHELL
from kiosk_admin.doors.build import write_withdrawals
from kiosk_admin.doors.enrolments import collect_enrolments
from kiosk_admin.operations.fleet.doors import take_check_in
from kiosk_admin.site.self_enrolment.queue import crops_of, list_waiting
from kiosk_admin.sync.loop import syncing
from tests.support.bundles import StillDoor, built, files_holding
from tests.support.programs import wait_for
from tests.sync.conftest import RemoteDoor

PICTURE = b"a picture of a hand"


@pytest.fixture
def door(site, run, tmp_path):
    run("invite Ada Ben")
    door = StillDoor(tmp_path / "door", site)
    door.install(built(site))
    return door


def enrol(door, name, **agreed):
    rules = door.bundle.rules
    (invitation,) = (v for key, v in rules.invitations.items() if rules.name_of(key) == name)
    usual = {"proof": "code", "text_shown": "I agree", "time": time.time(), "clock_trusted": True}
    agreement = Agreement(invitation_id=invitation.id, **usual | agreed)
    store_enrolment(door.state, Enrolment(agreement, [(PICTURE, b"{}")]), rules.enrolment_key)


def carry(site, door, change=lambda check_in: check_in):
    stick = door.config.with_name("check-in")
    stick.write_bytes(encode_record(change(gather_check_in(door.config, ("", 0), None))))
    return take_check_in(site, stick, print)


def test_a_door_keeps_an_enrolment_until_the_office_has_it_and_it_counts_once(site, door):
    enrol(door, "Ada")
    door.install(built(site))
    assert [carry(site, door).new_enrolments for _ in range(2)] == [1, 0]
    assert not files_holding(PICTURE, door.config.parent)
    (waiting,) = list_waiting(site)
    assert (waiting.name, crops_of(site, waiting.id)[0].image) == ("Ada", PICTURE)
    assert waiting.consent == 'agreed at a door with no name with their one-time code to "I agree"'
    enrol(door, "Ben")
    door.install(built(site))
    assert len(used_invitations(door.state)) == len(door.bundle.rules.invitations) == 1


def test_an_invitation_used_at_two_doors_gives_one_enrolment(site, door, tmp_path):
    other = StillDoor(tmp_path / "other", site)
    other.install(built(site))
    for each in (door, other):
        enrol(each, "Ada")
    assert [carry(site, each).new_enrolments for each in (door, other)] == [1, 0]


@pytest.mark.parametrize("command", ["erase --yes Ada", "revoke Ada"])
def test_a_withdrawal_alone_deletes_what_waits_at_the_door(site, run, door, tmp_path, command):
    enrol(door, "Ada")
    run(command)
    assert carry(site, door).new_enrolments == 0
    with (tmp_path / "withdrawals").open("wb") as file:
        write_withdrawals(site, file)
    door.install((tmp_path / "withdrawals").read_bytes())
    assert not used_invitations(door.state)


@pytest.mark.parametrize(("clock_trusted", "queued"), [(True, 1), (False, 0)])
def test_after_the_expiry_only_a_trusted_clock_is_believed(site, door, clock_trusted, queued):
    enrol(door, "Ada", time=time.time() - 100, clock_trusted=clock_trusted)
    site.db.execute("UPDATE invitations SET expires_at = unixepoch() - 50")
    taken = carry(site, door)
    assert (taken.new_enrolments, len(taken.warnings)) == (queued, 1 - queued)
    assert site.value("SELECT count(*) FROM audit WHERE action = 'dropped enrolment'") == 1 - queued


@pytest.mark.parametrize("claimed", [-1e18, float("nan"), float("inf")])
def test_an_impossible_time_counts_as_the_time_of_collection(site, door, claimed):
    before = int(time.time())
    enrol(door, "Ada", time=claimed)
    carry(site, door)
    assert before <= list_waiting(site)[0].time.timestamp() <= time.time()


def test_a_door_cannot_pass_its_enrolment_off_as_another_doors(site, run, door):
    run("door add lab")
    enrol(door, "Ada")
    check_in = replace(gather_check_in(door.config, ("", 0), None), door_name="lab")
    assert collect_enrolments(site, check_in).queued == 0
    assert carry(site, door).new_enrolments == 1


def test_an_enrolment_that_was_changed_on_the_stick_is_not_taken(site, door):
    def forge(check_in):
        return replace(check_in, enrolments=[replace(check_in.enrolments[0], tag=bytes(32))])

    enrol(door, "Ada")
    assert "damaged" in carry(site, door, forge).warnings[0]
    assert carry(site, door).new_enrolments == 1


@pytest.mark.slow
def test_sync_collects_an_enrolment_unaided_and_has_the_door_delete_it(
    site, run, tmp_path, monkeypatch
):
    monkeypatch.setenv("KIOSK_SSH", LOCAL_SHELL)
    with RemoteDoor(tmp_path / "door", site, "front") as remote, syncing(site.folder, print):
        state = remote.config.state_dir
        run("invite Ada")
        wait_for(lambda: (held := load_installed(state)) and held.rules.invitations, 60)
        enrol(SimpleNamespace(state=state, bundle=load_installed(state)), "Ada")
        wait_for(lambda: list_waiting(site) and not used_invitations(state), 60)
    assert [each.source for each in list_waiting(site)] == ["door front"]


def test_a_door_keeps_a_bounded_number(door):
    enrol(door, "Ada")
    for number in range(1, enrolments.MAX_ENROLMENTS):
        (door.state / "enrolments" / f"{number}.sealed").touch()
    with pytest.raises(KioskError, match="too many"):
        enrol(door, "Ben")
