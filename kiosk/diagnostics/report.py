"""One file for support. It is built from a list of what may go in, so nothing new slips in."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, get_args

import msgspec

from kiosk.access.policy import Reason
from kiosk.config import Config, load_config
from kiosk.control import Status
from kiosk.control.event_reader import read_events
from kiosk.diagnostics.checks.doctor import examine
from kiosk.diagnostics.checks.running_door import without_names
from kiosk.diagnostics.checks.status import ask_door
from kiosk.errors import KioskError
from kiosk.events.record import Event, EventQuery

FORMAT_VERSION = 1
LATEST_EVENTS = 5000
PI_MODEL = Path("/proc/device-tree/model")
PACKAGES = (
    "hand-kiosk",
    "ai-edge-litert",
    "gpiod",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "picamera2",
)
TABLES = ("camera", "board", "door", "recognition")
STATUS_FIELDS = (
    "uptime_seconds",
    "unlocked",
    "unlocked_by",
    "lockdown",
    "hours_ended",
    "inputs",
    "outputs",
    "camera",
    "recogniser_restarts",
)
EVENT_FIELDS = (
    "id",
    "time",
    "kind",
    "reason",
    "score",
    "sharpness",
    "brightness",
    "bundle_number",
    "clock_trusted",
)
# A path can hold a login or a person's name. Those under these folders cannot.
SYSTEM_FOLDERS = ("/etc/kiosk", "/run/kiosk", "/var/lib/kiosk")


def make_report(config_path: Path) -> bytes:
    report: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "made": datetime.now(UTC),
        "system": _system(),
    }
    paths = [config_path, config_path.resolve(), config_path.resolve().parent]
    with suppress(KioskError, OSError):  # the findings name what went wrong
        config = load_config(config_path)
        paths += [config.state_dir, config.socket_dir or config.state_dir]
        paths += [Path(config.camera.source)] if config.camera.is_file else []
        report["configuration"] = _only(config, TABLES)
        if isinstance(status := ask_door(config), Status):
            report["status"] = _only(status, STATUS_FIELDS)
        report["events"] = _nameless_events(config)
    findings = without_names(examine(config_path))
    text = msgspec.json.encode({"findings": findings} | report)
    return msgspec.json.format(_without(paths, text)) + b"\n"


def _system() -> dict[str, str]:
    system = {"platform": platform.platform(), "python": platform.python_version()}
    with suppress(OSError):
        system["os"] = platform.freedesktop_os_release()["PRETTY_NAME"]
        system["model"] = PI_MODEL.read_text().strip("\0")
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            system[package] = version(package)
    return system


def _only(record: msgspec.Struct, fields: Iterable[str]) -> dict[str, Any]:
    return {field: getattr(record, field) for field in fields}


def _nameless_events(config: Config) -> list[dict[str, Any]]:
    """People are numbered afresh in each report, so that support can tell one from many."""
    numbers: dict[str, int] = {}

    def nameless(event: Event) -> dict[str, Any]:
        fields = _only(event, EVENT_FIELDS)
        if event.person_id:
            return fields | {"person": numbers.setdefault(event.person_id, len(numbers) + 1)}
        # The detail of a decision by the rules names groups, and outlives an erasure.
        return fields | {"detail": "" if _by_the_rules(event) else event.detail}

    return [nameless(event) for event in read_events(config, EventQuery(latest=LATEST_EVENTS))]


def _by_the_rules(event: Event) -> bool:
    return event.kind == "granted" or (event.kind == "denied" and event.reason in get_args(Reason))


def _without(paths: Iterable[Path], text: bytes) -> bytes:
    private = {
        str(path)
        for path in paths
        if len(path.parts) > 1 and not str(path).startswith(SYSTEM_FOLDERS)
    }
    for path in sorted(private, key=len, reverse=True):
        text = text.replace(msgspec.json.encode(path)[1:-1], b"PATH")
    return text
