"""The door's events with their names, whether or not the daemon runs."""

import os
from collections.abc import Iterator

from kiosk.config import Config
from kiosk.control import Status
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.errors import KioskError
from kiosk.events.queries import read_log_id, read_pages
from kiosk.events.record import Event, EventQuery

PATIENCE_SECONDS = 2.0  # for a frozen daemon, before the file is read instead


def daemon_status(config: Config) -> Status | None:
    """None if the log's file must be read instead."""
    try:
        return DoorClient(config, PATIENCE_SECONDS).status()
    except DoorUnreachable:
        if os.path.lexists(config.state_dir) and not os.access(config.state_dir, os.X_OK):
            raise
        return None


def read_events(config: Config, query: EventQuery) -> Iterator[Event]:
    """The daemon is asked first: it has the names loaded, and serves the `look_group` too."""
    yield from events_given(daemon_status(config), config, query)


def events_given(status: Status | None, config: Config, query: EventQuery) -> Iterator[Event]:
    """For a caller that has the `daemon_status`, so that a frozen daemon is waited for once."""
    if status:
        yield from DoorClient(config).events(query)
        return
    for page in read_pages(config.state_dir, query, _installed_names(config)):
        yield from page


def log_id(config: Config) -> str | None:
    """Event ids count within one log. None while there is no log."""
    status = daemon_status(config)
    return status.log_id if status else read_log_id(config.state_dir)


def _installed_names(config: Config) -> dict[str, str]:
    from kiosk.bundle.installed import load_installed

    try:
        bundle = load_installed(config.state_dir)
    except KioskError:  # the log matters most when the bundle is damaged
        return {}
    return {key: person.name for key, person in bundle.rules.people.items()} if bundle else {}
