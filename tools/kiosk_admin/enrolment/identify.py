"""The door's own verdict on a picture, liveness aside."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from kiosk.access.policy import decide
from kiosk.matching.template import read_hand
from kiosk.vision.finder import HandFinder
from kiosk_admin.enrolment.gallery import site_matcher
from kiosk_admin.enrolment.pictures import UnreadableFile, find_in_picture
from kiosk_admin.enrolment.shots import why_no_hand
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.store import Site


class Answer(msgspec.Struct, frozen=True):
    file: str
    person: str | None  # who would be let in
    score: float
    reason: str
    detail: str
    ms: float  # from opening the file to the verdict


class Identifier:
    def __init__(self, site: Site, door: str | None = None) -> None:
        """With no `door`, it answers as a door with no name does."""
        self._door = DOORS.spelling(site, door) if door is not None else None
        self._matcher = site_matcher(site)
        self._rules = site_rules(site)
        self._finder = HandFinder(glances_at_stills=True)

    def identify(self, path: Path) -> Answer:
        started = time.perf_counter()
        person, score, reason, detail = self._judge(path)
        ms = round(1000 * (time.perf_counter() - started), 2)
        file = os.fsencode(path).decode(errors="replace")  # JSON has no place for a stray byte
        return Answer(file, person, round(score, 3), reason, detail, ms)

    def _judge(self, path: Path) -> tuple[str | None, float, str, str]:
        try:
            frame, hand = find_in_picture(path, self._finder)
        except UnreadableFile as error:
            return None, 0.0, error.reason, ""
        reading = read_hand(frame, hand) if hand else None
        if reading is None or reading.template is None:
            problem = (reading and reading.problem) or why_no_hand(frame)
            return None, 0.0, problem.reason, problem.detail
        match = self._matcher.identify(reading.template)
        if match.person_id is None:
            return None, match.score, match.reason, ""
        decision = decide(self._rules, match.person_id, self._door, datetime.now(UTC))
        name = self._rules.name_of(match.person_id)
        if not decision.allowed:
            return None, match.score, decision.reason, f"{name}: {decision.detail}"
        return name, match.score, match.reason, ""
