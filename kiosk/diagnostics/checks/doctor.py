"""Check each part of a door, running or not. Nothing here claims a pin or writes to the state."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from kiosk.config import Config, load_config
from kiosk.control import Status
from kiosk.control.event_reader import events_given
from kiosk.control_client import DoorStopped
from kiosk.diagnostics.checks.machine import check_machine, read_machine
from kiosk.diagnostics.checks.running_door import (
    READ_THE_JOURNAL,
    bad_configuration,
    broken_installation,
    check_answer,
)
from kiosk.diagnostics.checks.status import ask_door
from kiosk.diagnostics.checks.stopped_door import check_board, check_state
from kiosk.diagnostics.events.summary import ATTEMPTS, CHANGES, summarise
from kiosk.diagnostics.events.text import local_time
from kiosk.diagnostics.finding import Finding, fault_from
from kiosk.errors import KioskError
from kiosk.events.record import EventQuery
from kiosk.privileges import become_owner_of
from kiosk.screen.wording import load_words

PROBE_SECONDS = 40.0
LATEST_EVENTS = 2000
REPEATED = 3
LATELY = timedelta(days=1)
CHECK_THE_CABLE = "reseat or replace the camera's cable (a long one times out), and check the power"


def examine(config_path: Path) -> Iterator[Finding]:
    """Under `sudo` it gives up root, so that it meets the permissions that the daemon meets."""
    try:
        config = load_config(config_path)
    except KioskError as error:
        yield bad_configuration(error)
        return
    config_path = config_path.resolve()
    edited_seconds_ago = time.time() - config_path.stat().st_mtime
    become_owner_of(config.state_dir)
    yield Finding("configuration", "ok", str(config_path))
    answer = ask_door(config)
    if isinstance(answer, Status) and 0 <= edited_seconds_ago < answer.uptime_seconds:
        remedy = "run `sudo systemctl restart kiosk`"
        yield Finding("configuration", "warning", "edited since the daemon started", remedy)
    yield from check_answer(answer)
    if isinstance(answer, DoorStopped):
        yield check_board(config.board)
        yield from check_state(config.state_dir)
    yield from check_machine(read_machine(config.state_dir), config.state_dir)
    yield from _check_settings(config)
    yield from _check_history(config, answer if isinstance(answer, Status) else None)
    if isinstance(answer, Status | DoorStopped):
        yield from _check_camera(config, config_path, answer)


def _check_settings(config: Config) -> Iterator[Finding]:
    if config.camera.is_file and config.board.driver != "simulated":
        cause = "the daemon will not play a video file to a real board"
        yield Finding("configuration", "fault", cause, "set `camera.source` to a camera")
    if not config.recognition.liveness:
        cause = "liveness is off, so a photograph opens the door"
        yield Finding("configuration", "warning", cause, "remove `recognition.liveness`")
    try:
        load_words(config.screen)
    except KioskError as error:
        yield fault_from("screen", error, "correct it, then restart kiosk-screen")
    if os.access(config.state_dir, os.F_OK) and config.state_dir.stat().st_mode & 0o022:
        cause = f"other users may write to {config.state_dir}"
        yield Finding("state", "warning", cause, f"run `sudo chmod 700 {config.state_dir}`")


def _check_history(config: Config, status: Status | None) -> Iterator[Finding]:
    """Faults that come and go, and so may be absent just now."""
    try:
        query = EventQuery(kinds=ATTEMPTS + CHANGES, latest=LATEST_EVENTS)
        events = list(events_given(status, config, query))
    except (KioskError, OSError) as error:
        yield fault_from("log", error, "use sudo; a daemon that starts replaces a damaged log")
        return
    lately = datetime.now(UTC) - LATELY
    for part, remedy in (("camera", CHECK_THE_CABLE), ("recogniser", READ_THE_JOURNAL)):
        faults = [e for e in events if (e.kind, e.reason) == ("fault", part) and e.time > lately]
        if len(faults) >= REPEATED:
            last = fault_from(part, faults[-1].detail, remedy="")
            if config.camera.is_file and config.camera.source in last.text:  # a file has no cable
                remedy = last.remedy
            cause = f"failed {len(faults)} times in a day: {last.text}"
            yield Finding(part, "warning", cause, remedy)
    summary = summarise(events)
    for fault in summary.open_faults:
        if fault.reason == "control":  # a daemon with no socket can say so only in its log
            yield fault_from("control", fault.detail, "check `socket_dir` and the groups in [door]")
    if run := summary.since:
        cause = (
            f"{run.refused} of {run.attempts} refused since {local_time(run.first)}, "
            f"mostly: {next(iter(run.reasons))}"
        )
        yield Finding("attempts", "warning", cause, "see `kiosk events --summary`")


def _check_camera(config: Config, path: Path, answer: Status | DoorStopped) -> Iterator[Finding]:
    """A running daemon holds the camera, and has already said how it fares."""
    if isinstance(answer, DoorStopped):
        findings = probe("picture", path)
        broken = findings[0].level == "fault"
    else:
        broken = answer.camera is None
        findings = [] if broken else probe("picture", path)
        findings = [each for each in findings if (each.part, each.level) != ("camera", "ok")]
    yield from findings
    if broken and not config.camera.is_file and sys.platform == "linux":
        yield from probe("nodes", path)


def probe(job: str, config_path: Path, seconds: float = PROBE_SECONDS) -> list[Finding]:
    # -P keeps the working folder off the import path, as it is for the `kiosk` command.
    command = [sys.executable, "-P", "-m", "kiosk.diagnostics.camera.probe", job, str(config_path)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds, check=False)
        output = done.stdout
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        failure = broken_installation(f"{last_words} (exit code {done.returncode})")
    except OSError as error:
        return [broken_installation(error)]
    except subprocess.TimeoutExpired as hung:
        output = hung.stdout or b""
        cause = f"the camera hangs: no answer in {seconds:g} s"
        failure = Finding("camera", "fault", cause, CHECK_THE_CABLE)
    return msgspec.json.Decoder(Finding).decode_lines(output) or [failure]
