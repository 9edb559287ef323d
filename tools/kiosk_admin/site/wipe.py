"""Wipe all traces of deleted data from a site: `python wipe.py STORE CACHE_FOLDER WAIT_SECONDS`.

`secure_delete` zeroes a row where it lies, but misses three kinds of copy:

- those left in a page's unused space when the row was moved to another page;
- those in free pages, which a transaction wrote before it was rolled back;
- an integer key that still divides two pages. Only a card's number is personal among those.

VACUUM removes them by rewriting every picture. This reads only the pages that can hold them, as
https://sqlite.org/fileformat2.html lays them out, and writes only zeros over bytes that SQLite does
not use. So a kill at any moment does no harm, and the wipe stays owed until it has ended.

It is a program of its own, because a process that closes any descriptor of a file loses all its
locks on that file, including those of other threads' connections.
"""

import os
import shutil
import sqlite3
import struct
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

FILE_HEADER = struct.Struct(">16xHB13xI64x")  # page size, journal kind, first list of free pages
PAGE_HEADER = struct.Struct(">BHHH")  # kind, first free block, cells, start of the cells
ROLLBACK_JOURNAL = 1
INTERIOR_KINDS, LEAF_KINDS = (2, 5), (10, 13)
LARGEST_PAGE = 1 << 16  # too large for its fields, which then hold 1 or 0

type Stretch = tuple[int, int]  # start and end


class Traces:
    """Finds the unused stretches of an SQLite file that are not all zeros."""

    def __init__(self, file: BinaryIO) -> None:
        file.seek(0)
        size, journal, self._first_free_list = FILE_HEADER.unpack(file.read(FILE_HEADER.size))
        _require(journal == ROLLBACK_JOURNAL, "it has a write-ahead log")
        self._file, self._page_size = file, LARGEST_PAGE if size == 1 else size
        self._zeros = memoryview(bytes(self._page_size))
        self._seen: set[int] = set()

    def in_trees(self, roots: Iterable[int]) -> Iterator[Stretch]:
        level = list(roots)
        while level:
            numbers, level = self._ask_for(level), []
            for number in numbers:
                page, top = self._read(number), FILE_HEADER.size if number == 1 else 0
                kind, block, count, first_cell = PAGE_HEADER.unpack_from(page, top)
                _require(kind in LEAF_KINDS or kind in INTERIOR_KINDS)
                pointers = top + (8 if kind in LEAF_KINDS else 12)
                gap = pointers + 2 * count, first_cell or LARGEST_PAGE
                dirty = self._dirty(page, [gap, *_free_blocks(page, block)] if block else [gap])
                if dirty or kind in INTERIOR_KINDS:
                    cells = sorted(struct.unpack_from(f">{count}H", page, pointers))
                    for start, end in dirty:  # no cell may begin in it
                        _require(bisect_left(cells, start) == bisect_left(cells, end))
                    yield from self._in_file(number, dirty)
                    if kind in INTERIOR_KINDS:
                        level += [int.from_bytes(page[at : at + 4]) for at in (*cells, top + 8)]

    def in_free_pages(self) -> Iterator[Stretch]:
        number = self._first_free_list
        while number:
            page = self._read(number)
            following, count = struct.unpack_from(">II", page)
            yield from self._in_file(number, self._dirty(page, [(8 + 4 * count, len(page))]))
            for free in self._ask_for(struct.unpack_from(f">{count}I", page, 8)):
                yield from self._in_file(free, self._dirty(self._read(free), [(0, len(page))]))
            number = following

    def _ask_for(self, numbers: Iterable[int]) -> list[int]:
        """Let the disk fetch these pages all at once, and return them in the file's order."""
        ordered, size = sorted(numbers), self._page_size
        if sys.platform == "linux":
            descriptor = self._file.fileno()
            for number in ordered:
                os.posix_fadvise(descriptor, (number - 1) * size, size, os.POSIX_FADV_WILLNEED)
        return ordered

    def _read(self, number: int) -> bytes:
        _require(number > 0 and number not in self._seen)
        self._seen.add(number)
        self._file.seek((number - 1) * self._page_size)
        page = self._file.read(self._page_size)
        _require(len(page) == self._page_size)
        return page

    def _dirty(self, page: bytes, stretches: list[Stretch]) -> list[Stretch]:
        dirty = []
        for start, end in stretches:
            _require(start <= end <= len(page))
            if not page.startswith(self._zeros[start:end], start):
                dirty.append((start, end))
        return dirty

    def _in_file(self, number: int, stretches: list[Stretch]) -> list[Stretch]:
        offset = (number - 1) * self._page_size
        return [(offset + start, offset + end) for start, end in stretches]


def _free_blocks(page: bytes, start: int) -> Iterator[Stretch]:
    """Another program may have deleted rows without `secure_delete`."""
    while start:
        following, size = struct.unpack_from(">HH", page, start)
        _require(following == 0 or following > start + size)
        yield start + 4, start + size
        start = following


def _require(holds: bool, fault: str = "it is damaged") -> None:
    if not holds:
        raise sqlite3.DatabaseError(fault)


def _delete_orphaned_projections(db: sqlite3.Connection) -> None:
    if db.execute("SELECT 1 FROM projections WHERE NOT EXISTS (SELECT 1 FROM scorer)").fetchone():
        db.execute("DELETE FROM projections")


def wipe(store: Path, cache_folder: Path, wait_seconds: float) -> None:
    connect = partial(sqlite3.connect, store, timeout=wait_seconds, isolation_level=None)
    with closing(connect()) as db:
        # Their many pages are zeroed below, where that needs no journal.
        db.executescript("PRAGMA secure_delete = OFF; BEGIN IMMEDIATE")
        _delete_orphaned_projections(db)
        db.execute("COMMIT")
    # The file is closed last, when no lock is left to lose.
    with store.open("r+b", buffering=0) as file, closing(connect()) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER, False)
        db.execute("BEGIN EXCLUSIVE")
        with suppress(FileNotFoundError):
            shutil.rmtree(cache_folder)
        roots = db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage").fetchall()
        traces = Traces(file)
        # All are found before any is wiped, so that a damaged file is left as it is.
        found = [*traces.in_trees([1, *(root for (root,) in roots)]), *traces.in_free_pages()]
        for start, end in found:
            file.seek(start)
            file.write(bytes(end - start))
        os.fsync(file.fileno())
        # Tables are read only now, or SQLite would write back pages that it had read unwiped.
        _delete_orphaned_projections(db)  # if another erasure has come meanwhile
        cards = db.execute("SELECT card, person_id FROM cards").fetchall()
        db.execute("DELETE FROM cards")
        db.executemany("INSERT INTO cards VALUES (?, ?)", cards)
        db.execute("UPDATE settings SET value = 0 WHERE name = 'scrubs_owed'")
        db.execute("COMMIT")  # which also makes every other connection drop its cached pages


if __name__ == "__main__":
    try:
        wipe(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
    except (sqlite3.Error, struct.error, OSError) as error:
        sys.exit(str(error))
