"""People who do not wait for the cues, and those who cannot follow them."""

from copy import replace

import pytest

from kiosk.attempt import reasons
from kiosk.attempt.pipeline import FramePipeline
from kiosk.ipc.messages import Guidance
from tests.support.pipeline import ADA, BEN, STRANGER, play, verdicts, walk_up

FIST_CUES = ["bend_fingers", "open_hand"]


def cues(messages):
    hints = [message.hint for message in messages if isinstance(message, Guidance)]
    return [hint for hint in hints if hint not in ("hold_still", "show_hand")]


def test_a_hand_that_arrives_closed_is_asked_to_open_and_then_gets_in(finder, enrolled):
    frames = walk_up(ADA, 2.2, 2.6) + walk_up(ADA, 2.2, 3.3) + walk_up(ADA, 1.3, 3.3)
    messages = play(FramePipeline(finder), enrolled, frames, 15)
    assert cues(messages) == ["spread_fingers", *FIST_CUES, "remove_hand"]
    assert [verdict.person_id for verdict in verdicts(messages)] == ["ada"]


def test_fists_that_come_too_soon_to_be_measured_use_up_no_tries(finder, enrolled):
    hasty = walk_up(ADA, 2.2, 2.4) + walk_up(ADA, 1.6, 1.67)
    frames = walk_up(ADA, 1.53, 1.67) + hasty * 4 + walk_up(ADA, 1.2, 3.3)
    messages = play(FramePipeline(finder), enrolled, frames, 15)
    assert cues(messages) == [*FIST_CUES * 5, "remove_hand"]
    assert [verdict.person_id for verdict in verdicts(messages)] == ["ada"]


@pytest.mark.parametrize(
    ("seed", "expected"),
    [(ADA, ("ada", None, True)), (BEN, (None, "ben", False)), (STRANGER, (None, None, False))],
)
def test_only_someone_who_is_excused_is_named_without_a_fist(finder, enrolled, seed, expected):
    excused = replace(enrolled, no_fist_ids=frozenset({"ada"}))
    messages = play(FramePipeline(finder), excused, walk_up(seed, 0.8, 1.6), 15)
    [verdict] = verdicts(messages)
    assert (verdict.person_id, verdict.recognised_id, verdict.gesture_waived) == expected
    assert ("bend_fingers" in cues(messages)) == (seed == BEN)


def test_two_pictures_shown_in_turn_use_up_the_tries(finder, enrolled):
    frames = (walk_up(ADA, 1.1, 1.67) + walk_up(ADA, 2.2, 2.4)) * 4
    [verdict] = verdicts(play(FramePipeline(finder), enrolled, frames, 15))
    assert (verdict.reason, verdict.recognised_id) == (reasons.NO_GESTURE, "ada")
    assert "needs more than 2" in verdict.detail
    assert verdict.captured_at < (len(frames) - 5) / 15
