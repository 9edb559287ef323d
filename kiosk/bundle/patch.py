"""A gallery given as changes to the one that a door holds, so that an enrolment sends little."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec

from kiosk.bundle.chunks import CHUNK_BYTES
from kiosk.bundle.format import BundleRefused
from kiosk.bundle.installed import checksum, read_chunks
from kiosk.files import replacing

MAX_PATCH_BYTES = 16 << 20  # a door holds it in memory

type Count = Annotated[int, msgspec.Meta(ge=0)]
type FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\Z")]


class Copy(msgspec.Struct, array_like=True):
    """Bytes of the old file of the same name."""

    start: Count
    length: Count


class FilePatch(msgspec.Struct, frozen=True):
    size: Count
    crc32: int
    pieces: list[Copy | bytes]


class GalleryPatch(msgspec.Struct, frozen=True):
    base_id: str
    files: dict[FileName, FilePatch]


def apply_patch(patch: GalleryPatch, old: Path, new: Path) -> dict[str, int]:
    """Write the gallery into the folder `new`, and return its checksums."""
    for name, file in patch.files.items():
        with replacing(new / name) as written:
            for piece in file.pieces:
                written.writelines(
                    [piece] if isinstance(piece, bytes) else _copied(old / name, piece)
                )
        if checksum(read_chunks(new / name)) != file.crc32:
            raise BundleRefused(f"its changes do not fit this door's {name}", "push again")
    return {name: file.crc32 for name, file in patch.files.items()}


def _copied(path: Path, copy: Copy) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(copy.start)
        for done in range(0, copy.length, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, copy.length - done))
