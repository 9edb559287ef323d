"""The one-page sign for a door with no screen. It is drawn from the door's own patterns."""

from pathlib import Path
from typing import NamedTuple

import jinja2

from kiosk.control import Display
from kiosk.door.signals import Pattern, Rhythm, pattern_for
from kiosk.ipc.messages import Hint

SHOWN_SECONDS = 2.0


class Cue(NamedTuple):
    display: Display
    meaning: str
    light: str
    sound: str


def _coaching(hint: Hint, meaning: str, light: str, sound: str) -> Cue:
    return Cue(Display(signal="working", hint=hint), meaning, light, sound)


SECTIONS = {
    "To come in": (
        Cue(Display(signal="ready"), "Show your open hand", "Amber", ""),
        _coaching("closer", "Move closer", "Amber, short gaps", "Slow ticking"),
        _coaching("hold_still", "Hold still, fingers spread", "Amber blinks", ""),
        _coaching("bend_fingers", "Make a fist", "Amber flickers", "One tick"),
        _coaching("open_hand", "Open your hand again", "Amber", "One tone"),
        Cue(Display(signal="granted"), "Come in", "Green", "One beep"),
    ),
    "If the door asks for more": (
        _coaching("remove_hand", "Take your hand away", "Amber flashes", "Two tones"),
        Cue(Display(signal="need_hand"), "Now show your hand", "Amber, slowly", "Two ticks"),
        Cue(
            Display(signal="need_card_or_pin"),
            "Use your card, PIN or code",
            "Amber and red blink",
            "Five ticks",
        ),
        Cue(Display(signal="enrolled"), "Your hand is saved", "Green blinks", "Three tones"),
    ),
    "If it stays shut": (
        Cue(Display(signal="refused"), "Not recognised: try again", "Red", "Three beeps"),
        Cue(
            Display(signal="refused", reason="outside_schedule"),
            "Not allowed in now",
            "Red flickers",
            "One long tone",
        ),
        Cue(Display(signal="wait"), "Too many tries: wait", "Red, and amber slowly", ""),
        Cue(Display(signal="lockdown"), "Closed to everyone", "Red stays on", ""),
        Cue(Display(signal="out_of_order"), "Out of order", "Red, slowly", ""),
    ),
}


def render_sign() -> str:
    source = Path(__file__).with_name("sign.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        sections=SECTIONS, bars=lambda cue: _bars(pattern_for(cue.display))
    )


def _bars(pattern: Pattern) -> dict[str, list[tuple[float, float]]]:
    """For each output, the start and width of each spell that it is on, in percent."""
    return {output: _spells(rhythm) for output, rhythm in pattern.items()}


def _spells(rhythm: Rhythm) -> list[tuple[float, float]]:
    spells, elapsed = [], 0.0
    while elapsed < SHOWN_SECONDS:
        is_on, seconds = rhythm.at(elapsed)
        seconds = min(seconds, SHOWN_SECONDS - elapsed)
        if is_on:
            spells.append((100 * elapsed / SHOWN_SECONDS, 100 * seconds / SHOWN_SECONDS))
        elapsed += seconds + 1e-6  # past the edge, whatever the rounding
    return spells
