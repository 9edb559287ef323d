"""What a password must be, and its Argon2id hash."""

import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from kiosk.errors import KioskError
from kiosk.names import name_key

MIN_LENGTH = 12
MAX_LENGTH = 200
MIN_DIFFERENT_CHARACTERS = 5

_HASHER = PasswordHasher()
_HASHING = threading.Semaphore(2)  # each hash takes 64 MB
_RUNS = ("0123456789" * 3, "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")


def check_password(password: str, login_name: str) -> None:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise KioskError(f"a password has {MIN_LENGTH} to {MAX_LENGTH} characters")
    plain = name_key(password)
    rest = plain.replace(name_key(login_name), "").replace("password", "")
    if len(set(rest)) < MIN_DIFFERENT_CHARACTERS or any(plain in run for run in _RUNS):
        raise KioskError("that password is easy to guess", "try three or four unrelated words")


def hash_password(password: str) -> str:
    with _HASHING:
        return _HASHER.hash(_as_bytes(password))


def matches(password: str, stored: str | None) -> bool:
    """It takes as long with no hash, so that the time does not tell which logins exist."""
    against = stored or _decoy()
    with _HASHING:
        try:
            return _HASHER.verify(against, _as_bytes(password))
        except VerificationError:
            return False


@cache
def _decoy() -> str:
    return hash_password(secrets.token_hex())


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password).encode()
