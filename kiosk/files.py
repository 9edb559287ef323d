"""Files that only their owner can read, and that a power cut leaves whole."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def _mode(path: Path) -> int:
    """0 for a missing path. `Path.exists()` says the same of one that may not be read."""
    try:
        return path.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return 0


def exists(path: Path) -> bool:
    return _mode(path) != 0


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a rename durable. Windows cannot open a folder, and does not need to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def change_empty_files(folder: Path, before: set[str], after: set[str]) -> None:
    """For state that is kept in names alone. New names are made before old ones are removed."""
    for name in after - before:
        (folder / name).touch(mode=0o600)
    for name in before - after:
        (folder / name).unlink()
    sync_folder(folder)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file that takes the place of `path` only once it is whole."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
        sync_folder(path.parent)
    finally:
        Path(name).unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
