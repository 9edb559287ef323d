"""Keys and check-ins, as they go by stick. A push uses the same code."""

import copy
import shutil
from contextlib import ExitStack

import pytest

from kiosk.bundle.memory import Memory, Notice
from kiosk.bundle.state import pair
from kiosk.control import Lockdown, sockets
from kiosk.diagnostics.check_in import gather_check_in
from kiosk.door.api.server import MOST_CLIENTS
from kiosk.errors import KioskError
from kiosk_admin.doors.check_ins import concerns_of, learn_from, recognise
from kiosk_admin.doors.keys import Keys, pairing_for, rekey
from kiosk_admin.doors.registry import add_door, find_door, list_doors, remove_door, replace_door
from kiosk_admin.doors.ssh import remote_command
from kiosk_admin.operations.fleet.doors import door_states
from kiosk_admin.site.people import get_person, list_people
from kiosk_admin.site.removal import (
    erase_person,
    revoke_person,
)
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import carry_check_in, check_in_of
from tests.support.bundles import StillDoor, built
from tests.support.door import ScriptedDoor, rules_with
from tests.support.programs import kiosk


@pytest.fixture
def doors(tmp_path, site):
    for name in ("front", "back"):
        add_door(site, name)
    return {name: StillDoor(tmp_path / str(name), site, name) for name in ("front", "back", None)}


def doors_awaiting_erasure(site):
    return [door.name for door in door_states(site) if door.waits_for_erasure]


def doors_awaiting_revocation(site):
    return [door.name for door in door_states(site) if door.waits_for_revocation]


def readers_of(bundle, doors):
    readers = set()
    for name, door in doors.items():
        try:
            door.install(bundle)
            readers.add(name)
        except KioskError as error:
            assert "not encrypted for this door" in str(error)
    return readers


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda site: rekey(site, ["FRONT"]), {"back", None}),
        (lambda site: rekey(site, [None]), {"front", "back"}),
        (lambda site: replace_door(site, "front", None, None), {"back", None}),
        (lambda site: (remove_door(site, "back"), add_door(site, "back")), {"front", None}),
    ],
)
def test_a_stolen_door_is_shut_out_and_the_others_carry_on(site, doors, change, left):
    change(site)
    assert readers_of(built(site), doors) == left
    for name, door in doors.items():
        pair(door.state, pairing_for(site, name))
    assert readers_of(built(site), doors) == set(doors)


def test_a_listed_door_that_was_paired_without_its_name_is_shut_out_too(site, doors):
    add_door(site, "side")
    recognise(site, find_door(site, "side"), check_in_of(doors[None]))
    assert rekey(site, ["side"])
    assert readers_of(built(site), doors) == {"front", "back"}


def test_a_restored_site_relearns_people_and_keys_from_its_doors(tmp_path, site, doors):
    backup = shutil.copytree(site.folder, tmp_path / "backup")
    revoke_person(site, get_person(site, "Ben"))
    erase_person(site, get_person(site, "Cleo").id)
    replace_door(site, "front", None, None)
    doors["new front"] = StillDoor(tmp_path / "new", site, "front")
    site.set_setting("bundle_number", 20991231000000)  # the office's clock was once wrong
    readers_of(built(site), doors)

    with open_site(backup) as restored:
        carry_check_in(doors["back"], restored)
        with pytest.raises(KioskError, match="retired"):
            carry_check_in(doors["front"], restored)
        carry_check_in(doors["new front"], restored)
        statuses = {person.name: person.status for person in list_people(restored)}
        assert statuses == {"Ada": "active", "Ben": "revoked"}
        assert readers_of(built(restored), doors) == {"new front", "back", None}


def test_a_door_cannot_invent_an_erasure_or_exhaust_the_numbers(site, doors):
    ada, ben = (get_person(site, name).id for name in ("Ada", "Ben"))
    borrowed = Keys(site).notice("revoked", ben).proof
    notices = {Notice("erased", ben, borrowed), Notice("revoked", ada, borrowed)}
    memory = Memory(2**63 - 1, frozenset(notices))
    assert not learn_from(site, [copy.replace(check_in_of(doors["back"]), memory=memory)])
    assert [person.status for person in list_people(site)] == ["active"] * 3
    assert doors["back"].install(built(site)).number < 10**14


def test_a_check_in_on_a_stick_shows_that_an_erasure_has_arrived(site, doors):
    doors["front"].install(built(site))
    erase_person(site, get_person(site, "Cleo").id)
    carry_check_in(doors["front"], site)
    assert set(doors_awaiting_erasure(site)) == {"front", "back"}
    doors["front"].install(built(site))
    carry_check_in(doors["front"], site)
    assert set(doors_awaiting_erasure(site)) == {"back"}


def test_a_door_waits_for_a_revocation_until_it_reports_a_later_bundle(site, doors):
    for name in ("front", "back"):
        doors[name].install(built(site))
        carry_check_in(doors[name], site)
    assert doors_awaiting_revocation(site) == []
    revoke_person(site, get_person(site, "Ben"))
    assert doors_awaiting_revocation(site) == ["back", "front"]
    doors["front"].install(built(site))
    carry_check_in(doors["front"], site)
    assert doors_awaiting_revocation(site) == ["back"]


def test_a_check_in_names_what_is_wrong_at_the_door_but_no_person(tmp_path):
    with ScriptedDoor(tmp_path / "door", rules_with()) as door:
        door.client.act(Lockdown(True))
        kiosk(door.config_path, "block", "Ada")
        door.set_input("tamper", True)
        check_in = gather_check_in(door.config_path, ("", 0), None)
    assert set(concerns_of(check_in)) >= {
        "alarm: the case is open (at the door: look at the case, and shut it)",
        "lock: in lockdown, so nobody is let in (at the door: end it with `kiosk lockdown --end`)",
    }
    assert "Ada" not in repr(check_in)


def test_a_door_with_too_many_clients_still_checks_in(tmp_path):
    with ScriptedDoor(tmp_path / "door", rules_with()) as door, ExitStack() as clients:
        for _ in range(MOST_CLIENTS + 4):
            clients.enter_context(sockets.connect(door.config.socket_path("look"), 30))
        check_in = gather_check_in(door.config_path, None, None)
    assert (check_in.installed, check_in.concerns[0].part) == (1, "daemon")


def test_a_check_in_on_a_stick_warns_of_a_stopped_door(site, doors):
    assert carry_check_in(doors["front"], site)[0].startswith("daemon: the daemon is not running")


@pytest.mark.parametrize(
    "address", ["-oPort=1", "a b", "a;b", "$(a)", "a:0", "a:99999", "a@", "ssh://a", "a\n", "-a@b"]
)
def test_an_address_that_is_more_than_an_address_is_refused(site, address):
    with pytest.raises(KioskError, match="not an address"):
        add_door(site, "front", address)
    assert list_doors(site) == []


def test_words_reach_the_door_as_words(site):
    add_door(site, "front", "kiosk@[::1]:2222", "sudo kiosk")
    command = remote_command(find_door(site, "front"), "check-in", "--log-id=a; b")
    assert command[-5:] == ["-p", "2222", "--", "kiosk@::1", "sudo kiosk check-in '--log-id=a; b'"]


def test_an_ssh_command_with_an_open_quote_gets_a_message(site, monkeypatch):
    add_door(site, "front", "kiosk@front.local")
    monkeypatch.setenv("KIOSK_SSH", "ssh -F 'doors.conf")
    with pytest.raises(KioskError, match="KIOSK_SSH"):
        remote_command(find_door(site, "front"), "status")
