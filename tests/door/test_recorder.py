import asyncio
from datetime import UTC, datetime

import pytest

from kiosk.config import load_config
from kiosk.door.event_queue import Recorder
from kiosk.door.reporter import MOST_UNSTORED_EVENTS, Reporter
from kiosk.door.systemd import describe, journal_fields
from kiosk.events.log import log_path
from kiosk.events.queries import read_pages
from kiosk.events.record import Event, EventQuery
from tests.support.door import write_config


def record_all(config, reporter, erased=()):
    """What the log holds after a recorder has done what it can."""
    config.state_dir.mkdir(exist_ok=True)
    recorder = Recorder(config, reporter)
    recorder.erased = frozenset(erased)
    recorder.close()
    asyncio.run(recorder.run())
    return [event for page in read_pages(config.state_dir, EventQuery(), {}) for event in page]


def test_a_long_outage_holds_a_bounded_backlog_and_logs_how_many_were_lost(tmp_path):
    config, reporter, heard = load_config(write_config(tmp_path)), Reporter(), []
    reporter.listeners.append(heard.append)
    for number in range(MOST_UNSTORED_EVENTS + 7):
        reporter.record("denied", str(number))
    stored = record_all(config, reporter)
    assert [event.reason for event in stored] == [*map(str, range(10_000)), "log", "log"]
    assert stored[-2].detail.startswith("7 events")
    assert [event.id for event in heard] == [None] * 7 + [event.id for event in stored]


def test_the_journal_gets_fields_and_one_line_but_no_name():
    event = Event(
        time=datetime.now(UTC), kind="action", person="Ada", person_id="a1", user="x\n\x1b[2J"
    )
    fields = journal_fields(event)
    assert (fields["KIOSK_KIND"], fields["KIOSK_PERSON_ID"]) == ("action", "a1")
    assert "Ada" not in f"{fields} {describe(event)}"
    assert describe(event).isprintable()


def test_an_event_that_waited_for_the_disk_through_an_erasure_is_stored_without_its_id(tmp_path):
    config, reporter = load_config(write_config(tmp_path)), Reporter()
    reporter.record("granted", person_id="ada")
    reporter.record("granted", person_id="bob")
    stored = record_all(config, reporter, erased={"ada"})
    assert [event.person_id for event in stored] == [None, "bob"]


@pytest.mark.parametrize("part", ["schema", "SQLite's version", "our version"])
def test_a_garbled_log_is_set_aside_and_no_event_is_lost(tmp_path, part):
    config, reporter = load_config(write_config(tmp_path)), Reporter()
    record_all(config, reporter)
    log = log_path(config.state_dir)
    content = bytearray(log.read_bytes())
    places = {"schema": content.index(b"TABLE"), "SQLite's version": 18, "our version": 63}
    content[places[part]] = 255
    log.write_bytes(content)
    reporter.record("unlocked")
    assert record_all(config, reporter) == []
    kinds = [event.kind for event in record_all(config, reporter)]
    assert kinds == ["unlocked", "fault", "recovered"]
