"""One person's self-enrolment, from the offer to the stored pictures. Pure: time is passed in.

The person shows a card, PIN or code, then their hand, then the card, PIN or code again. Nothing is
stored before that last step, so a hand that comes after they have walked away enrols nobody.
"""

from copy import replace
from typing import Literal

import msgspec

from kiosk.access.rules import Invitation
from kiosk.ipc.messages import CaptureProgress, Hint, Proof

type Stage = Literal["offered", "capturing", "confirming", "storing"]

SECONDS: dict[Stage, float] = {"offered": 30, "capturing": 40, "confirming": 20, "storing": 10}
TIMED_OUT: dict[Stage, str] = {
    "offered": "",
    "capturing": "the pictures took too long",
    "confirming": "the card, PIN or code was not shown again",
    "storing": "the pictures were not stored in time",
}
OTHER_HAND = "someone else's hand was shown"


class Session(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    person_id: str
    invitation_id: str
    proof: Proof
    text_shown: str | None  # the consent text; None at a door with no screen
    stage: Stage = "offered"
    until: float
    hint: Hint = "show_hand"


class EnrollingState(msgspec.Struct, frozen=True):
    session: Session | None = None
    sessions: int = 0


class Conditions(msgspec.Struct, frozen=True, kw_only=True):
    invitations: dict[str, Invitation]  # those open at this door now, by person
    screen_text: str | None  # None at a door with no screen
    is_full: bool = False
    out_of_tries: frozenset[str] = frozenset()  # people who have abandoned too many enrolments


class Offered(msgspec.Struct, frozen=True):
    session: Session


class NotOffered(msgspec.Struct, frozen=True):
    """Someone is invited, and this door cannot enrol them."""

    person_id: str
    reason: Literal["no_consent", "store_full", "too_many_tries"]


class Agreed(msgspec.Struct, frozen=True):
    session: Session


class Stored(msgspec.Struct, frozen=True):
    session: Session


class Ended(msgspec.Struct, frozen=True):
    session: Session
    failure: str = ""  # empty if the person only passed the offer by


type Outcome = Offered | NotOffered | Agreed | Stored | Ended
type Step = tuple[EnrollingState, list[Outcome]]


def prove(
    state: EnrollingState, person_id: str, proof: Proof, conditions: Conditions, now: float
) -> Step:
    """Someone has shown their own card, PIN or code, whether they are invited or not."""
    state, outcomes = review(state, conditions, now)
    session, invitation = state.session, conditions.invitations.get(person_id)
    if session and session.person_id == person_id and session.stage == "confirming":
        agreed = replace(_entering(session, "storing", now), proof=proof)
        return replace(state, session=agreed), [Agreed(agreed)]
    if session and session.person_id == person_id and session.stage == "offered":
        return replace(state, session=_entering(session, "offered", now)), []
    if session:
        gives_way = session.stage == "offered" or (session.stage == "confirming" and invitation)
        if not gives_way:
            return state, []
        state, outcomes = end(state, "someone else came")
    if invitation is None:
        return state, outcomes
    if conditions.screen_text is None and not invitation.consent_recorded:
        return state, [*outcomes, NotOffered(person_id, "no_consent")]
    if conditions.is_full:
        return state, [*outcomes, NotOffered(person_id, "store_full")]
    if person_id in conditions.out_of_tries:
        return state, [*outcomes, NotOffered(person_id, "too_many_tries")]
    session = Session(
        number=state.sessions + 1,
        person_id=person_id,
        invitation_id=invitation.id,
        proof=proof,
        text_shown=conditions.screen_text,
        until=now + SECONDS["offered"],
    )
    return EnrollingState(session, session.number), [*outcomes, Offered(session)]


def hear(state: EnrollingState, progress: CaptureProgress, now: float) -> Step:
    """The recogniser says how far it is."""
    session = state.session
    if session is None or progress.session != session.number:
        return state, []
    match progress.stage, session.stage:
        case "failed", _:
            return end(state, progress.detail)
        case "other_person", _:
            return end(state, OTHER_HAND)
        case "stored", "storing":
            return replace(state, session=None), [Stored(session)]
        case "taken", "capturing":
            session = _entering(session, "confirming", now)
        case "hand", "offered":
            session = _entering(session, "capturing", now)
        case "waiting", "capturing":  # a hand went by, and no picture was taken
            session = replace(session, stage="offered")
    return replace(state, session=replace(session, hint=progress.hint)), []


def review(state: EnrollingState, conditions: Conditions, now: float) -> Step:
    """End a session whose time is up, or whose invitation is no longer open."""
    session = state.session
    if session is None:
        return state, []
    if session.until <= now:
        return end(state, TIMED_OUT[session.stage])
    invitation = conditions.invitations.get(session.person_id)
    if session.stage != "storing" and not (invitation and invitation.id == session.invitation_id):
        return end(state, "the invitation is no longer open here")
    return state, []


def end(state: EnrollingState, failure: str) -> Step:
    if (session := state.session) is None:
        return state, []
    ended = Ended(session, "" if session.stage == "offered" else failure)
    return replace(state, session=None), [ended]


def _entering(session: Session, stage: Stage, now: float) -> Session:
    return replace(session, stage=stage, until=now + SECONDS[stage])
