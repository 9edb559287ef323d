"""A person's cards, PIN, staff number and unlock time, as people type them."""

import re
import secrets

from kiosk.access.pins import MAX_DIGITS, MIN_DIGITS
from kiosk.access.rules import MAX_UNLOCK_SECONDS
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.names.named import clean_name

FIELD_VALUES = 2**16  # of a card's number, and of a Wiegand 34 card's facility code
GENERATED_PIN_DIGITS = 8
WIEGAND_26_FACILITIES = 2**8


def parse_card(text: str) -> int:
    """FACILITY:NUMBER, or the two as the one long number that is printed on many cards."""
    plain = name_key(text)
    if match := re.fullmatch(r"([0-9]{1,5}) ?[:/-] ?([0-9]{1,5})", plain):
        facility, number = map(int, match.groups())
    elif match := re.fullmatch(r"([0-9]{1,5}) ?,( ?)([0-9]{1,5})", plain):
        facility, number = int(match[1]), int(match[3])
        # Cards are printed as 081,40312. Anything looser may be two cards, or 786,532 one number.
        padded = len(match[1]) == 3 and plain.startswith("0")
        as_printed = len(match[3]) == 5 and not match[2] and facility < WIEGAND_26_FACILITIES
        if not (padded or as_printed):
            raise KioskError(
                f"{text!r} may be one card or two",
                f"write {facility}:{number} for a facility code and a number, "
                f"{facility}; {number} for two cards, or a long number with no comma",
            )
    elif match := re.fullmatch(r"([0-9]{1,10})(\.0)?", plain):
        facility, number = divmod(int(match[1]), FIELD_VALUES)
    else:
        raise KioskError(f"{text[:40]!r} is not a card; write FACILITY:NUMBER, or one long number")
    if max(facility, number) >= FIELD_VALUES or facility == number == 0:
        raise KioskError(f"{text!r} is not the number of a Wiegand 26 or 34 card")
    return facility * FIELD_VALUES + number


def split_cards(text: str) -> list[str]:
    """Split at `;`, and at a comma and a space unless "081, 40313" could be one card."""
    cards: list[str] = []
    for run in re.split(r"[;|\r\n]", text):
        parts = [part for part in re.split(r",\s", run) if part.strip()]
        halves = [part for part in parts if _could_be_half_a_card(part)]
        cards += [run.strip()] if len(halves) > 1 else parts
    return cards


def _could_be_half_a_card(text: str) -> bool:
    return bool(re.fullmatch(r"\s*\d{1,5}\s*", text)) and int(text) < FIELD_VALUES


def format_card(card: int) -> str:
    return "{}:{}".format(*divmod(card, FIELD_VALUES))


def parse_pin(text: str) -> str:
    """No message repeats the PIN."""
    pin = text.strip().removesuffix(".0")
    if not re.fullmatch(f"[0-9]{{{MIN_DIGITS},{MAX_DIGITS}}}", pin):
        raise KioskError(f"a PIN has {MIN_DIGITS} to {MAX_DIGITS} digits, since it opens a door")
    if _is_obvious(pin):
        raise KioskError("that PIN is among the first that a stranger would try; choose another")
    return pin


def generate_pin() -> str:
    lowest = 10 ** (GENERATED_PIN_DIGITS - 1)  # a spreadsheet would drop a leading zero
    while _is_obvious(pin := str(lowest + secrets.randbelow(9 * lowest))):
        pass
    return pin


def _is_obvious(pin: str) -> bool:
    run = "0123456789" * 3
    return pin in run or pin in run[::-1] or bool(re.fullmatch(r"(\d{1,3})\1+", pin))


def parse_staff_number(text: str) -> str:
    number = clean_name(text)
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", number, re.IGNORECASE):
        raise KioskError(f"a spreadsheet has rounded {number!r}; format that column as text")
    return number


def staff_key(number: str) -> str:
    """Equal for 00417, 417 and 417.0, which a spreadsheet turns into each other."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", name_key(number))


def parse_unlock_seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+([.,]\d\d?)?) ?(s|secs?|seconds?)?", name_key(text))
    seconds = float(match[1].replace(",", ".")) if match else 0
    if not 0 < seconds <= MAX_UNLOCK_SECONDS:
        raise KioskError(f"{text[:40]!r} is not an unlock time of up to {MAX_UNLOCK_SECONDS} s")
    return seconds
