"""Questions about the log that take more than one query."""

import time
from collections.abc import Callable, Iterator
from copy import replace

from kiosk.config import Config
from kiosk.control import Logged, Status
from kiosk.control.event_reader import daemon_status, events_given, log_id, read_events
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.diagnostics.events.summary import ATTEMPTS, CHANGES, Summary, summarise
from kiosk.diagnostics.events.text import event_line
from kiosk.errors import KioskError
from kiosk.events.record import Event, EventQuery

SUMMARY_ATTEMPTS = 5000
SUMMARY_CHANGES = 2000
RETRY_SECONDS = 1.0


def read_summary(config: Config, query: EventQuery) -> Summary:
    """The query narrows the attempts. What changed may lie before it, and concern anyone."""
    status = daemon_status(config)
    attempts = replace(query, kinds=ATTEMPTS, latest=query.latest or SUMMARY_ATTEMPTS)
    changes = EventQuery(kinds=CHANGES, until=query.until, latest=SUMMARY_CHANGES)
    events = [*events_given(status, config, attempts), *events_given(status, config, changes)]
    return summarise(events, status.faults if status and not query.until else ())


def follow_events(
    config: Config, query: EventQuery, notify: Callable[[str], None]
) -> Iterator[Event]:
    """Each match once and in order, for ever, across restarts of the daemon.

    The daemon's updates only say when to read the log again, so none can be missed or repeated.
    """
    log = log_id(config)
    for current_log in _news(config, log, notify):
        if current_log and current_log != log:
            log, query = current_log, replace(query, after_id=0)
        try:
            for event in read_events(config, query):
                query = replace(query, after_id=event.id or 0)
                yield event
            query = replace(query, latest=None)
        except KioskError as error:  # the door stopped, or its log was replaced, in mid-read
            notify(f"waiting: {error}")


def _news(config: Config, log: str | None, notify: Callable[[str], None]) -> Iterator[str | None]:
    """The log's id, whenever the log may have grown."""
    reported = False
    while True:
        try:
            for count, update in enumerate(DoorClient(config).follow()):
                if isinstance(update, Status) and (count == 0 or update.log_id != log):
                    log, reported = update.log_id, False
                    yield log
                elif isinstance(update, Logged) and update.event.id:
                    yield log
                elif isinstance(update, Logged):
                    notify(f"not stored yet: {event_line(update.event)}")
        except DoorUnreachable as error:
            if not reported:
                yield log
                notify(f"waiting: {error}")
            reported = True
            time.sleep(RETRY_SECONDS)
