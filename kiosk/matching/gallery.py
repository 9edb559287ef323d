"""The enrolled hands as a folder of plain files, which a door maps into memory."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kiosk.matching.codes import CODES_BYTES, Codes
from kiosk.matching.rank import FEATURE_LENGTH, REGIONS, Ranker, RankGallery, index_gallery
from kiosk.matching.template import Template

SCORER = "scorer.onnx"
CODES = "codes.bin"
BATCH_PICTURES = 512


@dataclass(frozen=True)
class Entry:
    """One enrolled picture."""

    person_id: str
    hand_id: int
    template: Template


class Index(NamedTuple):
    """A gallery's arrays. The ids are those of each picture's person and hand."""

    ranked: RankGallery
    person_ids: np.ndarray
    hand_ids: np.ndarray

    def save(self, folder: Path) -> None:
        arrays = {"people": self.person_ids, "hands": self.hand_ids, **self.ranked._asdict()}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)


def write_gallery(folder: Path, scorer: bytes, entries: Iterable[Entry]) -> None:
    """Write into an existing folder. `entries` is read a batch at a time, to keep memory small."""
    ranker = Ranker(scorer)
    rows = [ranker.project(np.empty((0, REGIONS, FEATURE_LENGTH)))]
    person_ids: list[bytes] = []
    hand_ids: list[int] = []
    remaining = iter(entries)
    with (folder / CODES).open("wb") as codes:
        while batch := list(islice(remaining, BATCH_PICTURES)):
            rows.append(ranker.project(np.stack([entry.template.features for entry in batch])))
            codes.writelines(entry.template.codes.tobytes() for entry in batch)
            person_ids += [entry.person_id.encode() for entry in batch]
            hand_ids += [entry.hand_id for entry in batch]
    ranked = index_gallery(np.concatenate(rows), hand_ids)
    Index(ranked, np.array(person_ids, np.bytes_), np.array(hand_ids, np.int64)).save(folder)
    (folder / SCORER).write_bytes(scorer)


def blank_people(folder: Path, person_ids: Iterable[str]) -> None:
    """Wipe people from a gallery that is not open. Blank codes are no evidence."""
    people = np.load(folder / "people.npy")
    theirs = np.isin(people, [person_id.encode() for person_id in person_ids])
    if theirs.any():
        codes = np.memmap(folder / CODES, np.uint8, "r+").reshape(len(people), -1)
        rows, members, summaries = (
            np.load(folder / f"{name}.npy", mmap_mode="r+") for name in RankGallery._fields
        )
        codes[theirs] = rows[theirs] = summaries[theirs[members[:, 0]]] = 0


class Gallery:
    """An open gallery. It stays whole when its folder is replaced."""

    def __init__(self, folder: Path) -> None:
        def mapped(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        self.ranker = Ranker((folder / SCORER).read_bytes())
        self.ranked = RankGallery(*map(mapped, RankGallery._fields))
        self.person_ids = mapped("people")
        self.hand_ids = mapped("hands")
        # Read, not mapped: mapped pages would count toward the door's memory as people come by.
        self._codes = (folder / CODES).open("rb", buffering=0)
        weakref.finalize(self, self._codes.close)

    def codes(self, row: int) -> Codes:
        self._codes.seek(row * CODES_BYTES)
        return np.frombuffer(self._codes.read(CODES_BYTES), np.uint8)
