"""What the page shows for each thing that the door signals. Pure."""

from typing import Literal, get_args

import msgspec

from kiosk.access import policy
from kiosk.attempt import reasons
from kiosk.control import Display, Signal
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
}
# A bystander is not told why someone is barred, nor a forger which check a copy failed.
REFUSALS = {
    **dict.fromkeys(get_args(policy.Reason), "no_entry"),
    **dict.fromkeys(("blocked", "no_card", "panel_refused"), "no_entry"),
    **dict.fromkeys(
        ("unknown_card", "unreadable_card", "wrong_pin", "pin_too_short"), "wrong_card_or_pin"
    ),
    **dict.fromkeys(("too_many_refusals", "too_many_cards", "too_many_pins"), "too_many_tries"),
    **dict.fromkeys(("panel_silent", reasons.NO_BUNDLE), "out_of_order"),
    "stale_input": "wrong_card_or_pin",
    "second_factor_needed": "both_needed",
    "lockdown": "lockdown",
    "holiday": "wrong_time",
    "outside_schedule": "wrong_time",
    "not recognised": "not_recognised",  # importing the matcher for this would load its models
    reasons.HAND_CHANGED: "not_recognised",
    reasons.NO_REFLECTION: "not_recognised",
    reasons.NO_GESTURE: "gesture_missed",
}


class View(msgspec.Struct, frozen=True):
    mood: Mood
    sign: Sign
    say: str  # the key of the words
    headline: str
    note: str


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
    return View(mood, "clock" if say == "checking" else sign, say, headline, note)


def _what_to_say(display: Display) -> str:
    if display.signal == "refused":
        return REFUSALS.get(display.reason, "not_seen")
    if display.signal in ("ready", "working", "need_hand") and display.hint != "show_hand":
        return display.hint
    return {"ready": "show_hand", "working": "checking"}.get(display.signal, display.signal)
