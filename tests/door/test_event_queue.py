import asyncio
from datetime import UTC, datetime

import pytest

from kiosk.access.rules import Rules
from kiosk.config import load_config
from kiosk.door.active_bundle import ActiveBundle, Roster
from kiosk.door.event_queue import MOST_UNSTORED_EVENTS, EventQueue
from kiosk.door.reporter import Reporter
from kiosk.door.systemd import describe, journal_fields
from kiosk.events.log import log_path
from kiosk.events.queries import read_pages
from kiosk.events.record import Event, EventQuery
from tests.support.door import write_config


class Log:
    def __init__(self, folder, erased=()):
        self.config, self.heard = load_config(write_config(folder)), []
        self.config.state_dir.mkdir()
        bundle = ActiveBundle(self.config.state_dir)
        bundle.roster = Roster(rules=Rules(erased=frozenset(erased)))
        self.queue = EventQueue(self.config, bundle, [self.heard.append])
        self.reporter = Reporter(bundle, self.queue.put)

    def flush(self):
        """What the log holds after the queue has stored what it can."""
        self.queue.close()
        asyncio.run(self.queue.run(self.reporter))
        pages = read_pages(self.config.state_dir, EventQuery(), {})
        return [event for page in pages for event in page]


def test_a_long_outage_holds_a_bounded_backlog_and_logs_how_many_were_lost(tmp_path):
    log = Log(tmp_path)
    for number in range(MOST_UNSTORED_EVENTS + 7):
        log.reporter.record("denied", str(number))
    stored = log.flush()
    assert [event.reason for event in stored] == [*map(str, range(10_000)), "log", "log"]
    assert stored[-2].detail.startswith("7 events")
    assert [event.id for event in log.heard] == [None] * 7 + [event.id for event in stored]


def test_the_journal_gets_fields_and_one_line_but_no_name():
    event = Event(
        time=datetime.now(UTC), kind="action", person="Ada", person_id="a1", user="x\n\x1b[2J"
    )
    fields = journal_fields(event)
    assert (fields["KIOSK_KIND"], fields["KIOSK_PERSON_ID"]) == ("action", "a1")
    assert "Ada" not in f"{fields} {describe(event)}"
    assert describe(event).isprintable()


def test_an_event_that_waited_for_the_disk_through_an_erasure_is_stored_without_its_id(tmp_path):
    log = Log(tmp_path, erased={"ada"})
    log.reporter.record("granted", person_id="ada")
    log.reporter.record("granted", person_id="bob")
    stored = log.flush()
    assert [event.person_id for event in stored] == [None, "bob"]


@pytest.mark.parametrize("part", ["schema", "SQLite's version", "our version"])
def test_a_garbled_log_is_set_aside_and_no_event_is_lost(tmp_path, part):
    log = Log(tmp_path)
    log.flush()
    path = log_path(log.config.state_dir)
    content = bytearray(path.read_bytes())
    places = {"schema": content.index(b"TABLE"), "SQLite's version": 18, "our version": 63}
    content[places[part]] = 255
    path.write_bytes(content)
    log.reporter.record("unlocked")
    assert log.flush() == []
    kinds = [event.kind for event in log.flush()]
    assert kinds == ["unlocked", "fault", "recovered"]
