"""Takes events from memory to the disk, however slow, full or damaged the disk is."""

import asyncio
from itertools import islice

from msgspec.structs import replace

from kiosk.config import Config
from kiosk.door.async_utils import Worker, woken
from kiosk.door.reporter import Reporter
from kiosk.errors import KioskError
from kiosk.events.log import LOG_ERRORS, EventLog, is_damage, set_aside
from kiosk.events.queries import read_log_id
from kiosk.events.record import Event

BATCH_EVENTS = 200
CHECK_SECONDS = 2.0
STALL_SECONDS = 10.0


class Recorder:
    def __init__(self, config: Config, reporter: Reporter) -> None:
        self.log_id: str | None = None
        self.last_id = 0
        self.erased: frozenset[str] = frozenset()
        self.damage_seen = False  # by a reader, in a page that writing never visits
        self._config = config
        self._reporter = reporter
        self._worker = Worker("log")
        self._announced = 0  # how many at the head of the queue were announced as not stored
        self._closing = False
        self._log: EventLog | None = None  # this and the next belong to the worker's thread
        self._forgotten: frozenset[str] = frozenset()

    async def run(self) -> None:
        """Returns after `close`, once all that can be stored is stored."""
        while True:
            closing = self._closing
            stored = await self._store_batch()
            if stored and self._reporter.unstored:
                continue
            if closing:
                break
            await woken(self._reporter.recorded, CHECK_SECONDS)
        await self._worker.run(self._close_log)

    def close(self) -> None:
        self._closing = True
        self._reporter.recorded.set()

    async def _store_batch(self) -> bool:
        reporter = self._reporter
        writing = self._worker.run(self._write, list(islice(reporter.unstored, BATCH_EVENTS)))
        while not (await asyncio.wait([writing], timeout=STALL_SECONDS))[0]:
            self._fail("the disk does not answer; check the SD card")
        try:
            stored, self.log_id, self.last_id = writing.result()
        except LOG_ERRORS as error:
            self._fail(f"cannot store events: {error}; check the disk's room and health")
            return False
        for event in stored:
            reporter.unstored.popleft()
            reporter.announce(event)
        self._announced = max(0, self._announced - len(stored))
        reporter.set_fault("log", None)
        if reporter.lost_events and not reporter.unstored:
            reporter.set_fault("log", f"{reporter.lost_events} events found no room to wait")
            reporter.lost_events = 0
        return True

    def _fail(self, cause: str) -> None:
        """The journal and the followers still hear of what cannot be stored."""
        self._reporter.set_fault("log", cause)
        for event in list(islice(self._reporter.unstored, self._announced, None)):
            self._reporter.announce(event)
            self._announced += 1

    def _write(self, events: list[Event]) -> tuple[list[Event], str, int]:
        try:
            log = self._sound_log()
            if (erased := self.erased) != self._forgotten:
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
        if self.damage_seen:
            self.damage_seen = False
            self._log.check()
        return self._log

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            log.close()
