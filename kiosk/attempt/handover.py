"""In a queue, one hand follows another so closely that the tracker takes both for one."""

from kiosk.attempt.attempt import MAX_IDENTIFIED_FRAMES
from kiosk.attempt.pose import is_open
from kiosk.attempt.tracking import Sighting
from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import Template, read_hand


class Handover:
    """After a verdict, notices that the hand in view is someone else's.

    That only starts an attempt, which proves everything anew.
    """

    def __init__(self, judged: Template | None, person_id: str | None) -> None:
        self._judged, self._person_id = judged, person_id
        self._may_have_changed = self._was_away = False
        # Each search is a chance for a stranger, so the hand of one who was refused gets none.
        self._searches_left = MAX_IDENTIFIED_FRAMES if person_id else 0

    def has_happened(self, sighting: Sighting | None, matcher: Matcher) -> bool:
        self._was_away |= sighting is None or sighting.link != "unbroken"
        self._may_have_changed |= bool(self._searches_left and sighting and not sighting.is_carried)
        if not (self._was_away or self._may_have_changed):
            return False
        if not (sighting and sighting.is_steady and is_open(sighting.hand)):
            return False
        if (shown := read_hand(sighting.frame.image, sighting.hand).template) is None:
            return False
        is_same = self._judged is not None and similarity(shown, self._judged) >= THRESHOLD
        named = matcher.identify(shown).person_id if self._searches_left and not is_same else None
        self._may_have_changed = False
        if is_same or (named and named == self._person_id):
            self._was_away = False
            return False
        self._searches_left = max(self._searches_left - 1, 0)
        # An unknown hand that never left may be the last person's, turned or badly seen.
        return self._was_away or named is not None
