"""Small JSON files that carry a version and a checksum, so that damage is never read as data."""

import zlib
from pathlib import Path

import msgspec

from kiosk.errors import KioskError
from kiosk.files import write_private

RECORD_FORMAT = 1


class DamagedState(KioskError):
    """A stored file cannot be used. A door that meets this admits nobody."""


class NewerFormat(DamagedState):
    def __init__(self, what: object, found: int, known: int) -> None:
        super().__init__(
            f"{what} has format {found}, and this release reads format {known}: upgrade hand-kiosk"
        )


class Versioned(msgspec.Struct):
    format: int


class Envelope(Versioned):
    crc32: int
    content: msgspec.Raw


def encode_record(record: msgspec.Struct) -> bytes:
    content = msgspec.json.encode(record)
    envelope = Envelope(RECORD_FORMAT, zlib.crc32(content), msgspec.Raw(content))
    return msgspec.json.encode(envelope) + b"\n"


def decode_record[Record: msgspec.Struct](
    stored: bytes, kind: type[Record], what: object
) -> Record:
    try:
        text = stored.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=Versioned).format
        if version > RECORD_FORMAT:
            raise NewerFormat(what, version, RECORD_FORMAT)
        envelope = msgspec.json.decode(text, type=Envelope)
        content = msgspec.json.format(bytes(envelope.content), indent=-1)
        if zlib.crc32(content) != envelope.crc32:
            raise DamagedState(f"{what} is damaged: its checksum is wrong")
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DamagedState(f"{what} is damaged, or is another kind of file") from error


def write_record(path: Path, record: msgspec.Struct) -> None:
    write_private(path, encode_record(record))


def read_record[Record: msgspec.Struct](path: Path, kind: type[Record]) -> Record | None:
    """Return None if there is no such file."""
    try:
        return decode_record(path.read_bytes(), kind, path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DamagedState(f"cannot read {path}: {error.strerror}") from error
