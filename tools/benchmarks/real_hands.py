"""Read sets of real hands, laid out as SET/PERSON/HAND-NN.jpg."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.spoils import Spoil
from kiosk.matching.template import Template, read_hand
from kiosk_admin.enrolment.pictures import find_in_picture
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.evaluation.datasets import Sample

REPEATED_SETS = ("palms-coep", "palms-11k", "backs-11k", "palms-phone")  # several pictures a hand
SETS = (*REPEATED_SETS, "palms-nigeria")
DEFAULT_FOLDER = Path(__file__).parents[3] / "shared" / "hands"

# The score is fitted to the first of these halves of each set's people, and checked on the second.
FITTED, UNSEEN = slice(0, None, 2), slice(1, None, 2)

type Shown = tuple[str, Template]  # a person, and a usable picture of them


def read_spoilt(path: Path, spoils: Sequence[Spoil | None]) -> list[Template | None]:
    """A picture's template after each spoil. The hand is found anew in each spoilt picture."""
    original, found = find_in_picture(path, shared_finder())
    templates = []
    for spoil in spoils:
        frame, hand = original, found
        if hand and spoil:
            frame = spoil(frame, hand)
            hand = shared_finder().find(frame)
        templates.append(read_hand(frame, hand).template if hand else None)
    return templates


def read_templates(
    samples: Iterable[Sample], spoil: Spoil | None = None
) -> list[tuple[str, Template | None]]:
    return [(sample.person, read_spoilt(sample.path, [spoil])[0]) for sample in samples]


def read_people(folder: Path, people: slice, spoils: Sequence[Spoil | None]) -> list[list[Shown]]:
    """For each spoil, the usable pictures of these people of a set."""
    shown: list[list[Shown]] = [[] for _ in spoils]
    for person in sorted(folder.iterdir())[people]:
        for path in sorted(person.glob("*.jpg")):
            for usable, template in zip(shown, read_spoilt(path, spoils), strict=True):
                usable += [(person.name, template)] if template else []
    return shown
