"""Report a door's health and events to the office as they change, over one SSH session."""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from copy import replace
from pathlib import Path

from kiosk.bundle.check_in import REPORT_SECONDS, LiveReport, LockState
from kiosk.bundle.clock_check import TOLERANCE_SECONDS, compare_with_office, read_clock
from kiosk.bundle.enrolments import outbox
from kiosk.bundle.installed import newest_folder
from kiosk.bundle.pairing import require_pairing
from kiosk.bundle.records import DamagedState
from kiosk.config import Config, load_config
from kiosk.control import Status
from kiosk.control.event_reader import PATIENCE_SECONDS
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.diagnostics.check_in import concerns_among, with_events, written_configuration
from kiosk.diagnostics.checks.machine import check_machine, read_machine
from kiosk.diagnostics.checks.running_door import check_answer
from kiosk.errors import KioskError
from kiosk.events.queries import PAGE_EVENTS
from kiosk.privileges import become_owner_of

FROZEN_SECONDS = 3 * PATIENCE_SECONDS  # a running daemon speaks every two seconds
RETRY_SECONDS = 2.0

type Answer = Status | DoorUnreachable


def live_reports(
    config_path: Path, cursor: tuple[str, int] | None, office_time: float | None
) -> Iterator[LiveReport]:
    """A report at once, at each change, and every REPORT_SECONDS.

    `cursor` is the log and the last event that the office has. With None, there is one report.
    """
    config, written = load_config(config_path), written_configuration(config_path)
    become_owner_of(config.state_dir)
    require_pairing(config.state_dir)
    ahead = None if office_time is None else compare_with_office(config.state_dir, office_time)
    sent, newest, due_at = None, None, 0.0
    for answer in _until_stale(_answers(config)):
        if is_due := time.monotonic() >= due_at:
            machine = list(check_machine(read_machine(config.state_dir), config.state_dir))
            due_at = time.monotonic() + REPORT_SECONDS
        pairing = require_pairing(config.state_dir)
        status = answer if isinstance(answer, Status) else None
        report = LiveReport(
            site_id=pairing.site_id,
            door_name=pairing.door_name,
            key_id=pairing.key_id,
            installed=_installed(config.state_dir, status),
            clock_ahead_seconds=ahead,
            configuration=written,
            concerns=concerns_among(check_answer(answer) + machine),
            outbox=outbox(config.state_dir),
            lock=_lock(status) if status else None,
            unlocked_until=status.unlocked_until if status else None,
        )
        if cursor is None:
            yield report
            return
        logged = (status.log_id, status.last_event_id) if status else None
        if is_due or report != sent or logged != newest:
            sent, newest = report, logged
            report = with_events(report, config, *cursor)
            if report.log_id and report.events:
                cursor = report.log_id, report.events[-1]["id"]
            for start in range(0, len(report.events) or 1, PAGE_EVENTS):
                yield replace(report, events=report.events[start : start + PAGE_EVENTS])


def _answers(config: Config) -> Iterator[Answer]:
    """The daemon's status, or why there is none, every few seconds at the least."""
    client = DoorClient(config, FROZEN_SECONDS)
    while True:
        try:
            with closing(client.follow()) as updates:
                yield from (update for update in updates if isinstance(update, Status))
        except DoorUnreachable as error:
            yield error
        except KioskError as refusal:  # a busy daemon must not cut the door off from the office
            yield DoorUnreachable(refusal.cause, refusal.remedy)
        select.select([sys.stdin], [], [], RETRY_SECONDS)


def _until_stale(answers: Iterator[Answer]) -> Iterator[Answer]:
    """Stop when the office hangs up, or should start a new session.

    A new session checks a clock that has jumped. After the daemon restarts, it also runs the
    release and reads the configuration that the daemon now has.
    """
    booted_at, pids = read_clock().booted_at, set()
    for answer in answers:
        if isinstance(answer, Status):
            pids.add(answer.pid)
        yield answer
        jumped = abs(read_clock().booted_at - booted_at) > TOLERANCE_SECONDS
        if jumped or len(pids) > 1 or _input_has_closed():
            return


def _input_has_closed() -> bool:
    waiting, _, _ = select.select([sys.stdin], [], [], 0)
    return bool(waiting) and not os.read(sys.stdin.fileno(), 4096)


def _installed(state_dir: Path, status: Status | None) -> int | None:
    """A bundle that the door cannot use counts as none, so that the office sends another."""
    if status and any(fault.part == "bundle" for fault in status.faults):
        return None
    with suppress(DamagedState):
        if folder := newest_folder(state_dir):
            return int(folder.name)
    return None


def _lock(status: Status) -> LockState:
    """The exit button and the fire input unlock a door even in a lockdown."""
    return "unlocked" if status.unlocked else "lockdown" if status.lockdown else "locked"
