"""In a queue, one hand follows another so closely that the tracker takes both for one."""

from kiosk.attempt.attempt import PAUSES_BEFORE_BEND_SECONDS, Enrolled
from kiosk.attempt.sampler import FrameSampler
from kiosk.attempt.tracking import Sighting


class Handover:
    """After an admission, notices that the hand in view has become another enrolled person's.

    That only starts an attempt, which proves everything anew. Any other hand gets no verdict, since
    it may be the last person's, badly seen as it leaves.
    """

    def __init__(self, admitted_id: str) -> None:
        self._admitted_id = admitted_id
        self._sampler: FrameSampler | None = None  # while the hand may be another

    def has_happened(self, sighting: Sighting, enrolled: Enrolled) -> bool:
        if self._sampler is None and sighting.is_carried:
            return False
        sampler = self._sampler or FrameSampler(PAUSES_BEFORE_BEND_SECONDS, "remove_hand")
        self._sampler, reading = sampler, sampler.take(sighting)
        if not (reading and reading.template):
            return False
        person_id = enrolled.matcher.identify(reading.template).person_id
        if person_id == self._admitted_id:
            self._sampler = None
        return person_id not in (None, self._admitted_id)
