"""Why a door refused someone, in words for an administrator."""

from kiosk.events.record import Event

# Enrolling someone again would mend none of these.
OTHER_THAN_THE_HAND = {
    "unknown_person": "The door had not been told about them yet",
    "revoked": "They were revoked",
    "suspended": "They were suspended",
    "unknown_door": "The site no longer lists this door",
    "no_right_to_door": "They had no right to use this door",
    "clock_untrusted": "They have time limits, and the door was unsure of the time",
    "not_yet_valid": "Their access had not started yet",
    "expired": "Their access had ended",
    "consent_expired": "Their consent to the use of their hand had ended",
    "holiday": "It was a holiday",
    "outside_schedule": "It was outside their hours",
    "second_factor_needed": "They needed two of hand, card and PIN, and gave one",
    "blocked": "They were blocked at this door",
    "lockdown": "The door was in lockdown",
    "unknown_card": "The door did not know the card",
    "wrong_pin": "The door did not know the PIN",
    "unreadable_card": "The card could not be read",
    "pin_too_short": "The PIN was too short for a site with so many",
    "too_many_refusals": "The door was pausing after several refused hands",
    "too_many_cards": "The door was pausing after several unknown cards",
    "too_many_pins": "The door was pausing after several wrong PINs",
    "stale_verdict": "The door stalled during the attempt",
    "stale_input": "The door stalled during the attempt",
    "bundle_changed": "The door was updated during the attempt",
    "no_card": "An access panel decides at this door, and they had no card number",
    "panel_refused": "The access panel said no",
    "panel_silent": "The access panel did not answer",
    "no bundle": "The door had no people or rules yet",
}
_THE_HAND = {
    "not recognised": "The hand matched nobody at this door",
    "hand not held open and still": "The hand was not held open and still",
    "fingers not bent and opened": "The door did not see a fist and then an open hand",
    "not the same hand throughout": "The door lost sight of the hand during the fist",
    "lamp not reflected": "The lamp's flicker did not show on the hand",
}


def cause_of(refusal: Event) -> str:
    """A sentence without its full stop."""
    known = OTHER_THAN_THE_HAND.get(refusal.reason) or _THE_HAND.get(refusal.reason)
    return known or f"The door could not use the hand: {refusal.reason}"
