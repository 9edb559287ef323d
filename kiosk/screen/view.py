"""What the page shows for each thing that the door signals. Pure."""

from typing import Literal

import msgspec

from kiosk.control import Display, Signal
from kiosk.control.refusals import told_of
from kiosk.screen.wording import OFFLINE, Words

Mood = Literal["ready", "working", "granted", "refused", "paused"]
Sign = Literal["hand", "tick", "cross", "alert", "clock", "card"]

LOOKS: dict[Signal, tuple[Mood, Sign]] = {
    "ready": ("ready", "hand"),
    "working": ("working", "hand"),
    "granted": ("granted", "tick"),
    "refused": ("refused", "cross"),
    "unlocked": ("granted", "tick"),
    "need_hand": ("working", "hand"),
    "need_card_or_pin": ("paused", "card"),
    "wait": ("paused", "clock"),
    "lockdown": ("refused", "cross"),
    "out_of_order": ("paused", "alert"),
    "enrol_offer": ("ready", "hand"),
    "enrol_again": ("working", "hand"),
    "enrol_confirm": ("paused", "card"),
    "enrolled": ("ready", "tick"),
    "enrol_failed": ("refused", "cross"),
}


class View(msgspec.Struct, frozen=True):
    mood: Mood
    sign: Sign
    say: str  # the key of the words
    headline: str
    note: str
    consent: str = ""  # the site's text, while someone is asked to agree to it


def notice(headline: str, note: str) -> View:
    """A message for whoever set up the display."""
    return View("paused", "alert", "notice", headline, note)


def view_of(display: Display | None, words: Words) -> View:
    """`display` is None while the door cannot be reached."""
    if display is None and OFFLINE in words:
        return View("ready", "clock", OFFLINE, *words[OFFLINE])
    display = display or Display(signal="out_of_order")
    say = _what_to_say(display)
    mood, sign = LOOKS[display.signal]
    headline, note = (
        line.replace("{seconds}", str(display.wait_seconds)).replace("{name}", display.person or "")
        for line in words[say]
    )
    return View(
        mood, "clock" if say == "checking" else sign, say, headline, note, display.consent_text
    )


def _what_to_say(display: Display) -> str:
    if display.signal == "refused":
        return told_of(display.reason)
    if display.signal in ("ready", "working", "need_hand") and display.hint != "show_hand":
        return display.hint
    if display.signal == "enrol_offer" and display.hint == "remove_hand":
        return "enrol_lower_hand"
    if display.signal == "enrol_confirm" and display.by_code:
        return "enrol_confirm_code"
    return {"ready": "show_hand", "working": "checking"}.get(display.signal, display.signal)
