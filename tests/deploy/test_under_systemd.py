"""The shipped units, the installer and the role. One file, so that one worker boots one system."""

import json
import os
import re
import shutil
import time
from types import SimpleNamespace
from urllib.request import urlopen

import pytest

from kiosk_admin.operations.fleet.status import door_statuses
from kiosk_admin.site.store import open_site
from kiosk_admin.sync.loop import syncing
from tests.support.broker import Mosquitto
from tests.support.panel import ADDRESS, KEY, Cable, running_panel
from tests.support.programs import admin, wait_for
from tests.support.servers import free_port
from tests.support.site import SEEDS, STRANGER, walk_up

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("systemd"), pytest.mark.timeout(1500)]

INSTALL = "/src/deploy/install.sh"
RELEASE = "/opt/kiosk/current/bin"


@pytest.fixture
def door(fleet):
    """Running and locked, with no restarts counted."""
    fleet.run("systemctl stop kiosk; systemctl reset-failed; systemctl start kiosk")
    return fleet


@pytest.fixture
def never_restarted(door):
    """A new daemon relocks too, which would hide a missing ExecStopPost=."""
    folder = "/run/systemd/system/kiosk.service.d"
    door.run(f"mkdir {folder}; printf '[Service]\\nRestart=no' >{folder}/rig.conf")
    door.run("systemctl daemon-reload")
    yield door
    door.run(f"rm -r {folder}; systemctl daemon-reload")


def unlock(door):
    wires = door.wires()
    door.run("kiosk unlock")
    wait_for(lambda: wires.output("relay"))
    return wires


def test_the_door_answers_as_soon_as_systemd_calls_it_ready(door):
    assert (door.unit("Type"), door.unit("ActiveState")) == ("notify", "active")
    assert door.run("stat -c %U /run/kiosk/look.sock") == "kiosk"
    door.run("systemctl restart kiosk; kiosk unlock")


def test_the_release_has_the_locked_wheels_and_apts_simplejpeg_works_with_its_numpy(fleet):
    script = (
        "import cv2, numpy, simplejpeg, sys;"
        "simplejpeg.encode_jpeg(numpy.zeros((8, 8, 3), numpy.uint8));"
        "print(sys.version, numpy.__file__, simplejpeg.__file__, sep=chr(10))"
    )
    python, numpy, simplejpeg = fleet.run(f"{RELEASE}/python -c '{script}'").splitlines()
    assert python.startswith("3.13.")
    assert numpy.startswith("/opt/kiosk/")
    assert simplejpeg.startswith("/usr/lib/python3/dist-packages/")
    assert fleet.run("python3 -c 'import numpy, simplejpeg; print(numpy.__file__)'").startswith(
        "/usr/lib/python3/dist-packages/"
    )

    def pins(text):
        return set(re.findall(r"(?m)^(\S+)==(\S+)", re.sub("[_.]", "-", text.lower())))

    installed = pins(fleet.run(f"{RELEASE}/pip list --local --format=freeze"))
    unlocked = installed - pins(fleet.run("cat /src/requirements.lock"))
    assert {name for name, _ in unlocked} == {"hand-kiosk", "pip"}


def test_a_pi_keeps_its_journal_on_the_card_and_its_boot_is_set_up_once(door):
    assert "Nothing changed." in door.run(INSTALL)
    assert door.run("journalctl --directory /var/log/journal --unit kiosk --quiet")
    assert door.run("systemctl show -P RuntimeWatchdogUSec") == "1min"
    boot = door.run("grep '^[^#]' /boot/firmware/config.txt").splitlines()
    assert boot[3:] == [
        *("[all]", "dtoverlay=", "dtparam=strict_gpiod"),
        *("[all]", "dtoverlay=", "dtoverlay=ramoops"),
    ]


@pytest.mark.real_time
def test_the_service_admits_an_owners_hand_and_refuses_a_strangers(door):
    shutil.copy(walk_up(STRANGER, SEEDS["Ada"]), door.container.root / "etc/kiosk/walk-up.mp4")
    door.run(
        "cp /etc/kiosk/kiosk.toml /tmp/before;"
        "sed 's,/dev/v4l.*,walk-up.mp4\",' /tmp/before >/tmp/clip;"
        f"{INSTALL} --config /tmp/clip"
    )
    try:
        wait_for(lambda: door.wires().output("relay"), seconds=90)
    finally:
        door.run(f"{INSTALL} --config /tmp/before")
    events = map(json.loads, door.run("kiosk events --json").splitlines())
    verdicts = [(e["kind"], e["person"]) for e in events if e["kind"] in ("granted", "denied")]
    assert verdicts == [("denied", None), ("granted", "Ada")]


def test_the_units_are_sound(fleet):
    done = fleet.attempt("systemd-analyze verify --recursive-errors=no /etc/systemd/system/kiosk*")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_door_with_no_camera_feeds_the_watchdog(door):
    first = int(door.unit("WatchdogTimestampMonotonic"))
    wait_for(lambda: int(door.unit("WatchdogTimestampMonotonic")) > first + 6e6)
    assert door.unit("NRestarts") == "0"


@pytest.mark.parametrize("broken_config", [False, True])
def test_a_kill_in_mid_unlock_ends_with_the_relay_off(never_restarted, broken_config):
    door, config = never_restarted, never_restarted.container.root / "etc/kiosk/kiosk.toml"
    wires, whole = unlock(door), config.read_text()
    config.write_text("half an edit" if broken_config else whole)
    try:
        door.run(f"kill -KILL {door.unit('MainPID')}")
        wait_for(lambda: door.unit("ActiveState") == "failed")
    finally:
        config.write_text(whole)
    assert not wires.output("relay")


def test_a_frozen_door_is_relocked_within_ten_seconds(never_restarted):
    wires = unlock(never_restarted)
    never_restarted.run(f"kill -STOP {never_restarted.unit('MainPID')}")
    frozen_at = time.monotonic()
    wait_for(lambda: never_restarted.unit("ActiveState") == "failed")
    on, switched_at = wires.changes("relay")[-1]
    assert (on, never_restarted.unit("Result")) == (False, "watchdog")
    assert switched_at - frozen_at < 10


def test_restarts_have_no_limit_and_never_click_the_relay(door):
    before = door.wires().changes("relay")
    for count in range(1, 7):
        door.run(f"kill -KILL {door.unit('MainPID')}")
        wait_for(lambda n=count: door.unit("NRestarts,SubState").split() == [str(n), "running"])
    assert door.unit("StartLimitIntervalUSec") == "0"
    assert door.wires().changes("relay") == before


def test_an_unlock_reaches_the_journal_with_its_fields_and_its_user(door):
    door.run("kiosk unlock")
    query = "journalctl -u kiosk -o json KIOSK_KIND=action KIOSK_REASON=unlock"
    entry = wait_for(lambda: door.run(query))
    assert json.loads(entry.splitlines()[-1])["KIOSK_USER"].endswith("root")


def test_groups_decide_who_may_look_and_who_may_act(door):
    door.run("useradd other; useradd -G kiosk-look looker; useradd -G kiosk-look,kiosk-act actor")
    allowed = {
        user: (
            "front" in door.attempt(f"runuser -u {user} -- kiosk status --json").stdout,
            door.attempt(f"runuser -u {user} -- kiosk unlock").returncode == 0,
            door.attempt(f"runuser -u {user} -- ls /var/lib/kiosk").returncode == 0,
        )
        for user in ("other", "looker", "actor")
    }
    assert allowed == {
        "other": (False, False, False),
        "looker": (True, False, False),
        "actor": (True, True, False),
    }


def test_commands_under_sudo_leave_nothing_that_the_door_cannot_read(door):
    commands = "kiosk doctor; kiosk events; kiosk status; kiosk check-in; kiosk relay-off"
    said = door.attempt(f"set +e; {commands}; systemctl stop kiosk; {commands}")
    assert "Traceback" not in said.stderr
    assert door.run("find /var/lib/kiosk /run/kiosk ! -user kiosk") == ""


def test_a_push_as_the_doors_user_reaches_the_running_door(door):
    def bundle():
        return door.status()["door"]["bundle_number"]

    before = wait_for(bundle)
    door.push()
    wait_for(lambda: (bundle() or 0) > before)
    assert door.unit("NRestarts") == "0"


def test_the_offices_key_may_watch_the_door_and_work_its_lock(door, monkeypatch):
    def lock_in_office():
        return json.loads(door.office("status", "--json", exit_code=1).stdout)["lock"]  # no camera

    door.office("unlock", "front")
    assert lock_in_office() == "unlocked"
    door.office("unlock", "front", "--end")
    monkeypatch.setenv("KIOSK_SSH", f"ssh -F {door.folder / 'office.ssh'}")
    with open_site(door.site) as site, syncing(door.site, print):
        door.office("lockdown", "--all")
        wait_for(lambda: door_statuses(site)[0].lock == "lockdown")
        door.office("lockdown", "--all", "--end")
        query = "SELECT event ->> 'user' FROM door_events WHERE reason = 'end_lockdown'"
        assert wait_for(lambda: site.value(query)).endswith("kiosk via office: root")
    assert lock_in_office() == "locked"


def test_a_second_run_of_the_role_changes_nothing(door):
    files = "find /opt/kiosk /etc/kiosk /etc/systemd ! -type d -printf '%p %i %T@\\n' | sha256sum"
    before = door.run(files), door.unit("MainPID")
    output, changed, failed = door.play()
    assert (changed, failed) == (0, 0), output
    assert (door.run(files), door.unit("MainPID")) == before
    assert door.run("find /run -name 'ansible.*'") == ""


@pytest.fixture
def peers(door, tmp_path):
    """A broker with a subscriber, and a cable to a serial port of the container's."""
    broker, heard, cable = Mosquitto(tmp_path), [], Cable(door.live_root)
    door.run(f"chgrp dialout {cable.device}; chmod 660 {cable.device}")
    (tmp_path / "osdp-key").write_text(KEY.hex())
    door.run("cp /etc/kiosk/kiosk.toml /tmp/plain")
    with broker.running(), broker.subscriber(heard) as subscriber:
        yield SimpleNamespace(port=broker.port, subscriber=subscriber, heard=heard, cable=cable)
    door.run(f"cmp /tmp/plain /etc/kiosk/kiosk.toml || {INSTALL} --config /tmp/plain")
    os.close(cable.near)
    os.close(cable.far)


def test_tables_start_their_services_and_each_has_only_the_rights_that_it_needs(
    door, peers, tmp_path
):
    port, plain = free_port(), door.run("cat /tmp/plain")
    (tmp_path / "linked.toml").write_text(
        f'{plain}\ndecided_by = "panel"\n[screen]\nport = {port}\n'
        f'[osdp]\ndevice = "{peers.cable.device}"\nkey_file = "osdp-key"\naddress = {ADDRESS}\n'
        f'[mqtt]\nhost = "127.0.0.1"\nport = {peers.port}\ndoor_id = "front"\nusername = "door"\n'
        'password_file = "password"\nca_file = "ca.pem"\nremote_unlock = true\n'
    )
    variables = {
        "kiosk_config": f"{tmp_path}/linked.toml",
        "kiosk_mqtt_secrets": [f"{tmp_path}/password", f"{tmp_path}/ca.pem"],
        "kiosk_osdp_secrets": [f"{tmp_path}/osdp-key"],
    }
    output, _, failed = door.play("-e", json.dumps(variables))
    assert failed == 0, output

    def wait_until_it_says(service, *lines):
        query = f"journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show -P InvocationID {service})"
        wait_for(lambda: all(line in door.run(query) for line in lines), seconds=60)

    wait_until_it_says("kiosk-screen", f":{port}/")
    for path in ("", "stream"):  # the stream needs /proc/net, from inside the sandbox
        with urlopen(f"http://127.0.0.1:{port}/{path}") as page:
            assert page.status == 200
    # Not sooner: libosdp's controller leaves a silent reader alone for five minutes.
    wait_until_it_says("kiosk-osdp", "door: connected", "panel: no secure channel")
    with running_panel(peers.cable) as panel:
        assert panel.sc_wait(ADDRESS, 30)
        wait_until_it_says("kiosk-osdp", "panel: connected")
    wait_until_it_says("kiosk-mqtt", "door: connected", "broker: connected")
    command = {"action": "UNLOCK", "sent_at": time.time()}
    peers.subscriber.publish("kiosk/front/command", json.dumps(command))
    wait_for(lambda: any(b'"kiosk-mqtt via mqtt"' in body for _, body in peers.heard))
    assert door.wires().output("relay")
    assert door.run("ls /var/lib/kiosk-mqtt") == "mqtt-cursor.json"

    look, act, pictures = (f"/run/kiosk/{name}.sock" for name in ("look", "act", "pictures"))
    password, key = "/etc/kiosk/password", "/etc/kiosk/osdp-key"
    guarded = [look, act, pictures, password, key, "/var/lib/kiosk", "/run/kiosk/board.levels"]
    guarded.append(display := "/run/kiosk/display.sock")
    assert door.rights_of("kiosk-screen", guarded) == {display, pictures}
    assert door.rights_of("kiosk-osdp", guarded) == {act, key}
    assert door.rights_of("kiosk-mqtt", guarded) == {look, act, password}
    door.run(f"sed /remote_unlock/d /etc/kiosk/kiosk.toml >/tmp/less; {INSTALL} --config /tmp/less")
    wait_until_it_says("kiosk-mqtt", "door: connected", "broker: connected")
    assert door.rights_of("kiosk-mqtt", guarded) == {look, password}

    door.run(f"{INSTALL} --config /tmp/plain")
    states = door.unit("ActiveState", "kiosk-screen kiosk-mqtt kiosk-osdp")
    assert states.split() == ["inactive"] * 3


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("s/unlock_seconds/unlock_secs/", "unlock_secs"),
        ("s,/var/lib/kiosk,/srv/kiosk,", "`state_dir`"),
        ("s/kiosk-act/no-such-group/", "`door.act_group`"),
        ("s/^pictures_group.*/[screen]/", "`door.pictures_group`"),
        ("s,/dev/v4l,/home/pi,", "`camera.source`"),
        (
            's/simulated"/gpiod"\\nlamp_pin = 27/; s,/dev/v4l.*,kiosk.toml",',
            "earlier release and configuration are back",
        ),
    ],
)
def test_a_configuration_that_cannot_work_does_not_stay(door, edit, said):
    before = door.run("cat /etc/kiosk/kiosk.toml")
    door.run(f"sed '{edit}' /etc/kiosk/kiosk.toml >/tmp/edited.toml")
    done = door.attempt(f"{INSTALL} --config /tmp/edited.toml")
    assert done.returncode == 1
    assert said in done.stderr
    assert door.run("cat /etc/kiosk/kiosk.toml") == before
    assert door.unit("ActiveState") == "active"


def test_the_installer_refuses_a_32_bit_system(fleet):
    fleet.run("mkdir /tmp/32; printf '#!/bin/sh\\necho armhf' >/tmp/32/dpkg; chmod +x /tmp/32/dpkg")
    done = fleet.attempt(f"PATH=/tmp/32:$PATH {INSTALL}")
    assert done.returncode == 1
    assert "ONNX Runtime has no 32-bit build" in done.stderr


def test_the_installer_refuses_bookworm_before_it_changes_anything(fleet):
    fleet.run("echo VERSION_CODENAME=bookworm >/tmp/os-release; touch /tmp/started")
    done = fleet.attempt(
        f"unshare --mount sh -c 'mount --bind /tmp/os-release /etc/os-release; {INSTALL}'"
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs Raspberry Pi OS Trixie" in done.stderr
    assert fleet.run("find /boot /etc /opt /usr/local -newer /tmp/started") == ""


def test_the_installer_refuses_a_private_key(fleet):
    done = fleet.attempt(f"{INSTALL} --office-key /etc/ssh/ssh_host_ed25519_key")
    assert done.returncode == 1
    assert "not an SSH public key" in done.stderr


def test_an_upgrade_switches_only_once_the_new_release_takes_the_configuration_and_bundle(door):
    def running():
        return door.run("readlink /opt/kiosk/current"), door.unit("MainPID")

    old, clicks = running(), door.wires().changes("relay")
    config = door.run("cat /etc/kiosk/kiosk.toml")
    door.run(f"echo '# the next release' >>{INSTALL}")
    door.make_release()

    door.run("sed -i s/simulated/gpiod/ /etc/kiosk/kiosk.toml")  # a real door with no lamp
    refused = door.attempt(INSTALL)
    door.run("sed -i s/gpiod/simulated/ /etc/kiosk/kiosk.toml")
    assert (refused.returncode, running()) == (1, old)
    assert "lamp_pin" in refused.stderr
    assert "allow_video_replay = true" in refused.stderr

    door.run("find /var/lib/kiosk/bundles -path '*/gallery/*' -exec truncate -s 1 {} +")
    refused = door.attempt(INSTALL)
    assert (refused.returncode, running()) == (1, old)
    assert "cannot load the door's bundle" in refused.stderr

    admin(door.site, "build", "--out", door.folder / "new.bundle")
    output, changed, failed = door.play("-e", f"kiosk_bundle={door.folder / 'new.bundle'}")
    assert (changed, failed) == (1, 0), output
    assert running()[0] != old[0] == door.run("readlink /opt/kiosk/previous")
    assert wait_for(lambda: door.status()["door"]["people"]) == 3
    assert door.run("cat /etc/kiosk/kiosk.toml") == config
    assert door.wires().changes("relay") == clicks
