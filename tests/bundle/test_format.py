import io
import os
import random
import tracemalloc
from pathlib import Path

import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.access.rules import Rules
from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.chunks import CHUNK_BYTES, NONCE
from kiosk.bundle.format import MAGIC, Label, read_manifest, read_parts, write_bundle
from kiosk.bundle.incoming import StallGuard
from kiosk.bundle.installed import load_installed
from kiosk.bundle.ledger import Ledger
from kiosk.bundle.memory import Notice, subjects
from kiosk.bundle.pairing import Pairing, load_pairing, read_pairing
from kiosk.bundle.records import encode_record, read_record
from kiosk.bundle.state import recall
from kiosk.errors import KioskError

SIGNING_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PAIRING = Pairing(
    site_id="site",
    door_name=None,
    verify_key=SIGNING_KEY.public_key().public_bytes_raw(),
    key_id="key",
    key=bytes(range(32, 64)),
)
VERSION_1 = Path(__file__).parents[1] / "fixtures" / "bundle-1"


def sealed(folder, parts):
    sources = {name: folder / str(index) for index, name in enumerate(parts)}
    for name, path in sources.items():
        path.write_bytes(parts[name])
    file = io.BytesIO()
    label = Label(site_id="site", number=1, built_at=0, feature_version="1")
    write_bundle(file, label, sources, SIGNING_KEY, {"key": PAIRING.key})
    return file.getvalue()


def opened(bundle, pairing=PAIRING):
    file = io.BytesIO(bundle)
    parts = read_parts(file, read_manifest(file, pairing), pairing)
    return {name: b"".join(chunks) for name, chunks in parts}


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1])
def test_parts_of_any_size_come_back_whole(tmp_path, size):
    parts = {"gallery/a": random.Random(size).randbytes(size), "rules": b"after it"}
    assert opened(sealed(tmp_path, parts)) == parts


def test_a_change_to_any_byte_and_a_cut_at_any_byte_are_refused(tmp_path):
    bundle = sealed(tmp_path, {"rules": b"some rules", "gallery/a": b"some hands"})
    for position in range(len(bundle)):
        changed = bytearray(bundle)
        changed[position] ^= 1 << position % 8
        with pytest.raises(KioskError):
            opened(bytes(changed))
        with pytest.raises(KioskError, match="cut off"):
            opened(bundle[:position])


@settings(max_examples=200)
@given(st.sampled_from([b"", MAGIC, MAGIC + b"\0\1\0\0\0\2"]), st.binary(max_size=120))
def test_other_files_are_refused_in_words(start, rest):
    with pytest.raises(KioskError):
        opened(start + rest)
    with pytest.raises(KioskError):
        read_pairing(io.BytesIO(start + rest), "file")


def test_holding_a_door_key_is_not_enough_to_change_a_part(tmp_path):
    bundle = sealed(tmp_path, {"rules": b"Ada only"})
    manifest = read_manifest(io.BytesIO(bundle), PAIRING)
    cipher = ChaCha20Poly1305(aes_key_unwrap(PAIRING.key, manifest.keys["key"]))
    other = cipher.encrypt(NONCE.pack(0, 0), b"Eve, too", None)
    with pytest.raises(KioskError, match="not what the site signed"):
        opened(bundle[: -len(other)] + other)


@pytest.mark.parametrize("name", ["../pairing.json", "gallery/../x", "/etc/x", "gallery/.."])
def test_a_part_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(KioskError, match="cannot read its manifest"):
        opened(sealed(tmp_path, {name: b"x"}))


def test_reading_never_holds_a_whole_part(tmp_path):
    file = io.BytesIO(sealed(tmp_path, {"gallery/a": bytes(24 * CHUNK_BYTES)}))
    tracemalloc.start()
    parts = read_parts(file, read_manifest(file, PAIRING), PAIRING)
    total = sum(len(chunk) for _, chunks in parts for chunk in chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 24 * CHUNK_BYTES
    assert peak < 6 * CHUNK_BYTES


def test_newer_formats_ask_for_an_upgrade(tmp_path):
    bundle = sealed(tmp_path, {"rules": b""})
    with pytest.raises(KioskError, match=r"format 3.*upgrade"):
        opened(bundle.replace(MAGIC + b"\0\2", MAGIC + b"\0\3"))
    with pytest.raises(KioskError, match=r"format 2.*upgrade"):
        read_pairing(io.BytesIO(b'{"format": 2, "other": 1}'), "file")


def test_a_pairing_file_survives_an_editor():
    saved = b"\xef\xbb\xbf" + msgspec.json.format(encode_record(PAIRING)).replace(b"\n", b"\r\n")
    assert read_pairing(io.BytesIO(saved), "file") == PAIRING


def test_a_silent_pipe_is_given_up():
    reading, writing = os.pipe()
    os.write(writing, b"half")
    with io.FileIO(reading) as pipe, pytest.raises(KioskError, match="nothing arrived"):
        io.BufferedReader(StallGuard(pipe, stall_seconds=0.05)).read(100)
    os.close(writing)


def test_version_1_of_a_bundle_opens():
    parts = opened((VERSION_1 / "site.bundle").read_bytes(), load_pairing(VERSION_1 / "state"))
    assert msgspec.json.decode(parts["rules"], type=Rules).name_of("ada") == "Ada"
    assert subjects(msgspec.json.decode(parts["notices"], type=list[Notice]), "revoked") == {"ben"}
    assert parts["gallery/codes.bin"] == b"synthetic"
    assert msgspec.json.decode(parts["ledger"], type=Ledger) == recall(VERSION_1 / "state").ledger


def test_version_1_of_a_doors_state_and_check_in_open():
    bundle = load_installed(VERSION_1 / "state")
    assert (bundle.number, bundle.door_name, bundle.rules.revoked) == (7, "front", {"ben"})
    assert (bundle.checked_gallery("1") / "codes.bin").read_bytes() == b"synthetic"
    check_in = read_record(VERSION_1 / "front.check-in", CheckIn)
    assert (check_in.installed, check_in.memory) == (7, recall(VERSION_1 / "state"))
    assert [concern.cause for concern in check_in.concerns] == ["the case is open"]
