from copy import replace

from hypothesis import given
from hypothesis import strategies as st

from kiosk.access import admission
from kiosk.access.admission import (
    AdmissionState,
    Claim,
    Conditions,
    Forwarded,
    Granted,
    Refused,
    SecondFactorWanted,
)
from kiosk.access.rules import Door
from kiosk.config import DoorConfig
from tests.support.door import ADA_CARD, person, rules_with

HAND, CARD = Claim("ada", ("hand",)), Claim("ada", ("card",), card=ADA_CARD)
PLAIN = Conditions(door=DoorConfig(), rules=rules_with(doors={"vault": Door(second_factor=True)}))
VAULT = replace(PLAIN, door_name="vault")
PANEL = replace(PLAIN, door=DoorConfig(decided_by="panel"))
LEFT_ALONE = Refused(HAND, "second_factor_needed", "only the hand was shown")
SILENT = Refused(HAND, "panel_silent", "the panel did not answer")


def play(*steps):
    """Each step is a time, a claim and the conditions then. Returns the state and all outcomes."""
    state, outcomes = AdmissionState(), []
    for now, claim, conditions in steps:
        state, more = admission.present(state, claim, conditions, now)
        outcomes += more
    return state, outcomes


def test_a_second_factor_within_twenty_seconds_admits():
    state, (_, granted) = play((0, HAND, VAULT), (19.9, CARD, VAULT))
    assert (granted.claim.factors, granted.unlock_seconds) == (("hand", "card"), 5)
    assert admission.next_deadline(state) is None


def test_a_late_second_factor_starts_afresh_though_no_timer_has_run():
    _, outcomes = play((0, HAND, VAULT), (20, CARD, VAULT))
    assert outcomes == [SecondFactorWanted(HAND), LEFT_ALONE, SecondFactorWanted(CARD)]


def test_a_first_factor_left_alone_is_refused_at_its_deadline():
    state, _ = play((100, HAND, VAULT))
    assert admission.next_deadline(state) == 120
    assert admission.expire(state, 119.9) == (state, [])
    assert admission.expire(state, 120) == (AdmissionState(), [LEFT_ALONE])


def test_a_block_between_the_two_factors_holds():
    _, outcomes = play((0, HAND, VAULT), (1, CARD, replace(VAULT, blocked={"ada"})))
    assert outcomes[-1].reason == "blocked"


def test_a_panel_has_three_seconds_and_only_its_latest_request_counts():
    state, outcomes = play((0, HAND, PANEL), (1, HAND, PANEL))
    assert outcomes == [Forwarded(HAND, 1, ADA_CARD), SILENT, Forwarded(HAND, 2, ADA_CARD)]
    assert admission.hear_panel(state, 1, True) == (state, [])
    assert admission.hear_panel(state, 2, True)[1] == [Granted(HAND, "by the panel", None)]
    assert admission.expire(state, 3.9)[1] == []
    state, outcomes = admission.expire(state, 4)
    assert outcomes == [SILENT]
    assert admission.hear_panel(state, 2, True)[1] == []


def excused(conditions):
    return replace(conditions, rules=rules_with({"ada": person("Ada", cards=(1,), no_fist=True)}))


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.sampled_from([PLAIN, PANEL]))))
def test_a_hand_with_no_gesture_never_admits_alone_whichever_bundle_is_in_force(attempts):
    steps = [
        (now, replace(HAND, gesture_waived=waived), excused(door) if marked else door)
        for now, (waived, marked, door) in enumerate(attempts)
        if waived or marked
    ]
    assert not any(isinstance(each, Granted | Forwarded) for each in play(*steps)[1])


def test_someone_who_cannot_make_a_fist_gets_in_with_a_card_as_well():
    waived = replace(HAND, gesture_waived=True)
    for door, outcome in ((PLAIN, Granted), (PANEL, Forwarded)):
        _, (_, last) = play((0, waived, excused(door)), (1, CARD, excused(door)))
        assert (type(last), last.claim.factors) == (outcome, ("hand", "card"))
