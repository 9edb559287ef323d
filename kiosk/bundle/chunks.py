"""Encryption of a stream in numbered chunks, for bundles and backups.

The nonce is the chunk's position, so each file needs a key of its own.
"""

import struct
from collections.abc import Iterable, Iterator

from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

CHUNK_BYTES = 1 << 20
TAG_BYTES = 16
NONCE = struct.Struct(">IQ")  # the stream's index in its file, and the chunk's in its stream

type Cipher = AESGCM | ChaCha20Poly1305


def encrypt_chunks(
    cipher: Cipher, chunks: Iterable[bytes], stream: int = 0, header: bytes | None = None
) -> Iterator[bytes]:
    for position, chunk in enumerate(chunks):
        yield cipher.encrypt(NONCE.pack(stream, position), chunk, header)


def decrypt_chunks(
    cipher: Cipher, chunks: Iterable[bytes], stream: int = 0, header: bytes | None = None
) -> Iterator[bytes]:
    """Raises `InvalidTag` at a chunk that was altered or moved."""
    for position, chunk in enumerate(chunks):
        yield cipher.decrypt(NONCE.pack(stream, position), chunk, header)
