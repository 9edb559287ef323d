"""One score for a bend of the fingers. Above 0, it was made by a living hand."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Evidence:
    """What was measured of one bend. None of it depends on colour or brightness."""

    fall: float
    presence: float
    blur: float
    worst_step: float
    spike: float
    jump: float


@dataclass(frozen=True)
class Score:
    not_a_print: float
    not_a_swap: float

    @property
    def value(self) -> float:
        """A soft minimum, because an attack need only be one of the two."""
        return float(-np.logaddexp(-self.not_a_print, -self.not_a_swap))

    @property
    def is_live(self) -> bool:
        return self.value > 0

    @property
    def detail(self) -> str:
        is_print = self.not_a_print < self.not_a_swap
        doubt = "the skin stayed like a print" if is_print else "the hand changed too suddenly"
        return f"{doubt}: score {self.value:.1f}, needs more than 0"


def score_of(e: Evidence) -> Score:
    return Score(
        9.2 * e.fall + 7.3 * e.presence + 18 * e.blur - 33.8,
        3.8 * e.worst_step - 5.5 * e.spike - 13.6 * e.jump + 4.7,
    )
