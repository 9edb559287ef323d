"""Which of a site's hands its scorer learns from."""

import numpy as np
from numpy.typing import ArrayLike

# More hands than this teach the projection nothing new, and cost time.
MOST_TRAINING_HANDS = 2000


def training_hands(hand_ids: ArrayLike) -> list[int]:
    return np.random.default_rng(0).permutation(np.unique(hand_ids))[:MOST_TRAINING_HANDS].tolist()
