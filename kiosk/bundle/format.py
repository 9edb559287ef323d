"""The bundle file, written and read a megabyte at a time.

header | signature | manifest | each part, as encrypted chunks
"""

import copy
import hashlib
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Annotated

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap

from kiosk.bundle.chunks import CHUNK_BYTES, TAG_BYTES, decrypt_chunks, encrypt_chunks
from kiosk.bundle.installed import read_chunks
from kiosk.bundle.pairing import Pairing
from kiosk.bundle.records import NewerFormat
from kiosk.errors import KioskError

BUNDLE_FORMAT = 2
MAGIC = b"hand-kiosk bundle\n"
HEADER = struct.Struct(f">{len(MAGIC)}sHI")  # magic, format, the manifest's length
SIGNATURE_BYTES = 64
MAX_MANIFEST_BYTES = 1 << 20
DEFLATE_FROM_BYTES = 64 << 10  # a large site's rules and ledger go with every change

LEDGER_PART = "ledger"
NOTICES_PART = "notices"
PATCH_PART = "patch"  # in place of the gallery's parts
RULES_PART = "rules"
WITHDRAWALS_PART = "withdrawals"
FIRST_PARTS = (NOTICES_PART, WITHDRAWALS_PART)  # a file may hold these alone
PART_NAME = r"^(ledger|notices|patch|rules|withdrawals|gallery/\w[\w.-]*)$"


class BundleRefused(KioskError):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"bundle refused: {cause}", remedy)


class Part(msgspec.Struct, frozen=True):
    name: Annotated[str, msgspec.Meta(pattern=PART_NAME)]
    size: Annotated[int, msgspec.Meta(ge=0)]
    sha256: str = "0" * 64  # of the encrypted chunks: every door has the key, so tags do not do
    deflated: bool = False  # `size` is then that of the compressed part


class Label(msgspec.Struct, frozen=True, kw_only=True):
    site_id: str
    number: Annotated[int, msgspec.Meta(gt=0)]
    built_at: float
    feature_version: str
    gallery_id: str = ""  # with no gallery parts, it names the gallery that the door must have


class Manifest(Label, frozen=True, kw_only=True):
    keys: dict[str, bytes]  # the bundle's own key, wrapped under each pairing's key, by key id
    parts: list[Part]

    def has(self, part_name: str) -> bool:
        return any(part.name == part_name for part in self.parts)


def write_bundle(
    file: IO[bytes],
    label: Label,
    sources: Mapping[str, Path | bytes],
    signing_key: Ed25519PrivateKey,
    door_keys: Mapping[str, bytes],
) -> None:
    key = ChaCha20Poly1305.generate_key()
    cipher = ChaCha20Poly1305(key)
    wrapped = {key_id: aes_key_wrap(door_key, key) for key_id, door_key in door_keys.items()}
    deflated = {
        name: zlib.compress(source, 3)
        for name, source in sources.items()
        if isinstance(source, bytes) and len(source) >= DEFLATE_FROM_BYTES
    }
    sources = {**sources, **deflated}
    parts = [Part(name, _size(each), deflated=name in deflated) for name, each in sources.items()]

    def write_manifest() -> None:
        manifest = Manifest(**msgspec.structs.asdict(label), keys=wrapped, parts=parts)
        encoded = msgspec.json.encode(manifest)
        header = HEADER.pack(MAGIC, BUNDLE_FORMAT, len(encoded))
        file.seek(0)
        file.write(header + signing_key.sign(header + encoded) + encoded)

    write_manifest()  # keeps the room: only the hashes will change, and not their length
    for index, part in enumerate(parts):
        digest = hashlib.sha256()
        for sealed in encrypt_chunks(cipher, _chunks(sources[part.name]), index):
            digest.update(sealed)
            file.write(sealed)
        parts[index] = copy.replace(part, sha256=digest.hexdigest())
    write_manifest()


def _size(source: Path | bytes) -> int:
    return len(source) if isinstance(source, bytes) else source.stat().st_size


def _chunks(source: Path | bytes) -> Iterator[bytes]:
    if isinstance(source, Path):
        return read_chunks(source)
    return (source[start : start + CHUNK_BYTES] for start in range(0, len(source), CHUNK_BYTES))


def read_exactly(file: IO[bytes], count: int) -> bytes:
    content = file.read(count)
    if len(content) < count:
        raise BundleRefused("it is cut off; copy it again")
    return content


def altered(where: str) -> BundleRefused:
    return BundleRefused(f"it was altered or damaged ({where}); copy it again")


def read_manifest(file: IO[bytes], pairing: Pairing) -> Manifest:
    """Return the manifest, if the paired site signed it."""
    magic = file.read(len(MAGIC))
    if not MAGIC.startswith(magic):
        raise BundleRefused("this is not a bundle, or its start was altered")
    header = magic + read_exactly(file, HEADER.size - len(magic))
    _, version, length = HEADER.unpack(header)
    if version > BUNDLE_FORMAT:
        raise NewerFormat("the bundle", version, BUNDLE_FORMAT)
    if length > MAX_MANIFEST_BYTES:
        raise altered("its header is wrong")
    signature = read_exactly(file, SIGNATURE_BYTES)
    encoded = read_exactly(file, length)
    try:
        Ed25519PublicKey.from_public_bytes(pairing.verify_key).verify(signature, header + encoded)
        return msgspec.json.decode(encoded, type=Manifest)
    except InvalidSignature:
        # Unsigned bytes choose the wording, and nothing else.
        claimed = re.match(rb'\{"site_id":"([\w-]+)"', encoded)
        if claimed and claimed[1].decode() != pairing.site_id:
            raise BundleRefused("it comes from another site than this door's") from None
        raise altered("its signature is wrong") from None
    except msgspec.DecodeError as error:
        raise BundleRefused(f"this release cannot read its manifest: {error}") from error


def read_parts(
    file: IO[bytes], manifest: Manifest, pairing: Pairing
) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Yield each part's name and chunks. Trust no chunk until its part has been read to the end."""
    if pairing.key_id not in manifest.keys:
        raise BundleRefused(
            "it is not encrypted for this door's key; after a rekey, pair the door again"
        )
    cipher = ChaCha20Poly1305(aes_key_unwrap(pairing.key, manifest.keys[pairing.key_id]))

    def sealed_chunks(part: Part) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for start in range(0, part.size, CHUNK_BYTES):
            sealed = read_exactly(file, min(CHUNK_BYTES, part.size - start) + TAG_BYTES)
            digest.update(sealed)
            yield sealed
        if digest.hexdigest() != part.sha256:
            raise altered(f"{part.name} is not what the site signed")

    def chunks(index: int, part: Part) -> Iterator[bytes]:
        try:
            yield from decrypt_chunks(cipher, sealed_chunks(part), index)
        except InvalidTag:
            raise altered(f"{part.name} does not decrypt") from None

    for index, part in enumerate(manifest.parts):
        stored = chunks(index, part)
        # Joined first, so that only what the site has signed is ever inflated.
        yield part.name, [zlib.decompress(b"".join(stored))] if part.deflated else stored
    if file.read(1):
        raise altered("bytes follow its end")
