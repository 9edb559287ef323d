"""Carries out what `access.enrolling` decides: it instructs the recogniser, logs and shows."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from kiosk.access import enrolling
from kiosk.access.admission import Claim
from kiosk.access.invitations import code_holder, open_invitations
from kiosk.access.lockout import CARD_TRIES, ENROLMENT_TRIES, Tries
from kiosk.access.pins import hash_pin
from kiosk.bundle.enrolments import is_full, used_invitations
from kiosk.control import Display
from kiosk.door.access_controller import AccessController
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Timer, Worker
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter
from kiosk.door.supervisor import Supervisor
from kiosk.ipc import messages

POLL_SECONDS = 0.5
WELCOME_SECONDS = 1.0  # then an admission gives up the screen to the enrolment
RESULT_SECONDS = 4.0
NOT_OFFERED = {
    "no_consent": "this door has no screen, and the invitation was made without --consent",
    "store_full": "this door has no room for more enrolments; collect them",
    "too_many_tries": "they have abandoned too many enrolments, and must wait up to 5 minutes",
}


class SelfEnrolment:
    def __init__(
        self,
        state_dir: Path,
        bundle: ActiveBundle,
        modes: Modes,
        controller: AccessController,
        supervisor: Supervisor,
        reporter: Reporter,
        has_screen: Callable[[], bool],
    ) -> None:
        self._state_dir = state_dir
        self._bundle = bundle
        self._modes = modes
        self._controller = controller
        self._supervisor = supervisor
        self._reporter = reporter
        self._has_screen = has_screen
        self._state = enrolling.EnrollingState()
        self._used: frozenset[str] = frozenset()
        self._is_full = False
        self._recogniser = supervisor.process
        self._looks_for_codes = False
        self._qr_tries = CARD_TRIES  # of their own, so that a wrong QR code locks no keypad
        self._tries: dict[str, Tries] = {}  # by person
        self._qr_codes: asyncio.Queue[str] = asyncio.Queue(maxsize=1)
        self._hasher = Worker("codes")
        self._result: Display | None = None
        self._result_timer = Timer(lambda: self._show(None))
        self._welcome_timer = Timer(controller.clear_result)

    def display(self) -> Display | None:
        session = self._state.session
        if session and session.stage == "capturing":
            is_away = session.hint == "show_hand"
            return Display(signal="enrol_again" if is_away else "working", hint=session.hint)
        if self._supervisor.hint in ("bend_fingers", "open_hand"):  # someone else is entering
            return None
        if session is None:
            return self._result
        if session.stage == "storing":
            return Display(signal="working")
        return Display(
            signal="enrol_offer" if session.stage == "offered" else "enrol_confirm",
            hint=session.hint if session.stage == "offered" else "show_hand",
            person=self._bundle.roster.names.get(session.person_id),
            consent_text=session.text_shown or "",
            by_code=session.proof == "code",
        )

    def present(self, claim: Claim) -> None:
        """Take a known card or PIN to the lock first, and then to the enrolment."""
        assert claim.person_id is not None
        session, controller = self._state.session, self._controller
        is_enrolling = (
            session and session.person_id == claim.person_id and session.stage != "offered"
        )
        # Showing it again in order to agree is not a try at the door that could be refused.
        if not is_enrolling or controller.would_admit(claim):
            controller.present(claim)
        invitation = self._bundle.roster.rules.invitations.get(claim.person_id)
        first = controller.first_factor
        if invitation and invitation.renews and first and first.person_id == claim.person_id:
            return  # their hand comes next as the second factor
        if invitation or session:
            self._prove(claim.person_id, "card" if "card" in claim.factors else "pin")

    async def holder_of(self, code: str) -> str | None:
        """The caller limits the rate of guesses."""
        if not self._wants_codes():
            return None
        typed = await self._hasher.run(hash_pin, code, self._bundle.roster.rules.pin_salt)
        return code_holder(self._conditions().invitations, typed)

    def present_code(self, person_id: str) -> None:
        for outcome in self._prove(person_id, "code"):
            if isinstance(outcome, enrolling.NotOffered):
                self._show(Display(signal="refused", reason=outcome.reason))

    def hear(self, message: messages.CaptureProgress | messages.CodeSeen) -> None:
        if isinstance(message, messages.CaptureProgress):
            self._enact(enrolling.hear(self._state, message, time.monotonic()))
            if (session := self._state.session) and session.stage == "capturing":
                self._controller.forget_first_factor(session.person_id)
        # A code that has just been used up may still be in view.
        elif self._result != Display(signal="enrolled") and not self._qr_codes.full():
            self._qr_codes.put_nowait(message.code)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._check_qr_codes())
            worker = Worker("enrolments")
            while True:
                if self._bundle.roster.rules.invitations:
                    self._used, self._is_full = await worker.run(self._read_store)
                self._review()
                await asyncio.sleep(POLL_SECONDS)

    def _read_store(self) -> tuple[frozenset[str], bool]:
        try:
            return used_invitations(self._state_dir), is_full(self._state_dir)
        except OSError:
            return self._used, True

    def _review(self) -> None:
        if self._supervisor.process is not self._recogniser:
            self._recogniser, self._looks_for_codes = self._supervisor.process, False
            self._enact(enrolling.end(self._state, "the recogniser was restarted"))
        if self._state.session:
            self._enact(enrolling.review(self._state, self._conditions(), time.monotonic()))
        if (wanted := self._wants_codes()) != self._looks_for_codes:
            self._looks_for_codes = wanted
            self._supervisor.send(messages.LookForCodes(wanted))

    async def _check_qr_codes(self) -> None:
        while True:
            code, nobody = await self._qr_codes.get(), Claim(None, ())
            if self._qr_tries.seconds_left(time.monotonic()):
                self._controller.refuse(nobody, "too_many_codes")
            elif holder := await self.holder_of(code):
                self.present_code(holder)
            else:
                self._qr_tries = self._qr_tries.after_wrong_guess(time.monotonic())
                self._controller.refuse(nobody, "unknown_code", "used, expired or another site's")

    def _wants_codes(self) -> bool:
        return any(each.code_hash for each in self._conditions().invitations.values())

    def _conditions(self) -> enrolling.Conditions:
        roster, invitations = self._bundle.roster, {}
        if roster.bundle and roster.rules.invitations and not self._modes.lockdown:
            # An untrusted clock will do, since the office checks the time again.
            now = max(time.time(), roster.bundle.built_at)
            invitations = open_invitations(roster.rules, self._used, now)
            for person_id in self._modes.overrides.blocked:
                invitations.pop(person_id, None)
        text = roster.rules.consent_text if self._has_screen() else None
        spent = (key for key, tries in self._tries.items() if tries.seconds_left(time.monotonic()))
        return enrolling.Conditions(
            invitations=invitations,
            screen_text=text,
            is_full=self._is_full,
            out_of_tries=frozenset(spent),
        )

    def _prove(self, person_id: str, proof: messages.Proof) -> list[enrolling.Outcome]:
        self._review()
        if self._supervisor.heartbeat is None:  # there is no camera to enrol at
            return []
        step = enrolling.prove(self._state, person_id, proof, self._conditions(), time.monotonic())
        self._enact(step)
        if (session := self._state.session) and session.person_id == person_id:
            self._welcome_timer.set(time.monotonic() + WELCOME_SECONDS)
        return step[1]

    def _enact(self, step: enrolling.Step) -> None:
        self._state, outcomes = step
        record, rules = self._reporter.record, self._bundle.roster.rules
        for outcome in outcomes:
            match outcome:
                case enrolling.Offered(session):
                    self._show(None)
                    makes_fist = not rules.people[session.person_id].no_fist
                    start = messages.StartEnrolment(session.number, session.person_id, makes_fist)
                    self._supervisor.send(start)
                case enrolling.NotOffered(person_id, reason):
                    record("enrolment", reason, NOT_OFFERED[reason], person_id=person_id)
                case enrolling.Agreed(session):
                    self._supervisor.send(self._order_to_keep(session))
                case enrolling.Stored(session):
                    self._used |= {session.invitation_id}
                    detail = f"by {session.proof}; it waits for approval"
                    record("enrolment", "stored", detail, person_id=session.person_id)
                    self._show(Display(signal="enrolled"))
                case enrolling.Ended(session, failure):
                    self._supervisor.send(messages.StopEnrolment())
                    if failure:
                        tries = self._tries.get(session.person_id, ENROLMENT_TRIES)
                        self._tries[session.person_id] = tries.after_wrong_guess(time.monotonic())
                        record("enrolment", "abandoned", failure, person_id=session.person_id)
                    if failure and failure != enrolling.OTHER_HAND:
                        self._show(Display(signal="enrol_failed"))
        self._reporter.changed.set()

    def _order_to_keep(self, session: enrolling.Session) -> messages.KeepEnrolment:
        agreement = messages.Agreement(
            invitation_id=session.invitation_id,
            proof=session.proof,
            text_shown=session.text_shown,
            time=time.time(),
            clock_trusted=self._bundle.clock().trusted,
        )
        site_key = self._bundle.roster.rules.enrolment_key
        return messages.KeepEnrolment(session.number, agreement, site_key)

    def _show(self, result: Display | None) -> None:
        self._result = result
        self._result_timer.set(time.monotonic() + RESULT_SECONDS if result else None)
        self._reporter.changed.set()
