"""PINs are kept only as hashes, under one salt a site, so that a PIN alone finds its holder."""

import hashlib
import hmac

from kiosk.access.rules import Rules

MIN_DIGITS = 6
MAX_DIGITS = 12

# The most that one guess may risk. A day's guesses add up to less than twice this.
MOST_ODDS_OF_A_GUESS = 1 / 2000


def odds_of_a_guess(digits: int, pins: int) -> float:
    """The most that a guess of this length can hope for, if any of so many PINs would do."""
    return pins / 10.0**digits


def fewest_digits(pins: int) -> int:
    """How long a PIN must be to open a door by itself, on a site with so many PINs."""
    lengths = range(MIN_DIGITS, MAX_DIGITS)
    safe = (each for each in lengths if odds_of_a_guess(each, pins) <= MOST_ODDS_OF_A_GUESS)
    return next(safe, MAX_DIGITS)


def hash_pin(pin: str, salt: bytes) -> bytes:
    # 4 MB: as costly as a door's loop and an import of thousands of PINs can bear.
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**12, r=8, p=1, dklen=16)


def pin_holder(rules: Rules, pin: str) -> str | None:
    """The id of the person with this PIN. The caller limits the rate of guesses."""
    typed = hash_pin(pin, rules.pin_salt)
    for person_id, person in rules.people.items():
        if person.pin_hash and hmac.compare_digest(person.pin_hash, typed):
            return person_id
    return None
