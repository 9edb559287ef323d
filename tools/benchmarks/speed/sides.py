"""Run both sides on one core, taking turns, so that a change of load falls on both."""

import atexit
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable
from ctypes.util import find_library
from functools import cache
from pathlib import Path

from benchmarks.speed.cache import ROOT

PEER = ROOT / "build" / "peer"
PEER_PACKAGES = ("mediapipe==1.5.0", "scikit-image")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# MediaPipe and the OpenCV that it brings load these, though nothing here draws.
PEER_LIBRARIES = {"EGL": "libegl1", "GLESv2": "libgles2", "GL": "libgl1"}


def check_machine() -> None:
    """Before anything slow is made."""
    if sys.platform != "linux":
        sys.exit("the benchmarks need Linux, to pin each side to one core")
    if lacking := [package for name, package in PEER_LIBRARIES.items() if not find_library(name)]:
        sys.exit(f"MediaPipe needs system libraries: sudo apt install {' '.join(lacking)}")


def _peer_python() -> Path:
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, PEER], check=True)
    subprocess.run([*uv, "pip", "install", "--python", PEER, *PEER_PACKAGES], check=True)
    return PEER / "bin" / "python"


@cache
def _worker(side: str) -> subprocess.Popen[str]:
    python = _peer_python() if side == "peer" else sys.executable
    with _log_of(side).open("w") as log:
        worker = subprocess.Popen(
            [python, "-m", f"benchmarks.speed.{side}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": str(ROOT / "tools")},
            preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]),
        )
    atexit.register(worker.communicate)
    return worker


def _log_of(side: str) -> Path:
    return ROOT / "build" / "bench" / f"{side}.log"


def ask(side: str, job: str, *arguments: object) -> list[float]:
    """The milliseconds of a job of ours.py or peer.py."""
    worker = _worker(side)
    assert worker.stdin and worker.stdout
    print(json.dumps([job, *arguments], default=str), file=worker.stdin, flush=True)
    if not (answer := worker.stdout.readline()):
        sys.exit(f"{job} failed:\n{_log_of(side).read_text()[-2000:]}")
    return json.loads(answer)


def medians[Item](items: Iterable[Item], *jobs: Callable[[Item], list[float]]) -> list[float]:
    """Each job takes each item in turn. An item counts only if every job could use it."""
    turns = [turn for item in items if all(turn := [job(item) for job in jobs])]
    return [
        statistics.median(ms for times in column for ms in times)
        for column in zip(*turns, strict=True)
    ]
