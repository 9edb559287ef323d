"""What the person at the door is told of a refusal, on the screen and by the lights and buzzer."""

from typing import get_args

from kiosk.access import policy
from kiosk.attempt import reasons

# A bystander is not told why someone is barred, nor a forger which check a copy failed.
REFUSALS = {
    **dict.fromkeys(get_args(policy.Reason), "no_entry"),
    **dict.fromkeys(("blocked", "no_card", "panel_refused"), "no_entry"),
    **dict.fromkeys(
        ("unknown_card", "unreadable_card", "wrong_pin", "pin_too_short"), "wrong_card_or_pin"
    ),
    **dict.fromkeys(
        ("too_many_refusals", "too_many_cards", "too_many_pins", "too_many_codes"), "too_many_tries"
    ),
    **dict.fromkeys(("panel_silent", reasons.NO_BUNDLE), "out_of_order"),
    **dict.fromkeys(("no_consent", "store_full", "too_many_tries"), "cannot_enrol"),
    "unknown_code": "wrong_code",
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
NOT_ALLOWED = ("no_entry", "wrong_time", "lockdown", "cannot_enrol")  # trying again will not help


def told_of(reason: str) -> str:
    """The key of the screen's words for a refusal."""
    return REFUSALS.get(reason, "not_seen")
