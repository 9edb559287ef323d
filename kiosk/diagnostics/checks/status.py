"""One screen about a door. It touches no camera and no model, so it answers at once."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from kiosk.bundle.pairing import load_pairing
from kiosk.command_line import printable
from kiosk.config import Config, InputName, load_config
from kiosk.control import Status
from kiosk.control.event_reader import PATIENCE_SECONDS, events_given
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.diagnostics.checks.machine import Machine, check_machine, read_machine
from kiosk.diagnostics.checks.running_door import bad_configuration, check_answer
from kiosk.diagnostics.events.summary import ATTEMPTS
from kiosk.diagnostics.events.text import event_line, local_time
from kiosk.diagnostics.finding import Finding, fault_from, finding_text, healthy, verdict_text
from kiosk.errors import KioskError
from kiosk.events.record import Event, EventQuery

RECENT_ATTEMPTS = 5
# At rest, and active.
INPUT_STATES: dict[InputName, tuple[str, str]] = {
    "exit_button": ("released", "pressed"),
    "contact": ("shut", "open"),
    "fire": ("quiet", "in alarm"),
    "tamper": ("shut", "open"),
}


class Overview(msgspec.Struct, frozen=True):
    name: str | None
    healthy: bool
    findings: list[Finding]
    door: Status | None  # None while the daemon does not answer
    machine: Machine | None
    recent: list[Event] | None  # None if the log cannot be read


def ask_door(config: Config) -> Status | DoorUnreachable:
    try:
        return DoorClient(config, PATIENCE_SECONDS).status()
    except DoorUnreachable as error:
        return error


def gather_overview(config_path: Path) -> Overview:
    try:
        config = load_config(config_path)
    except KioskError as error:
        return Overview(None, False, [bad_configuration(error)], None, None, None)
    answer = ask_door(config)
    door = answer if isinstance(answer, Status) else None
    findings = check_answer(answer)
    machine = read_machine(config.state_dir)
    findings += check_machine(machine, config.state_dir)
    recent = None
    try:
        query = EventQuery(kinds=ATTEMPTS, latest=RECENT_ATTEMPTS)
        recent = list(events_given(door, config, query))
    except (KioskError, OSError) as error:
        if healthy(findings):
            findings.append(fault_from("log", error, "run `kiosk doctor`"))
    name = (door.door_name if door else None) or _paired_name(config)
    return Overview(name, healthy(findings), findings, door, machine, recent)


def _paired_name(config: Config) -> str | None:
    """For a door that is stopped or has no bundle. Only its own user and root may read it."""
    with suppress(KioskError):
        if pairing := load_pairing(config.state_dir):
            return pairing.door_name
    return None


def overview_lines(overview: Overview) -> Iterator[str]:
    door = overview.door
    name = printable(overview.name or "This door")
    yield f"{name}: {verdict_text(overview.findings)}\n"
    if door:
        yield finding_text(Finding("lock", "ok", _lock_text(door)))
        yield finding_text(Finding("inputs", "ok", _inputs_text(door)))
    yield from map(finding_text, overview.findings)
    if overview.machine and overview.machine.temperature_celsius is None:
        yield finding_text(Finding("temperature", "ok", "no sensor"))
    if overview.recent is None:
        yield "\nThe recent attempts cannot be read"
    else:
        yield "\nRecent attempts" if overview.recent else "\nNo recent attempts"
        yield from (event_line(event, figures=False) for event in overview.recent)


def _lock_text(door: Status) -> str:
    if not door.unlocked:
        return "locked"
    until = f" until {local_time(door.unlocked_until)}" if door.unlocked_until else ""
    return f"UNLOCKED by {door.unlocked_by}{until}"


def _inputs_text(door: Status) -> str:
    states = (f"{name} {INPUT_STATES[name][active]}" for name, active in door.inputs.items())
    return ", ".join(states).replace("_", " ") or "none wired"
