"""Time the door's own process, with `cat` in place of the recogniser. Linux only.

python -m benchmarks.door --people 10000
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from kiosk.config import load_config
from kiosk.hardware.simulated import SimulatedWires
from kiosk.ipc.messages import Heartbeat, Verdict, encode_line
from kiosk_admin.demo.door import provision
from kiosk_admin.site.people import add_person
from kiosk_admin.site.store import create_site

UNLOCK_SECONDS = 0.1
CONFIG = f"""state_dir = "state"
camera.source = "0"
board.driver = "simulated"
door.unlock_seconds = {UNLOCK_SECONDS}
"""
RUN = (
    "import sys; from pathlib import Path; from kiosk.door.daemon import run_door; "
    "run_door(Path(sys.argv[1]), sys.argv[2:])"
)
HEARTBEAT = encode_line(Heartbeat(30, None, 120, 50, False))


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the door does not respond")
        time.sleep(0.005)


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def report(what: str, seconds: list[float]) -> None:
    worst = statistics.quantiles(seconds, n=100, method="inclusive")[-1]
    print(f"{what}: median {statistics.median(seconds) * 1e3:.2f} ms, 99% {worst * 1e3:.2f} ms")


def time_idling(pid: int, script: IO[bytes]) -> None:
    began, used = time.monotonic(), cpu_seconds(pid)
    for _ in range(30):
        script.write(HEARTBEAT)
        time.sleep(0.35)
    print(f"idle CPU: {(cpu_seconds(pid) - used) / (time.monotonic() - began):.2%} of a core")


def time_verdicts(script: IO[bytes], wires: SimulatedWires, person_id: str, bundle: int) -> None:
    reactions: list[float] = []
    lateness = []
    for attempt in range(200):
        sent_at = time.monotonic()
        verdict = Verdict(str(attempt), person_id, "matched", bundle, sent_at, True)
        script.write(encode_line(verdict) + HEARTBEAT)
        time.sleep(UNLOCK_SECONDS + 0.02)
        wait_until(lambda: len(wires.changes("relay")) > 2 * len(reactions) + 1)
        (_, unlocked_at), (_, locked_at) = wires.changes("relay")[-2:]
        reactions.append(unlocked_at - sent_at)
        lateness.append(locked_at - unlocked_at - UNLOCK_SECONDS)
    report("verdict to relay", reactions)
    report("relock late by", lateness)


def measure(folder: Path, people: int) -> None:
    (config_path := folder / "kiosk.toml").write_text(CONFIG)
    config = load_config(config_path)
    with create_site(folder / "site") as site:
        with site.transaction():
            ids = [add_person(site, f"Person {number}") for number in range(people)]
        bundle = provision(site, config.state_dir, None)
    os.mkfifo(pipe := folder / "script")
    command = [sys.executable, "-c", RUN, str(config_path), "cat", str(pipe)]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as door:
        try:
            wait_until(config.socket_path("act").exists)
            used = cpu_seconds(door.pid)
            print(f"start to ready: {time.monotonic() - began:.2f} s, of which CPU {used:.2f} s")
            with pipe.open("wb", buffering=0) as script:
                time_idling(door.pid, script)
                time_verdicts(script, SimulatedWires(config), ids[-1], bundle)
            print(f"resident memory: {resident_megabytes(door.pid):.0f} MB")
        finally:
            door.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1000)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), parser.parse_args().people)
