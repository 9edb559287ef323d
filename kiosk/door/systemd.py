"""What the door tells systemd: readiness, progress, and a journal entry for each event."""

import copy
import os
import queue
import threading
from contextlib import suppress

import msgspec

from kiosk.errors import KioskError
from kiosk.events.record import Event

JOURNAL_BACKLOG = 1000
PRIORITIES = {"fault": 3, "alarm": 4}  # error, warning; all else is information


class Notifier:
    """Does nothing outside systemd."""

    def __init__(self) -> None:
        self.watchdog_seconds = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or None
        self._notify = None
        if "NOTIFY_SOCKET" in os.environ:
            try:
                from systemd.daemon import notify
            except ImportError as error:
                raise KioskError("systemd-python is missing: install hand-kiosk[door]") from error
            self._notify = notify

    def send(self, state: str) -> None:
        if self._notify:
            with suppress(OSError):  # then the watchdog bites, and the door ends locked
                self._notify(state)


def describe(event: Event) -> str:
    """Ids and never names, since an erasure cannot reach the journal."""
    words = [event.kind, event.reason, event.person_id, event.user and f"by {event.user}"]
    line = " ".join(filter(None, words)) + (f": {event.detail}" if event.detail else "")
    return line if line.isprintable() else ascii(line)


def journal_fields(event: Event) -> dict[str, str]:
    fields = msgspec.structs.asdict(copy.replace(event, person=None))
    return {
        f"KIOSK_{key.upper()}": str(value)
        for key, value in fields.items()
        if value not in (None, "")
    }


class Journal:
    """The journal under systemd, and otherwise standard output. A full one loses lines."""

    def __init__(self) -> None:
        self._events: queue.Queue[Event | None] = queue.Queue(JOURNAL_BACKLOG)
        self._thread = threading.Thread(target=self._write_all, name="journal", daemon=True)
        self._thread.start()

    def write(self, event: Event | None) -> None:
        with suppress(queue.Full):
            self._events.put_nowait(event)

    def close(self) -> None:
        self.write(None)
        self._thread.join(0.5)

    def _write_all(self) -> None:
        under_systemd = {"JOURNAL_STREAM", "NOTIFY_SOCKET"} <= os.environ.keys()
        while event := self._events.get():
            with suppress(OSError):
                (_send_to_journal if under_systemd else _print)(event)


def _send_to_journal(event: Event) -> None:
    from systemd.journal import send

    priority = PRIORITIES.get(event.kind, 6)
    send(describe(event), PRIORITY=priority, SYSLOG_IDENTIFIER="kiosk", **journal_fields(event))


def _print(event: Event) -> None:
    """Past Python's buffer, whose lock a blocked write would hold at exit."""
    os.write(1, f"{event.time.astimezone():%H:%M:%S} {describe(event)}\n".encode())
