"""Play walk-ups to a whole door, and watch both of its processes. Linux only.

python -m benchmarks.soak --walk-ups 10000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.door import RUN, resident_megabytes
from benchmarks.soak.recogniser import OWNER
from kiosk.config import Config, load_config
from kiosk.control.event_reader import read_events
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.events.record import EventQuery
from kiosk_admin.demo.door import provision
from kiosk_admin.demo.synthetic import write_stills
from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.site.store import create_site

CONFIG = """state_dir = "state"
camera.source = "hurried.mp4"
board.driver = "simulated"
door.unlock_seconds = 0.1
"""
REPORT_SECONDS = 60


def describe(pid: int | None) -> str:
    if pid is None:
        return "being replaced"
    handles = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return f"{resident_megabytes(pid):.1f} MB, {handles} handles"


def outcomes(config: Config) -> Counter[str]:
    events = read_events(config, EventQuery(kinds=("granted", "denied", "fault")))
    return Counter(f"{event.kind}: {event.reason}" for event in events)


def soak(folder: Path, walk_ups: int) -> None:
    (config_path := folder / "kiosk.toml").write_text(CONFIG)
    config = load_config(config_path)
    with create_site(folder / "site") as site:
        owner = Applicant("Owner", write_stills(folder, OWNER, [0, 1]))
        enrol_files(site, [owner], Terms("synthetic"))
        provision(site, config.state_dir, None)
    recogniser = [
        sys.executable,
        "-m",
        "benchmarks.soak.recogniser",
        str(config_path),
        str(walk_ups),
    ]
    command = [sys.executable, "-c", RUN, str(config_path), *recogniser]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=one_thread) as door:
        while door.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                door.wait(REPORT_SECONDS)
            with suppress(DoorUnreachable, FileNotFoundError):  # it has just ended
                status = DoorClient(config).status()
                uses = f"door {describe(status.pid)}; recogniser {describe(status.recogniser_pid)}"
                print(f"{status.last_event_id or 0:6} events: {uses}", flush=True)
    print(f"{time.monotonic() - began:.0f} s: {dict(outcomes(config))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walk-ups", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as scratch:
        soak(Path(scratch), parser.parse_args().walk_ups)
