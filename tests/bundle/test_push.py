"""The commands as an administrator types them, through a real sshd."""

import shlex
import shutil
import sys
from contextlib import ExitStack

import pytest

from kiosk.bundle.clock_check import confirmed_by_push
from kiosk.bundle.state import pair
from kiosk.config import load_config
from kiosk_admin.doors.keys import pairing_for, rekey
from kiosk_admin.doors.registry import add_door, set_route
from kiosk_admin.site.details import apply_details
from kiosk_admin.site.people import get_person, rename_person
from tests.support.bundles import StillDoor, files_holding, template_samples
from tests.support.door import EVERY_PIN, RunningDoor, write_config
from tests.support.programs import admin, json_lines, kiosk, wait_for
from tests.support.servers import refusing_port, sshd
from tests.support.site import SEEDS, walk_up

pytestmark = pytest.mark.slow

NAMES = ("east", "north", "west")
CARDS = {"Ada": 1001, "Ben": 1002}


@pytest.fixture
def address(tmp_path_factory, monkeypatch):
    with sshd(tmp_path_factory.mktemp("sshd")) as (address, ssh_command):
        monkeypatch.setenv("KIOSK_SSH", ssh_command)
        yield address


def kiosk_command(config):
    return shlex.join([sys.executable, "-m", "kiosk", "--config", str(config)])


def pushed(site_folder, *names, exit_code=0):
    done = admin(site_folder, "push", "--json", *names, exit_code=exit_code)
    return {result["door"]: result for result in json_lines(done)}


def parts_warned_of(result):
    parts = (warning.partition(":")[0] for warning in result["warnings"])
    return [part for part in parts if part not in ("disk", "temperature", "power")]  # the tester's


def answer_to_card(door, name):
    before = len(door.events("granted", "denied"))
    door.wires.present_card(CARDS[name])
    return door.wait_for_events(before + 1, "granted", "denied")[-1]


def answers_to_hands(stopped_door, *names):
    clip, before = walk_up(*map(SEEDS.get, names)), len(stopped_door.events("granted", "denied"))
    kiosk(write_config(stopped_door.folder, clip, door={"unlock_seconds": 0.1}), "run")
    return [event.kind for event in stopped_door.events("granted", "denied")[before:]]


def push_to_running(site_folder, doors):
    results = pushed(site_folder, exit_code=1)
    assert "unreachable" in results.pop("south")["error"]
    for result in results.values():
        assert result["error"] is None
        assert parts_warned_of(result) == ["camera"]  # these doors have none
        assert "/dev/no-such-camera is missing" in result["warnings"][0]
    for name, door in doors.items():
        wait_for(lambda d=door, n=results[name]["bundle"]: d.status().bundle_number == n)


@pytest.mark.real_time
def test_a_revocation_and_an_erasure_reach_three_doors_and_outlast_a_restore(
    tmp_path, site, address
):
    for name, card in CARDS.items():
        apply_details(site, get_person(site, name).id, {"cards": (card,)})
    cleo = get_person(site, "Cleo").id
    rename_person(site, cleo, "Cleo Quillfeather")
    traces = [b"Quillfeather", b"quillfeather", *template_samples(site, cleo)[::4]]
    restored, passphrase = tmp_path / "restored", ("--passphrase-file", tmp_path / "passphrase")
    passphrase[1].write_text("a passphrase for a test")

    with ExitStack() as stack:
        doors = {}
        for name in NAMES:
            config = write_config(tmp_path / name, board=EVERY_PIN, door={"unlock_seconds": 0.1})
            add_door(site, name, address, kiosk_command(config))
            admin(site.folder, "door", "pair", name)
            doors[name] = stack.enter_context(RunningDoor(config))
            wait_for(lambda d=doors[name]: "camera" in [e.reason for e in d.events("fault")])
        states = [door.config.state_dir for door in doors.values()]
        add_door(site, "south", f"127.0.0.1:{stack.enter_context(refusing_port())}")
        admin(site.folder, "backup", "--out", tmp_path / "backup", *passphrase)

        push_to_running(site.folder, doors)
        for door in doors.values():
            assert answer_to_card(door, "Ben") == ("granted", "card")
            assert confirmed_by_push(door.config.state_dir)
        for folder in (site.folder, *states):
            assert files_holding(traces[0], folder)
            assert any(files_holding(trace, folder) for trace in traces[2:])

        admin(site.folder, "revoke", "Ben")
        admin(site.folder, "erase", "--yes", "Cleo Quillfeather")
        push_to_running(site.folder, doors)
        assert [answer_to_card(door, "Ben") for door in doors.values()] == [
            ("denied", "revoked")
        ] * 3
        assert not any(files_holding(trace, site.folder, *states) for trace in traces)
        listed = json_lines(admin(site.folder, "door", "list", "--json"))
        for waits in ("waits_for_revocation", "waits_for_erasure"):
            assert [door["name"] for door in listed if door[waits]] == ["south"]
        events = json_lines(admin(site.folder, "door", "events", "east", "--json", "--last", 999))
        assert [event["id"] for event in events] == list(range(1, len(events) + 1))
        assert [event["person"] for event in events if event["kind"] == "granted"] == ["Ben"]

        admin(restored, "restore", tmp_path / "backup", *passphrase)
        assert files_holding(traces[0], restored)
        push_to_running(restored, doors)
        for door in doors.values():
            assert answer_to_card(door, "Ben") == ("denied", "revoked")
            assert answer_to_card(door, "Ada") == ("granted", "card")
        assert not any(files_holding(trace, restored, *states) for trace in traces)

    assert answers_to_hands(doors["east"], "Ben", "Ada") == ["denied", "granted"]
    assert answers_to_hands(doors["north"], "Ben") == ["denied"]
    assert answers_to_hands(doors["west"], "Ben") == ["denied"]


def test_each_door_gets_its_own_result(tmp_path, site, address):
    doors = {}
    for name in ("good", "stolen", "miswired", "hollow", "unpaired"):
        add_door(site, name)
        doors[name] = StillDoor(tmp_path / name, site, name)
        set_route(site, name, address, "echo Welcome; " + kiosk_command(doors[name].config))
    rekey(site, ["stolen"])
    pair(doors["miswired"].state, pairing_for(site, "good"))
    set_route(site, "hollow", None, str(tmp_path / "no-such-program"))
    shutil.rmtree(doors["unpaired"].state)
    (doors["good"].state / "events.db").write_bytes(b"not a log" * 999)

    results = pushed(site.folder, exit_code=1)
    assert results["good"]["bundle"] == doors["good"].bundle.number
    assert parts_warned_of(results["good"]) == ["daemon", "log"]
    assert "not running" in results["good"]["warnings"][0]
    assert "event log" in results["good"]["warnings"][-1]
    causes = {
        "stolen": "retired",
        "miswired": "paired as 'good'",
        "hollow": "no-such-program",
        "unpaired": "not paired",
    }
    for name, cause in causes.items():
        assert cause in results[name]["error"]
        assert doors[name].bundle is None

    copy = tmp_path / "good" / "copy.toml"
    copy.write_text(admin(site.folder, "door", "config", "good").stdout)
    assert load_config(copy) == load_config(doors["good"].config)


def test_a_push_from_a_restored_site_stops_until_it_grants_no_more_than_the_doors(
    tmp_path, site, address
):
    doors = {}
    for name in ("front", "new"):
        add_door(site, name)
        doors[name] = StillDoor(tmp_path / name, site, name)
        set_route(site, name, address, kiosk_command(doors[name].config))
    restored = shutil.copytree(site.folder, tmp_path / "restored")
    samples = template_samples(site, get_person(site, "Ada").id)
    admin(site.folder, "consent", "withdraw", "--yes", "Ada")
    admin(site.folder, "suspend", "Ben")
    number = pushed(site.folder, "front")["front"]["bundle"]

    stopped = admin(restored, "push", "--json", exit_code=1)
    assert [result["error"] for result in json_lines(stopped)] == ["no bundle was sent"] * 2
    assert "Ada: consent with no end; hand 1" in stopped.stderr
    assert "Ben: not suspended" in stopped.stderr
    assert (doors["front"].bundle.number, doors["new"].bundle) == (number, None)

    admin(restored, "consent", "withdraw", "--yes", "Ada")
    assert "Ada" not in admin(restored, "push", "new", exit_code=1).stderr
    pushed(restored, "--grant-again")
    for door in doors.values():
        assert not door.bundle.rules.people[get_person(site, "Ben").id].suspended
        assert not any(files_holding(sample, door.state) for sample in samples)
