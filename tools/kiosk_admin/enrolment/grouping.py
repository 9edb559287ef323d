"""Sort one person's shots into hands, and keep a few good, varied shots of each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from kiosk.matching.confirm import THRESHOLD, Probe
from kiosk.matching.template import Template
from kiosk_admin.enrolment.shots import Shot

PICTURES_PER_HAND = 5
MAX_COMPARED = 30
# Pictures given together are likely of one hand. An odd one that was left as a hand of its own
# would still be enrolled when the rest are refused as someone else's.
SAME_SITTING_SCORE = THRESHOLD - 1


@dataclass
class Group:
    """One side of one hand, as the matcher sees it."""

    hand_id: int | None = None  # if it is enrolled already
    enrolled: list[Template] = field(default_factory=list)
    shots: list[Shot] = field(default_factory=list)

    @property
    def label(self) -> str:
        return Counter(shot.label for shot in self.shots).most_common(1)[0][0]

    def holds(self, shot: Shot) -> bool:
        if shot.group and any(shot.group == member.group for member in self.shots):
            return True
        probe = Probe(shot.template)
        return any(
            probe.similarity(member.template.codes) >= SAME_SITTING_SCORE
            for member in reversed(self.shots)
        ) or any(probe.similarity(known.codes) >= THRESHOLD for known in self.enrolled)


def group_shots(
    shots: Iterable[Shot], enrolled: Mapping[int, list[Template]] | None = None
) -> list[Group]:
    """Return the groups that got shots, largest first. A shot joins every group that it matches."""
    groups = [Group(hand_id, templates) for hand_id, templates in (enrolled or {}).items()]
    for shot in {shot.crop.jpeg: shot for shot in shots}.values():
        matched = [group for group in groups if group.holds(shot)]
        if not matched:
            groups.append(Group(shots=[shot]))
            continue
        first, *others = matched
        first.shots.append(shot)
        for other in others:
            first.shots += other.shots
            other.shots = []
    return sorted((group for group in groups if group.shots), key=lambda group: -len(group.shots))


def best_shots(shots: list[Shot]) -> list[Shot]:
    """From the better shots, the few that between them match all of those best.

    They come out varied, and an odd one, such as with the thumb across the palm, is passed over.
    """
    if len(shots) <= PICTURES_PER_HAND:
        return shots
    count = np.clip(2 * len(shots) // 3, PICTURES_PER_HAND, MAX_COMPARED)
    better = sorted(shots, key=lambda shot: -shot.quality)[:count]
    probes = (Probe(shot.template) for shot in better)
    scores = np.array([[probe.similarity(s.template.codes) for s in better] for probe in probes])
    np.fill_diagonal(scores, 0)
    # A shot stands for itself as well as its nearest would, and a high score can gain little.
    np.fill_diagonal(scores, scores.max(axis=1))
    worth = np.log1p(scores.clip(min=0))
    chosen: list[int] = []
    while len(chosen) < PICTURES_PER_HAND:
        totals = np.maximum(worth, worth[:, chosen].max(axis=1, initial=0)[:, None]).sum(axis=0)
        totals[chosen] = -1
        chosen.append(int(totals.argmax()))
    return [better[index] for index in chosen]
