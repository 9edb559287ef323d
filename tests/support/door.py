"""The real door process on a simulated board, with the real recogniser or a scripted one."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
import weakref
from pathlib import Path

from kiosk.access.pins import hash_pin
from kiosk.access.rules import Door, Grant, Person, Rules, Schedule, Window
from kiosk.bundle.clock_check import compare_with_office
from kiosk.bundle.installed import BUNDLES_FOLDER, RECEIPT_FILE, RULES_FILE, Receipt
from kiosk.bundle.memory import Memory
from kiosk.bundle.pairing import PAIRING_FILE, Pairing
from kiosk.bundle.records import write_record
from kiosk.config import load_config
from kiosk.control import sockets
from kiosk.control.event_reader import read_events
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.events.record import EventQuery
from kiosk.hardware.simulated import SimulatedWires
from kiosk.ipc.messages import Verdict, encode_line
from tests.support.programs import wait_for

EVERY_PIN = {
    "green_light_pin": 22,
    "amber_light_pin": 23,
    "red_light_pin": 24,
    "buzzer_pin": 25,
    "lamp_pin": 18,
    "exit_button_pin": 5,
    "contact_pin": 6,
    "fire_pin": 13,
    "tamper_pin": 19,
    "wiegand_d0_pin": 20,
    "wiegand_d1_pin": 21,
}
ALWAYS = {"everyone": (Grant(None, None),)}
ADA_CARD = 12 << 16 | 3456
RUN_SCRIPTED = (
    "import os, sys, pathlib; from kiosk.door.daemon import run_door; os.umask(0o077); "
    "run_door(pathlib.Path(sys.argv[1]), sys.argv[2:])"
)


def person(name, **fields):
    return Person(name, **{"groups": ("everyone",), **fields})


def rules_with(people=None, **fields):
    """Ada, with a card, and Bob may enter at any time."""
    usual = {"ada": person("Ada", cards=(ADA_CARD,)), "bob": person("Bob")}
    return Rules(**{"people": usual | (people or {}), "groups": ALWAYS, **fields})


SALT, CAROL_PIN = b"0123456789abcdef", "135790"
CAROL = person("Carol", cards=(0xDEADBEEF,), pin_hash=hash_pin(CAROL_PIN, SALT))
ALL_WEEK = Schedule("always", tuple(Window(day, 0, 1440) for day in range(8)))
OPEN_LOBBY = rules_with(doors={"lobby": Door(opening_hours=ALL_WEEK)})


def write_config(folder, source="/dev/no-such-camera", top=None, **tables):
    """Each further keyword is a table of the file, such as `door={"unlock_seconds": 1}`."""
    tables["camera"] = {"source": str(source), **tables.get("camera", {})}
    tables["board"] = {"driver": "simulated", **tables.get("board", {})}

    def keys(table):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    folder.mkdir(parents=True, exist_ok=True)
    text = keys({"state_dir": "state", **(top or {})})
    text += "".join(f"\n[{name}]\n{keys(table)}" for name, table in tables.items())
    (folder / "kiosk.toml").write_text(text)
    return folder / "kiosk.toml"


class RunningDoor:
    """`kiosk run` for the length of a `with` block."""

    def __init__(self, config_path, **environment):
        self.config_path = Path(config_path)
        self.folder = self.config_path.parent
        self.config = load_config(self.config_path)
        self.client = DoorClient(self.config)
        self.wires = SimulatedWires(self.config)
        self.environment = environment
        self.process = None

    def command(self):
        return [sys.executable, "-m", "kiosk", "--config", self.config_path, "run"]

    def launch(self, **options):
        with (self.folder / "output.txt").open("ab") as output:
            self.process = subprocess.Popen(
                self.command(),
                env=os.environ | self.environment,
                **{"stdout": output, "stderr": output, **options},
            )

    def start(self, **options):
        self.launch(**options)
        wait_for(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.output()
        try:
            pid = self.client.status().pid
            sockets.connect(self.config.socket_path("act")).close()  # another thread makes this one
            return pid == self.process.pid
        except (DoorUnreachable, OSError):
            return False

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.output()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        if self.process:
            self.kill()
            assert failure or "Traceback" not in self.output(), self.output()

    def output(self):
        return (self.folder / "output.txt").read_text()

    def status(self):
        return self.client.status()

    def faults(self):
        return {fault.part: fault.cause for fault in self.status().faults}

    def events(self, *kinds):
        return list(read_events(self.config, EventQuery(kinds=kinds)))

    def wait_for_events(self, count, *kinds):
        """The kind and reason of each such event, once there are at least `count`."""
        wait_for(lambda: len(self.events(*kinds)) >= count)
        return [(event.kind, event.reason) for event in self.events(*kinds)]

    def relay_moves(self):
        return [on for on, _ in self.wires.changes("relay")]

    def set_input(self, name, active):
        self.wires.set_input(name, active)
        wait_for(lambda: self.status().inputs[name] == active)

    def press_exit_button(self):
        self.set_input("exit_button", True)
        self.set_input("exit_button", False)

    def trust_clock(self):
        compare_with_office(self.config.state_dir, time.time())


class ScriptedDoor(RunningDoor):
    """Every pin is wired, the rules are given, and the test speaks for the recogniser."""

    def __init__(self, folder, rules=None, name=None, board=None, top=None, **door):
        door = {"unlock_seconds": 0.2, **door}
        keys = EVERY_PIN | (board or {})
        board = {key: value for key, value in keys.items() if value is not None}
        super().__init__(write_config(folder, top=top, board=board, door=door))
        self.name = name
        self.bundle_number = 0
        self._attempts = itertools.count()
        os.mkfifo(folder / "script")
        self._script = os.open(folder / "script", os.O_RDWR)
        weakref.finalize(self, os.close, self._script)  # a test may start the door many times
        if rules is not None:
            self.install(rules)

    def command(self):
        recogniser = [sys.executable, "-IS", Path(__file__).with_name("scripted_recogniser.py")]
        return [sys.executable, "-c", RUN_SCRIPTED, self.config_path, *recogniser, self.folder]

    def install(self, rules, built_at=1.7e9):
        """Put rules in force as an install does, with no gallery, which the door never reads."""
        self.bundle_number += 1
        bundles = self.config.state_dir / BUNDLES_FOLDER
        (staged := bundles / "incoming").mkdir(parents=True)
        key = bytes(32)
        pairing = Pairing(site_id="site", door_name=self.name, verify_key=key, key_id="1", key=key)
        receipt = Receipt(
            site_id="site",
            built_at=built_at,
            feature_version="none",
            memory=Memory(self.bundle_number),
            gallery_checksums={},
        )
        write_record(self.config.state_dir / PAIRING_FILE, pairing)
        write_record(staged / RULES_FILE, rules)
        write_record(staged / RECEIPT_FILE, receipt)
        self.rules_path = staged.rename(bundles / str(self.bundle_number)) / RULES_FILE
        shutil.rmtree(bundles / str(self.bundle_number - 1), ignore_errors=True)
        if self.process and self.process.poll() is None:
            wait_for(lambda: self.status().bundle_number == self.bundle_number)

    def start(self, **options):
        super().start(**options)
        wait_for(lambda: (self.folder / "last_words").exists() or self.status().camera)
        return self

    def say(self, *messages):
        lines = (m if type(m) is bytes else encode_line(m) for m in messages)
        os.write(self._script, b"".join(lines))

    def verdict(self, person_id, **fields):
        usual = {
            "attempt_id": f"attempt {next(self._attempts)}",
            "reason": "matched" if person_id else "not recognised",
            "bundle_number": self.bundle_number,
            "captured_at": time.monotonic(),
            "usable_hand": True,
        }
        return Verdict(person_id=person_id, **usual | fields)

    def show_hand(self, person_id, **fields):
        self.say(self.verdict(person_id, **fields))
