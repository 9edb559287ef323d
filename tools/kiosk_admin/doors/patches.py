"""Describe a gallery by how it differs from one that was sent before.

Its files are tables with a row for each picture or hand. The site's cache keeps a digest of every
row of the last few galleries. Without one, as after an erasure, a door gets the whole gallery.
"""

import hashlib
import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from kiosk.bundle.installed import checksum, read_chunks
from kiosk.bundle.patch import MAX_PATCH_BYTES, Copy, FilePatch, GalleryPatch
from kiosk.files import exists, make_private_folder, write_private
from kiosk.matching.gallery import CODES
from kiosk_admin.site.store import Site

FOLDER = "sent-1"  # the number is the version of the files in it
KEPT_GALLERIES = 8
DIGEST_BYTES = 12


class Rows(msgspec.Struct, frozen=True):
    """A file as a header and rows of one length."""

    header_bytes: int
    row_bytes: int
    digests: list[bytes]


type Index = dict[str, Rows]  # by the file's name


def is_known(site: Site, gallery_id: str) -> bool:
    return gallery_id.isalnum() and len(gallery_id) <= 64 and exists(_path(site, gallery_id))


def remember_gallery(site: Site, gallery_id: str, folder: Path) -> None:
    """Call it while the store is locked, so that an erasure finds what it writes."""
    path = _path(site, gallery_id)
    make_private_folder(path.parent)
    if _recall(site, gallery_id) is None:
        pictures = len(np.load(folder / "hands.npy"))
        index = {file.name: _rows_of(file, pictures) for file in folder.iterdir()}
        write_private(path, msgspec.msgpack.encode(index))
    path.touch()
    by_age = sorted(path.parent.iterdir(), key=lambda each: each.stat().st_mtime_ns)
    for old in by_age[:-KEPT_GALLERIES]:
        old.unlink()


def make_patch(site: Site, base_id: str, gallery_id: str, folder: Path) -> bytes | None:
    """None unless both galleries are remembered, and the patch is small enough for a door."""
    before, after = _recall(site, base_id), _recall(site, gallery_id)
    if before is None or after is None:
        return None
    files, room = {}, MAX_PATCH_BYTES
    for name, rows in after.items():
        pieces: list[Copy | bytes] = []
        for piece in _pieces(folder / name, rows, before.get(name, Rows(0, 0, []))):
            pieces.append(piece)
            room -= len(piece) + 5 if isinstance(piece, bytes) else 19  # as MessagePack, at most
            if room < 0:
                return None
        path = folder / name
        files[name] = FilePatch(path.stat().st_size, checksum(read_chunks(path)), pieces)
    return msgspec.msgpack.encode(GalleryPatch(base_id, files))


def _path(site: Site, gallery_id: str) -> Path:
    return site.cache_folder / FOLDER / gallery_id


def _recall(site: Site, gallery_id: str) -> Index | None:
    with suppress(msgspec.DecodeError):
        if is_known(site, gallery_id):
            return msgspec.msgpack.decode(_path(site, gallery_id).read_bytes(), type=Index)
    return None


def _rows_of(path: Path, pictures: int) -> Rows:
    size = path.stat().st_size
    header, count = 0, pictures if path.name == CODES else 1
    if path.suffix == ".npy":
        table = np.load(path, mmap_mode="r")
        header, count = size - table.nbytes, len(table)
    length = (size - header) // max(count, 1)
    with path.open("rb") as file:
        file.seek(header)
        rows = iter(lambda: file.read(length), b"")
        return Rows(header, length, [hashlib.sha256(row).digest()[:DIGEST_BYTES] for row in rows])


def _pieces(path: Path, new: Rows, old: Rows) -> Iterator[Copy | bytes]:
    with path.open("rb") as file:
        yield file.read(new.header_bytes)
        # Along a run of rows that can be copied at once, the distance moved stays the same.
        for moved, run in itertools.groupby(enumerate(_moves(new, old)), lambda each: each[1]):
            numbers = [number for number, _ in run]
            if moved is None:
                file.seek(new.header_bytes + numbers[0] * new.row_bytes)
                yield from (file.read(new.row_bytes) for _ in numbers)
            else:
                start = old.header_bytes + (numbers[0] + moved) * old.row_bytes
                yield Copy(start, len(numbers) * old.row_bytes)


def _moves(new: Rows, old: Rows) -> Iterator[int | None]:
    """For each row, how many rows further on the old file has it, if at all."""
    first_at = {digest: place for place, digest in reversed(list(enumerate(old.digests)))}
    moved = 0
    for number, digest in enumerate(new.digests):
        if digest not in first_at:
            yield None
            continue
        if old.digests[number + moved : number + moved + 1] != [digest]:
            moved = first_at[digest] - number
        yield moved
