"""Keep a session open with one door, and store what it reports."""

import time
from copy import replace

from kiosk.bundle.check_in import Concern, LiveReport
from kiosk.errors import KioskError
from kiosk_admin.doors.check_ins import last_event_id
from kiosk_admin.doors.health import Health
from kiosk_admin.doors.registry import Door
from kiosk_admin.operations.fleet.status import take_report
from kiosk_admin.site.store import Site
from kiosk_admin.sync.link import Link

LONGEST_RETRY_SECONDS = 20


class Watch:
    def __init__(self, door: Door, health: Health) -> None:
        self.door = door
        self.health = health
        self.asked = False  # the first try has ended, one way or the other
        self.report: LiveReport | None = None  # the latest, less its events; None while away
        self.believed = False  # the report is from this door, with the key that it should have
        self.heard_at: float | None = None  # of a report with no news, which is not yet stored
        # The door came back with a bundle that this site did not know it to have.
        self.has_strange_bundle = False
        self._link: Link | None = None
        self._retry_seconds = 1
        self._retry_at = 0.0

    def follow(self, door: Door) -> None:
        """Take up changes to the door's record. A new route or key needs a new session."""
        before, self.door = self.door, door
        if (before.address, before.command, before.key_id) != (
            door.address,
            door.command,
            door.key_id,
        ):
            self.hang_up()
            self.report, self.believed, self._retry_at = None, False, 0.0

    def listen(self, site: Site, now: float) -> None:
        try:
            if self._link:
                self._take_reports(site, self._link, now)
            elif now >= self._retry_at:
                self._link = Link(self.door, last_event_id(site, self.door))
        except KioskError as error:
            self.report, self.believed, self.asked = None, False, True
            self.health = self.health.after(str(error))
            self._try_later(now)

    def hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _take_reports(self, site: Site, link: Link, now: float) -> None:
        for report in link.take():
            if report == self.report and self.believed:
                self.heard_at = time.time()
                continue
            news = take_report(site, self.door, report)
            if self.report is None:
                self.has_strange_bundle = report.installed != self.door.bundle_number
            self.report, self.asked, self.heard_at = replace(report, events=[]), True, None
            self.believed, self.health = not isinstance(news, Concern), self.health.after(news)
            if not self.believed:  # its events were not stored, so it must send them again
                self._try_later(now)
                return
            self._retry_seconds = 1
        if link.ended:
            if link.failure:
                raise KioskError(link.failure)
            self._try_later(now)

    def _try_later(self, now: float) -> None:
        self.hang_up()
        self._retry_at = now + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)
