"""One Debian system under its own systemd, set up as a door by the Ansible role."""

import copy
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kiosk.config import load_config
from kiosk.hardware.simulated import SimulatedWires
from rigs.container import booted
from rigs.debian import BASE, PROJECT, debian_root, scratch_copy
from tests.support.programs import admin, missing, require, wait_for
from tests.support.site import enrolled_site

SHARED_CONNECTION = "-o ControlMaster=auto -o ControlPersist=5s"
CONFIG = """\
state_dir = "/var/lib/kiosk"
socket_dir = "/run/kiosk"
[camera]
source = "/dev/v4l/by-id/{{ inventory_hostname }}"
[board]
driver = "simulated"
[door]
unlock_seconds = 60
look_group = "kiosk-look"
act_group = "kiosk-act"
pictures_group = "kiosk-pictures"
"""


class Fleet:
    """An office, with its one door."""

    def __init__(self, container, folder):
        self.container, self.folder = container, folder
        self.run, self.attempt = container.run, container.attempt
        self.live_root = Path(f"/proc/{container.systemd_pid}/root")  # with its own mounts
        self.site = enrolled_site(folder / "site")
        admin(self.site, "door", "add", "front", "--address", "kiosk@front")
        admin(self.site, "pairing", "--door", "front", "--out", folder / "front.pairing")
        (folder / "front.toml").write_text(CONFIG)
        shutil.copy(PROJECT / "deploy/ansible/inventory.example.yml", folder / "inventory.yml")
        self.make_release()
        self._let_the_technician_in()

    def _let_the_technician_in(self):
        for name in ("pi", "office"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / name]
            subprocess.run(keygen, check=True)
            (self.folder / f"{name}.ssh").write_text(
                f"ProxyCommand {self.container.ssh_proxy()}\nIdentityFile {self.folder / name}\n"
                "IdentitiesOnly yes\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
            )
        key = shlex.quote((self.folder / "pi.pub").read_text())
        self.run(
            f"useradd -m pi; mkdir ~pi/.ssh; echo {key} >~pi/.ssh/authorized_keys;"
            "echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi"
        )

    def make_release(self):
        archive = self.folder / "hand-kiosk.tar.gz"
        subprocess.run(["tar", "-czf", archive, "-C", self.container.root / "src", "."], check=True)

    def play(self, *options):
        """Run the playbook, and return its output with its counts of changed and failed tasks."""
        playbook = [
            sys.executable,
            "-m",
            "ansible",
            "playbook",
            PROJECT / "deploy/ansible/doors.yml",
            "--extra-vars=kiosk_may_reboot=false",
        ]
        settings = {
            "ANSIBLE_HOME": str(self.folder / "ansible"),
            "ANSIBLE_SSH_ARGS": f"-F {self.folder / 'pi.ssh'} {SHARED_CONNECTION}",
            "ANSIBLE_SSH_CONTROL_PATH": f"/tmp/kiosk-rig-{os.getpid()}",  # must be short
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
            "ANSIBLE_TIMEOUT": "60",
            "LC_ALL": "C.UTF-8",
        }
        done = subprocess.run(
            [*playbook, "-i", self.folder / "inventory.yml", "--limit", "front", *options],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        output = done.stdout + done.stderr
        counts = re.search(r"changed=(\d+) +unreachable=0 +failed=(\d+)", output)
        assert counts, output
        return output, int(counts[1]), int(counts[2])

    def office(self, *words, **options):
        """A command of the office, with the key and login that the installer allowed."""
        ssh = {"KIOSK_SSH": f"ssh -F {self.folder / 'office.ssh'}"}
        return admin(self.site, *words, env=os.environ | ssh, **options)

    def push(self):
        return self.office("push")

    def status(self):
        return json.loads(self.attempt("kiosk status --json").stdout)

    def unit(self, setting, name="kiosk"):
        return self.run(f"systemctl show --value --property {setting} {name}")

    def rights_of(self, service, paths):
        """Which of these a process with the running service's user and groups can read."""
        status = self.run(f"cat /proc/{self.unit('MainPID', service)}/status")
        ids = {key: text.split() for key, text in re.findall(r"(?m)^(\w+):(.*)", status)}
        user = f"--reuid {ids['Uid'][0]} --regid {ids['Gid'][0]} --groups {','.join(ids['Groups'])}"
        # The recogniser makes its socket some time after each start of the door.
        wait_for(lambda: self.attempt(f"ls -d {' '.join(paths)}").returncode == 0)
        return {p for p in paths if not self.attempt(f"setpriv {user} test -r {p}").returncode}

    def wires(self):
        config = load_config(self.container.root / "etc/kiosk/kiosk.toml")
        sockets = self.live_root / "run/kiosk"
        return SimulatedWires(copy.replace(config, socket_dir=sockets))


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    if os.geteuid() != 0:
        missing("root")
    for program in ("mmdebstrap", "systemd-nspawn", "ssh"):
        require(program)
    with scratch_copy(debian_root(BASE)) as root, booted(root) as container:
        container.run("/src/tools/rigs/in_guest/like-a-pi.sh")
        fleet = Fleet(container, tmp_path_factory.mktemp("office"))
        output, changed, failed = fleet.play()
        assert (changed, failed) == (1, 0), output
        fleet.push()
        yield fleet
