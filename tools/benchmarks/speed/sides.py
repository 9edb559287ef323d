"""Run both sides on one core, taking turns, so that a change of load falls on both."""

import atexit
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from benchmarks.speed.cache import ROOT

PEER = ROOT / "build" / "peer"
PEER_PACKAGES = ("mediapipe==0.10.21", "scikit-image", "scikit-learn")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def _peer_python() -> Path:
    python, installed = PEER / "bin" / "python", PEER / "installed"
    if not installed.exists():
        sys.exit("mediapipe 0.10.21 has no wheel for this Python; use 3.11 or 3.12")
        print(f"making {PEER.relative_to(ROOT)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", PEER], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        installed.touch()
    return python


@cache
def _worker(side: str) -> "subprocess.Popen[str]":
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
