"""Write a large file, such as a bundle or a backup, so that a kill leaves no hidden copy."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from kiosk.files import sync_folder

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


@contextmanager
def writing_whole(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the place of `path` once it is whole.

    Until then it has no name. Where the file system cannot do that, it is `PATH.partial`.
    """
    partial = path.with_name(f"{path.name}.partial")
    partial.unlink(missing_ok=True)
    unnamed = _open_unnamed(path.parent)
    descriptor = unnamed or os.open(partial, _NEW_FILE, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
            if unnamed:
                # Naming a folder descriptor makes Python call linkat, which can follow the link.
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def _open_unnamed(folder: Path) -> int | None:
    if sys.platform == "linux":
        with suppress(OSError):  # such as on a stick's FAT
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None
