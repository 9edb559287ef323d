"""The pure steps of a self-enrolment, and the cues for a door with no screen."""

from copy import replace
from datetime import UTC, datetime
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.access import enrolling
from kiosk.access.enrolling import Agreed, Conditions, Ended, EnrollingState, NotOffered, Offered
from kiosk.access.invitations import code_in_qr, open_invitations
from kiosk.access.rules import Invitation
from kiosk.door.signals import CUES, PATTERNS, pattern_for
from kiosk.ipc.messages import CaptureProgress, CaptureStage
from kiosk_admin.printing.sign import SECTIONS
from tests.support.door import person, rules_with

INVITED = {"ada": Invitation("a1", 1000), "bob": Invitation("b1", 1000)}
SCREEN = Conditions(invitations=INVITED, screen_text="I agree")


def at_stage(*stages):
    state, _ = enrolling.prove(EnrollingState(), "ada", "card", SCREEN, 0)
    for stage in stages:
        state, _ = enrolling.hear(state, CaptureProgress(1, stage), 1)
    return state


steps = st.one_of(
    st.tuples(st.just("prove"), st.sampled_from(["ada", "bob", "eve"])),
    st.tuples(st.just("hear"), st.sampled_from([*get_args(CaptureStage), "hand", "taken"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 15, 45])),
)


@given(st.lists(steps, max_size=12), st.sampled_from([(), ("hand",), ("hand", "taken")]))
def test_only_the_same_person_agrees_and_only_soon_after_the_pictures(story, begun):
    state, now = at_stage(*begun), 1
    taken = {1: 1} if "taken" in begun else {}
    for act, what in story:
        if act == "prove":
            state, outcomes = enrolling.prove(state, what, "card", SCREEN, now)
        elif act == "hear":
            if what == "taken":
                taken[state.sessions] = now
            state, outcomes = enrolling.hear(state, CaptureProgress(state.sessions, what), now)
        else:
            now, outcomes = now + what, []
        for session in (each.session for each in outcomes if isinstance(each, Agreed)):
            assert (act, what) == ("prove", session.person_id)
            assert now - taken[session.number] < enrolling.SECONDS["confirming"]


def test_the_card_again_agrees_to_the_text_that_was_shown():
    changed = replace(SCREEN, screen_text="Another text")
    _, (agreed,) = enrolling.prove(at_stage("hand", "taken"), "ada", "pin", changed, 2)
    assert (type(agreed), agreed.session.text_shown) == (Agreed, "I agree")


def test_passing_an_offer_by_is_no_failure():
    state, (ended,) = enrolling.review(at_stage(), SCREEN, 31)
    assert (state.session, ended.failure) == (None, "")


def test_the_next_invited_card_does_not_inherit_the_pictures():
    state, outcomes = enrolling.prove(at_stage("hand", "taken"), "bob", "card", SCREEN, 2)
    assert [type(each) for each in outcomes] == [Ended, Offered]
    state, _ = enrolling.hear(state, CaptureProgress(1, "taken"), 3)
    assert (state.session.person_id, state.session.stage) == ("bob", "offered")


@pytest.mark.parametrize("stages", [("hand",), ("hand", "taken")])
def test_someone_who_passes_by_card_does_not_disturb_an_enrolment(stages):
    assert enrolling.prove(at_stage(*stages), "eve", "card", SCREEN, 2) == (at_stage(*stages), [])


def test_an_invitation_that_closes_meanwhile_stores_nothing():
    closed = replace(SCREEN, invitations={})
    _, (ended,) = enrolling.prove(at_stage("hand", "taken"), "ada", "card", closed, 2)
    assert isinstance(ended, Ended)


def test_a_door_with_no_screen_needs_the_consent_on_record():
    recorded = INVITED | {"bob": Invitation("b1", 1000, consent_recorded=True)}
    blind = Conditions(invitations=recorded, screen_text=None)
    ada, bob = (enrolling.prove(EnrollingState(), key, "card", blind, 0)[1] for key in recorded)
    assert ada == [NotOffered("ada", "no_consent")]
    assert [type(each) for each in bob] == [Offered]


def test_an_invitation_is_closed_once_used_or_expired_or_its_person_is_barred():
    rules = rules_with(invitations=INVITED)
    assert list(open_invitations(rules, (), 999)) == ["ada", "bob"]
    assert list(open_invitations(rules, {"a1"}, 999)) == ["bob"]
    assert not open_invitations(rules, (), 1000)
    barred = rules_with({"ada": person("Ada", suspended=True)}, invitations=INVITED)
    lapsed = person("Ada", suspended=True, suspended_until=datetime.fromtimestamp(5, UTC))
    assert "ada" in open_invitations(rules_with({"ada": lapsed}, invitations=INVITED), (), 6)
    assert not open_invitations(barred.remembering({"bob"}, ()), (), 0)


@pytest.mark.parametrize("text", ["", "123456789012", "KIOSK:123", "KIOSK:123456789012\n"])
def test_other_qr_codes_are_not_taken_for_guesses(text):
    assert code_in_qr(text) is None


def test_the_sign_explains_every_pattern_and_no_two_cues_are_alike():
    patterns = [pattern_for(cue.display) for cues in SECTIONS.values() for cue in cues]
    assert all(each in patterns for each in (*PATTERNS.values(), *CUES.values()) if each)
    assert all(patterns.count(each) == 1 for each in patterns)
    sounds = [each["buzzer"] for each in patterns if "buzzer" in each]
    assert len(set(sounds)) == len(sounds)
