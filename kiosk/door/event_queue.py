"""Takes events from memory to the disk, however slow, full or damaged the disk is."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from copy import replace
from itertools import islice

from kiosk.config import Config
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Worker, woken
from kiosk.door.reporter import Reporter
from kiosk.errors import KioskError
from kiosk.events.log import LOG_ERRORS, EventLog, is_damage, set_aside
from kiosk.events.queries import read_log_id
from kiosk.events.record import Event

MOST_UNSTORED_EVENTS = 10_000
BATCH_EVENTS = 200
CHECK_SECONDS = 2.0
STALL_SECONDS = 10.0


class EventQueue:
    """Listeners hear of each event once it is stored, and also at once if it cannot be."""

    def __init__(
        self, config: Config, bundle: ActiveBundle, listeners: Sequence[Callable[[Event], None]]
    ) -> None:
        self.log_id: str | None = None
        self.last_id = 0
        self._config = config
        self._bundle = bundle
        self._listeners = listeners
        self._worker = Worker("log")
        self._unstored: deque[Event] = deque()
        self._arrived = asyncio.Event()
        self._lost = 0
        self._announced = 0  # how many at the head of the queue were announced as not stored
        self._erased: frozenset[str] = frozenset()
        self._check_wanted = False
        self._closing = False
        self._log: EventLog | None = None  # this and the next belong to the worker's thread
        self._forgotten: frozenset[str] = frozenset()

    def put(self, event: Event) -> None:
        if len(self._unstored) < MOST_UNSTORED_EVENTS:
            self._unstored.append(event)
        else:
            self._lost += 1
            self._announce(event)
        self._arrived.set()

    def check_log(self) -> None:
        """For a reader that has met damage, perhaps in a page that writing never visits."""
        self._check_wanted = True

    async def run(self, reporter: Reporter) -> None:
        """Returns after `close`, once all that can be stored is stored."""
        while True:
            closing = self._closing
            stored = await self._store_batch(reporter)
            if stored and self._unstored:
                continue
            if closing:
                break
            await woken(self._arrived, CHECK_SECONDS)
        await self._worker.run(self._close_log)

    def close(self) -> None:
        self._closing = True
        self._arrived.set()

    async def _store_batch(self, reporter: Reporter) -> bool:
        self._erased |= self._bundle.roster.rules.erased
        batch = list(islice(self._unstored, BATCH_EVENTS))
        writing = self._worker.run(self._write, batch, self._erased)
        while not (await asyncio.wait([writing], timeout=STALL_SECONDS))[0]:
            self._fail(reporter, "the disk does not answer; check the SD card")
        try:
            stored, self.log_id, self.last_id = writing.result()
        except LOG_ERRORS as error:
            self._fail(reporter, f"cannot store events: {error}; check the disk's room and health")
            return False
        for event in stored:
            self._unstored.popleft()
            self._announce(event)
        self._announced = max(0, self._announced - len(stored))
        reporter.set_fault("log", None)
        if self._lost and not self._unstored:
            reporter.set_fault("log", f"{self._lost} events found no room to wait")
            self._lost = 0
        return True

    def _fail(self, reporter: Reporter, cause: str) -> None:
        reporter.set_fault("log", cause)
        for event in list(islice(self._unstored, self._announced, None)):
            self._announce(event)
            self._announced += 1

    def _announce(self, event: Event) -> None:
        named = replace(event, person=self._bundle.roster.rules.name_of(event.person_id))
        for listener in self._listeners:
            listener(named)

    def _write(self, events: list[Event], erased: frozenset[str]) -> tuple[list[Event], str, int]:
        try:
            log = self._sound_log()
            if erased != self._forgotten:
                log.forget(erased)
                self._forgotten = erased
            events = [replace(e, person_id=None) if e.person_id in erased else e for e in events]
            return log.append(events) if events else [], log.id, log.last_id
        except LOG_ERRORS as error:
            self._close_log()
            if is_damage(error):
                kept = set_aside(self._config.state_dir)
                raise KioskError(f"the log was corrupt, and is set aside as {kept}") from error
            raise

    def _sound_log(self) -> EventLog:
        state_dir = self._config.state_dir
        if self._log is None:
            self._log = EventLog(state_dir, self._config.door.most_events)
        # Read afresh: the writer's cache would hide a file that is deleted or overwritten.
        elif read_log_id(state_dir) != self._log.id:
            raise KioskError("the log was deleted or replaced")
        if self._check_wanted:
            self._check_wanted = False
            self._log.check()
        return self._log

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            log.close()
