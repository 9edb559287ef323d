"""Describe a gallery by how it differs from one that was sent before.

Its files are tables with a row for each picture or hand. The site remembers which hands lay where
in the last few galleries, until its scorer changes. A door with any other gallery gets a whole one.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from kiosk.bundle.installed import checksum, read_chunks
from kiosk.bundle.patch import MAX_PATCH_BYTES, Copy, FilePatch, GalleryPatch
from kiosk.matching.gallery import CODES, SCORER
from kiosk.matching.rank import group_rows
from kiosk_admin.enrolment.projections import Layout
from kiosk_admin.site.store import Site

KEPT_GALLERIES = 8

type Keys = Sequence[Hashable]  # one for each row of a file; rows with one key have the same bytes


def is_known(site: Site, gallery_id: str) -> bool:
    return _recall(site, gallery_id) is not None


def remember_gallery(site: Site, gallery_id: str, layout: Layout) -> None:
    site.db.execute(
        "INSERT OR REPLACE INTO built_galleries VALUES (?, ?)",
        (gallery_id, msgspec.msgpack.encode(layout)),
    )
    site.db.execute(
        "DELETE FROM built_galleries WHERE rowid NOT IN "
        "(SELECT rowid FROM built_galleries ORDER BY rowid DESC LIMIT ?)",
        (KEPT_GALLERIES,),
    )


def make_patch(site: Site, base_id: str, layout: Layout, folder: Path) -> bytes | None:
    """None unless the base is remembered, and the patch is small enough for a door."""
    if (base := _recall(site, base_id)) is None:
        return None
    before, after = _keys_by_file(base), _keys_by_file(layout)
    files, room = {}, MAX_PATCH_BYTES
    for path in sorted(folder.iterdir()):
        pieces: list[Copy | bytes] = []
        for piece in _pieces(path, after[path.name], before[path.name]):
            pieces.append(piece)
            room -= len(piece) + 5 if isinstance(piece, bytes) else 19  # as MessagePack, at most
            if room < 0:
                return None
        files[path.name] = FilePatch(path.stat().st_size, checksum(read_chunks(path)), pieces)
    return msgspec.msgpack.encode(GalleryPatch(base_id, files))


def _recall(site: Site, gallery_id: str) -> Layout | None:
    stored = site.value("SELECT layout FROM built_galleries WHERE gallery_id = ?", gallery_id)
    return stored and msgspec.msgpack.decode(stored, type=Layout)


def _keys_by_file(layout: Layout) -> dict[str, Keys]:
    pictures = [(key, number) for key, count in layout for number in range(count)]
    members = group_rows(np.arange(len(layout)).repeat([count for _, count in layout]))
    return {
        **dict.fromkeys([CODES, "rows.npy", "people.npy", "hands.npy"], pictures),
        "summaries.npy": layout,
        "members.npy": [row.tobytes() for row in members],
        SCORER: [SCORER],
    }


def _pieces(path: Path, new: Keys, old: Keys) -> Iterator[Copy | bytes]:
    """NumPy pads a header, so it is as long in the old file as in the new."""
    size = path.stat().st_size
    header = size - np.load(path, mmap_mode="r").nbytes if path.suffix == ".npy" else 0
    row = (size - header) // max(len(new), 1)
    with path.open("rb") as file:
        yield file.read(header)
        # Along a run of rows that can be copied at once, the distance moved stays the same.
        for moved, run in itertools.groupby(enumerate(_moves(new, old)), lambda each: each[1]):
            numbers = [number for number, _ in run]
            if moved is None:
                file.seek(header + numbers[0] * row)
                yield from (file.read(row) for _ in numbers)
            else:
                yield Copy(header + (numbers[0] + moved) * row, len(numbers) * row)


def _moves(new: Keys, old: Keys) -> Iterator[int | None]:
    """For each row, how many rows further on the old file has it, if at all."""
    places = {key: place for place, key in enumerate(old)}
    return (places[key] - number if key in places else None for number, key in enumerate(new))
