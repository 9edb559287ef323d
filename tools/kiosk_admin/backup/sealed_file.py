"""A file of any size under a passphrase: scrypt for the key, then AES-GCM chunk by chunk."""

import secrets
import struct
import unicodedata
from collections.abc import Iterator
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from kiosk.bundle.chunks import CHUNK_BYTES, TAG_BYTES, decrypt_chunks, encrypt_chunks
from kiosk.errors import KioskError

MAGIC = b"hand-kiosk backup\n"
FORMAT = 1
MIN_PASSPHRASE_LENGTH = 12

_HEADER = struct.Struct(f">{len(MAGIC)}sH16s")  # magic, format, salt


def seal(source: IO[bytes], target: IO[bytes], passphrase: str) -> None:
    if len(passphrase.strip()) < MIN_PASSPHRASE_LENGTH:
        raise KioskError(f"a passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters")
    salt = secrets.token_bytes(16)
    header = _HEADER.pack(MAGIC, FORMAT, salt)
    cipher = _cipher(passphrase, salt)
    target.write(header)
    target.writelines(encrypt_chunks(cipher, _chunks(source, CHUNK_BYTES), header=header))


def unseal(source: IO[bytes], target: IO[bytes], passphrase: str) -> None:
    header = source.read(_HEADER.size)
    if not header.startswith(MAGIC) or len(header) < _HEADER.size:
        raise KioskError("that file is not a backup of a site")
    _, version, salt = _HEADER.unpack(header)
    if version != FORMAT:
        raise KioskError(
            f"the backup has format {version}, and this release reads {FORMAT}; upgrade hand-kiosk"
        )
    cipher = _cipher(passphrase, salt)
    chunks = _chunks(source, CHUNK_BYTES + TAG_BYTES)
    try:
        target.writelines(decrypt_chunks(cipher, chunks, header=header))
    except InvalidTag as error:
        cause = "" if target.tell() else "the passphrase is wrong, or "
        raise KioskError(f"{cause}the backup is cut off or altered") from error


def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    # Normalised, because systems type an accented letter in different ways. Stripped, because
    # nobody would later type the space that an editor left in a file.
    secret = unicodedata.normalize("NFKC", passphrase.strip()).encode()
    return AESGCM(Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(secret))


def _chunks(source: IO[bytes], size: int) -> Iterator[bytes]:
    """The last is always short, if need be empty, so that a cut between chunks shows."""
    while len(chunk := source.read(size)) == size:
        yield chunk
    yield chunk
