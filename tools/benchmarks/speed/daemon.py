"""The rows of the real daemon, with its real recogniser, on a simulated board."""

import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from benchmarks.speed import videos
from benchmarks.speed.cache import ROOT, SOURCE
from benchmarks.speed.sites import WALKER_SEEDS, site_of, write_config
from benchmarks.speed.table import Row
from benchmarks.speed.timing import command_words, run, scratch
from benchmarks.speed.walk_ups import rounds, site_for, walk_ups
from benchmarks.speed.worker import RATE
from kiosk.config import load_config
from kiosk.control import Status
from kiosk.diagnostics.checks.status import ask_door
from kiosk.hardware.simulated import SimulatedWires
from kiosk.ipc.messages import FromRecogniser, Guidance, Verdict

STARTS = 5
PATIENCE_SECONDS = 60
PYTHON = shlex.quote(sys.executable)


def door_with(recogniser: str) -> str:
    """The door as `kiosk run` starts it, with a shell command for its recogniser."""
    return "python -c " + shlex.quote(
        "from pathlib import Path; from kiosk.door.daemon import run_door; "
        f"run_door(Path('kiosk.toml'), ['sh', '-c', {recogniser!r}])"
    )


def await_status(folder: Path, is_wanted: Callable[[Status], object]) -> Status:
    config, deadline = load_config(folder / "kiosk.toml"), time.monotonic() + PATIENCE_SECONDS
    while not (isinstance(status := ask_door(config), Status) and is_wanted(status)):
        if time.monotonic() > deadline:
            sys.exit(f"the door is stuck: {status}")
        time.sleep(0.02)
    return status


def is_ready(status: Status) -> bool:
    """The recogniser has looked at a frame, and both processes hold the same bundle."""
    return bool(status.camera and status.camera.bundle_number == (status.bundle_number or -1))


@contextmanager
def running(folder: Path, command: str = "kiosk run") -> Iterator["subprocess.Popen[bytes]"]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command_words(command), cwd=folder, stdout=quiet, stderr=quiet) as child:
        try:
            yield child
        finally:
            child.terminate()


def install_site(folder: Path) -> None:
    run(folder, "kiosk-admin pairing --out pairing")
    run(folder, "kiosk pair pairing")
    run(folder, "kiosk-admin build --out bundle")
    run(folder, "kiosk install bundle")


@contextmanager
def _door_at(site: Path, video: Path) -> Iterator[Path]:
    with scratch() as folder:
        (folder / "site").symlink_to(site)
        write_config(folder, video)
        install_site(folder)
        yield folder


def door_of(hands: int, video: Path) -> AbstractContextManager[Path]:
    return _door_at(site_of(hands), video)


def _peak_megabytes(status: Status) -> float:
    """Each process's own peak, with shared libraries and mapped files counted in both."""
    texts = [Path(f"/proc/{pid}/status").read_text() for pid in (status.pid, status.recogniser_pid)]
    return sum(int(re.findall(r"VmHWM:\s*(\d+)", text)[0]) for text in texts) * 1024 / 1e6


def _relay_times(folder: Path) -> list[float]:
    changes = SimulatedWires(load_config(folder / "kiosk.toml")).changes("relay")
    return [at for on, at in changes if on]


def start() -> Iterator[Row]:
    for hands in (1000, 10_000):
        with door_of(hands, videos.empty_scene()) as folder:
            seconds = []
            for _ in range(STARTS):
                began = time.monotonic()
                with running(folder):
                    await_status(folder, is_ready)
                    seconds.append(time.monotonic() - began)
        yield Row(f"Start to ready, {hands:,} hands", statistics.median(seconds), "s", 2)


def memory() -> Iterator[Row]:
    for hands, target in ((1000, 250), (10_000, 400)):
        with door_of(hands, videos.brisk_walk_ups()) as folder:
            run(folder, "kiosk-admin build --out bundle")
            with running(folder):
                before = await_status(folder, lambda _: len(_relay_times(folder)) >= 2)
                at_work = _peak_megabytes(before)
                installer = run(folder, "kiosk install bundle").megabytes
                opened = len(_relay_times(folder))
                after = await_status(folder, lambda _: len(_relay_times(folder)) >= opened + 2)  # noqa: B023
                assert is_ready(after) and after.bundle_number != before.bundle_number
                changing = _peak_megabytes(after)
        yield Row(f"Memory of both processes, {hands:,} hands", at_work, "MB", target)
        yield Row("The same through an install", changing, "MB", target)
        yield Row("The same with `kiosk install` itself", changing + installer, "MB", 400)


def relay() -> Iterator[Row]:
    delays, played_from = [], None
    with door_of(10_000, videos.brisk_walk_ups()) as folder:
        os.mkfifo(folder / "said")
        tapped = door_with(f"{PYTHON} -Pm kiosk.recogniser kiosk.toml | tee said")
        with running(folder, tapped), (folder / "said").open("rb") as said:
            for line in said:
                message = msgspec.json.decode(line, type=FromRecogniser)
                if isinstance(message, Guidance):  # the first comes just before the video opens
                    played_from = played_from or time.monotonic()
                if played_from and isinstance(message, Verdict) and message.person_id:
                    time.sleep(0.5)
                    delays.append(_relay_times(folder)[-1] - _gesture_end(message, played_from))
    assert min(delays) > 0, "a verdict did not move the relay"
    work = f"End of the gesture to the relay, 10,000 hands, {len(delays)} admitted of "
    work += str(videos.WALK_UPS_EACH * len(WALKER_SEEDS))
    yield Row(f"{work}: median", 1000 * statistics.median(delays), "ms")
    worst = statistics.quantiles(delays, n=100, method="inclusive")[-1]
    yield Row("The same at the 99th percentile", 1000 * worst, "ms", 100)


def _gesture_end(verdict: Verdict, played_from: float) -> float:
    """When the drawn fingers were straight, or the frame of the verdict if that came first."""
    walk_ups = (verdict.captured_at - played_from) * RATE // videos.BRISK_FRAMES
    frame = walk_ups * videos.BRISK_FRAMES + videos.BRISK_GESTURE_ENDS
    return min(played_from + frame / RATE, verdict.captured_at)


def queue() -> Iterator[Row]:
    """At a door that unlocks for its default time."""
    if SOURCE != "real":
        return
    admitted, seconds = 0, 0.0
    for number, turns in enumerate(rounds()):
        with _door_at(site_for(number), videos.empty_scene()) as folder:
            config = folder / "kiosk.toml"
            config.write_text(re.sub(r"door.unlock_seconds.*", "", config.read_text()))
            names = f"PYTHONPATH={shlex.quote(str(ROOT / 'tools'))} OPENBLAS_NUM_THREADS=1"
            run(folder, door_with(f"{names} {PYTHON} -m benchmarks.speed.queueing {number} 2>took"))
            seconds += float((folder / "took").read_text())
            granted = run(folder, "kiosk events --json --kind granted").output.splitlines()
        waiting = (each.clip.person for each in turns)
        assert all(json.loads(line)["person"] in waiting for line in granted), granted
        admitted += len(granted)
    work = f"People through one door in a minute, {admitted} admitted of {len(walk_ups())}"
    yield Row(work, 60 * admitted / seconds, "people", 20, at_least=True)
