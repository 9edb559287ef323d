"""Where the door's parts report events and faults. No call here waits."""

import asyncio
from collections.abc import Callable
from copy import replace
from datetime import UTC, datetime
from typing import Any, Protocol

from kiosk.control import Fault
from kiosk.door.clock import ClockTrust
from kiosk.events.record import Event, Kind, Part
from kiosk.names import encodable

LONGEST_DETAIL = 500


class EventContext(Protocol):
    """What each event is stamped with: the bundle's number, and whether the clock is trusted."""

    @property
    def number(self) -> int | None: ...

    def clock(self) -> ClockTrust: ...


class Reporter:
    def __init__(self, context: EventContext, store: Callable[[Event], None]) -> None:
        self.changed = asyncio.Event()  # anything that the lights or a status may show
        self.faults: dict[Part, Fault] = {}
        self._context = context
        self._store = store
        self._causes: dict[Part, dict[str, str]] = {}

    def record(self, kind: Kind, reason: str = "", detail: str = "", **facts: Any) -> None:
        event = Event(
            time=datetime.now(UTC),
            kind=kind,
            reason=reason,
            detail=encodable(detail[:LONGEST_DETAIL]),
            bundle_number=self._context.number,
            clock_trusted=self._context.clock().trusted,
            **facts,
        )
        self._store(event)
        self.changed.set()

    def set_fault(self, part: Part, cause: str | None, seen_by: str = "door") -> None:
        """Log a fault as it begins and as it ends, however often it is met and by whom."""
        causes = self._causes.setdefault(part, {})
        if cause is None:
            causes.pop(seen_by, None)
        else:
            causes[seen_by] = encodable(cause)
        standing = causes.get("door") or next(iter(causes.values()), None)
        if standing is None:
            if self.faults.pop(part, None):
                self.record("recovered", part)
        elif part in self.faults:
            self.faults[part] = replace(self.faults[part], cause=standing)
        else:
            self.faults[part] = Fault(part, standing, datetime.now(UTC))
            self.record("fault", part, standing)
