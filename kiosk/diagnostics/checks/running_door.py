"""Judge a running door by what it says of itself. `status` and `doctor` agree through this."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from kiosk.access.pins import MIN_DIGITS
from kiosk.control import Status
from kiosk.control_client import DoorStopped, DoorUnreachable
from kiosk.diagnostics.events.text import local_time, some_names
from kiosk.diagnostics.finding import Finding, fault_from
from kiosk.errors import KioskError
from kiosk.events.record import Alarm, Part

READ_THE_JOURNAL = "read `sudo journalctl -eu kiosk`"
PUSH_A_BUNDLE = "run `kiosk-admin push` in the office, or `kiosk install FILE` here"
REMEDIES: dict[Part, str] = {
    "camera": "check the camera's cable, and `camera.source`",
    "lamp": "try the lamp with `kiosk wiring-test lamp`, and shade the camera from the sun",
    "bundle": PUSH_A_BUNDLE,
    "log": "check the disk for room and for errors in `dmesg`",
    "state": "check the disk, then set `kiosk lockdown` and `kiosk block` again as they should be",
}
ALARMS: dict[Alarm, tuple[str, str]] = {
    "held_open": ("the door is held open", "shut it; if it is shut, check the contact"),
    "forced_open": ("the door opened while locked", "look at the door, its latch and its contact"),
    "exit_button_stuck": ("the exit button is stuck", "free the button, or mend its wire"),
    "fire": ("the fire input holds the door unlocked", "check the fire panel and its wire"),
    "tamper": ("the case is open", "look at the case, and shut it"),
}
STARTING_SECONDS = 20


def bad_configuration(error: KioskError) -> Finding:
    remedy = "correct the file (or name another with --config), then restart the daemon"
    return Finding("configuration", "fault", str(error), remedy)


def broken_installation(cause: object) -> Finding:
    remedy = "install this release again, with a Python that the door's user may read"
    return Finding("installation", "fault", f"a part of the program does not run: {cause}", remedy)


def check_answer(answer: Status | DoorUnreachable) -> list[Finding]:
    return list(_check_status(answer)) if isinstance(answer, Status) else [_check_silence(answer)]


def _check_silence(error: DoorUnreachable) -> Finding:
    if isinstance(error, DoorStopped):
        remedy = f"run `sudo systemctl start kiosk`, and {READ_THE_JOURNAL}"
        return Finding("daemon", "fault", "the daemon is not running", remedy)
    remedy = f"run `sudo systemctl restart kiosk`, and {READ_THE_JOURNAL}"
    return Finding("daemon", "fault", error.cause, error.remedy or remedy)


def _check_status(status: Status) -> Iterator[Finding]:
    yield Finding("daemon", "ok", f"release {status.release}, up {span(status.uptime_seconds)}")
    for fault in status.faults:
        yield fault_from(fault.part, fault.cause, REMEDIES.get(fault.part, READ_THE_JOURNAL))
    faulty = {fault.part for fault in status.faults}
    if not faulty & {"camera", "recogniser"}:
        yield _check_frames(status)
    if status.bundle_number is not None and status.bundle_built and "bundle" not in faulty:
        yield check_bundle(status.bundle_number, status.bundle_built, status.people)
    elif "bundle" not in faulty:
        yield Finding("bundle", "fault", "no bundle is loaded yet", READ_THE_JOURNAL)
    yield check_clock(status.clock_trusted, status.clock_reason, status.clock_matters)
    yield from (Finding("alarm", "fault", *ALARMS[alarm]) for alarm in status.alarms)
    yield from check_overrides(status.lockdown, status.hours_ended, status.blocked)
    yield from _check_keypad(status)


def _check_keypad(status: Status) -> Iterator[Finding]:
    if status.keypad_wait_seconds:
        cause = f"locked by wrong PINs for another {span(status.keypad_wait_seconds)}"
        yield Finding("keypad", "warning", cause, "wait, or run `kiosk clear keypad`")
    if (digits := status.fewest_pin_digits) > MIN_DIGITS:
        text = f"with this many PINs, one of under {digits} digits counts only after a card or hand"
        yield Finding("keypad", "ok", text)


def check_overrides(lockdown: bool, hours_ended: bool, blocked: Sequence[str]) -> Iterator[Finding]:
    if lockdown:
        remedy = "end it with `kiosk lockdown --end`"
        yield Finding("lock", "warning", "in lockdown, so nobody is let in", remedy)
    if hours_ended:
        remedy = "wait for their next window, or run `kiosk unlock --resume`"
        yield Finding("lock", "warning", "opening hours were ended early", remedy)
    if blocked:
        remedy = "lift a block with `kiosk block --end NAME`"
        yield Finding("people", "warning", f"blocked here: {some_names(blocked)}", remedy)


def without_names(findings: Iterable[Finding]) -> list[Finding]:
    """For what leaves the door. Only the finding of who is blocked names anyone."""
    return [finding for finding in findings if finding.part != "people"]


def _check_frames(status: Status) -> Finding:
    if not (beat := status.camera):
        remedy = f"wait {STARTING_SECONDS} s; if it stays so, {READ_THE_JOURNAL}"
        return Finding("camera", "fault", "no frames yet: the recogniser is starting", remedy)
    scene = "hand in view" if beat.hand_in_view else "idle"
    figures = f"brightness {beat.brightness:.0f}, sharpness {beat.sharpness:.1f}"
    return Finding("camera", "ok", f"{beat.frames_per_second:.0f} frames/s ({scene}), {figures}")


def check_bundle(number: int, built: datetime, people: int) -> Finding:
    text = (
        f"{number}, built {local_time(built)}, {people:,} {'person' if people == 1 else 'people'}"
    )
    if people:
        return Finding("bundle", "ok", text)
    return Finding("bundle", "warning", text, f"enrol someone, then {PUSH_A_BUNDLE}")


def check_clock(trusted: bool, reason: str, matters: bool) -> Finding:
    if trusted:
        return Finding("clock", "ok", f"{local_time(datetime.now().astimezone())}, {reason}")
    remedy = "turn on NTP, fit a battery clock, or set the time and push a bundle"
    cause = f"untrusted: {reason}"
    if matters:
        return Finding("clock", "fault", f"{cause}, so timed rules let nobody in", remedy)
    return Finding("clock", "warning", cause, f"before any rule has a time limit, {remedy}")


def span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"
