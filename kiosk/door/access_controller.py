"""Carries out what `access.admission` decides: it logs, unlocks, asks the panel and shows."""

import time
from collections.abc import Callable
from copy import replace

from kiosk.access import admission, lock
from kiosk.access.admission import Claim
from kiosk.config import DoorConfig
from kiosk.control import Credential, Display
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.async_utils import Timer
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter

RESULT_SECONDS = 2.0


class AccessController:
    def __init__(
        self,
        door: DoorConfig,
        latch: Latch,
        bundle: ActiveBundle,
        modes: Modes,
        reporter: Reporter,
        send_to_panel: Callable[[Credential], None],
    ) -> None:
        self._door = door
        self._latch = latch
        self._bundle = bundle
        self._modes = modes
        self._reporter = reporter
        self._send_to_panel = send_to_panel
        # Counted from the clock, so that no id comes again after a restart.
        self._state = admission.AdmissionState(request_id=time.monotonic_ns() // 1000)
        self._timer = Timer(lambda: self._enact(admission.expire(self._state, time.monotonic())))
        self._result: Display | None = None
        self._result_timer = Timer(self.clear_result)

    @property
    def result(self) -> Display | None:
        """The latest grant or refusal, while it is on show. A welcome ends with its unlock."""
        relocked = self._door.decided_by == "kiosk" and not self._latch.state.unlocked_by
        if self._result and self._result.signal == "granted" and relocked:
            return None
        return self._result

    @property
    def first_factor(self) -> Claim | None:
        """The claim that waits for its second factor."""
        return self._state.first_factor.claim if self._state.first_factor else None

    @property
    def asking_panel(self) -> bool:
        return self._state.at_panel is not None

    def present(self, claim: Claim) -> bool:
        """Returns whether the rules let this person in, now or with a second factor."""
        outcomes = self._enact(self._judge(claim))
        return not isinstance(outcomes[-1], admission.Refused)

    def would_admit(self, claim: Claim) -> bool:
        return isinstance(self._judge(claim)[1][-1], admission.Granted | admission.Forwarded)

    def forget_first_factor(self, person_id: str) -> None:
        """This person has come to enrol, so no second factor will follow."""
        if self.first_factor and self.first_factor.person_id == person_id:
            self._enact((replace(self._state, first_factor=None), []))

    def _judge(self, claim: Claim) -> admission.Step:
        roster = self._bundle.roster
        conditions = admission.Conditions(
            door=self._door,
            rules=roster.rules,
            door_name=roster.door_name,
            wall_time=self._bundle.trusted_now(),
            lockdown=self._latch.state.lockdown,
            blocked=self._modes.overrides.blocked,
        )
        return admission.present(self._state, claim, conditions, time.monotonic())

    def hear_panel(self, request_id: int, granted: bool) -> bool:
        """Returns whether this answer was awaited."""
        return bool(self._enact(admission.hear_panel(self._state, request_id, granted)))

    def refuse(self, claim: Claim, reason: str, detail: str = "") -> None:
        self._reporter.record("denied", reason, detail, person_id=claim.person_id, **claim.measures)
        self._show(Display(signal="refused", reason=reason), RESULT_SECONDS)

    def clear_result(self) -> None:
        self._result = None
        self._reporter.changed.set()

    def _enact(self, step: admission.Step) -> list[admission.Outcome]:
        self._state, outcomes = step
        self._timer.set(admission.next_deadline(self._state))
        for outcome in outcomes:
            match outcome:
                case admission.Refused(claim, reason, detail):
                    self.refuse(claim, reason, detail)
                case admission.Granted(claim, detail, seconds):
                    self._grant(claim, detail, seconds)
                case admission.Forwarded(claim, request_id, card):
                    self._forward(claim, request_id, card)
                case admission.SecondFactorWanted():
                    self.clear_result()
        return outcomes

    def _grant(self, claim: Claim, detail: str, unlock_seconds: float | None) -> None:
        by = "+".join(claim.factors)
        self._reporter.record("granted", by, detail, person_id=claim.person_id, **claim.measures)
        name = self._bundle.roster.rules.name_of(claim.person_id)
        self._show(Display(signal="granted", person=name), unlock_seconds or RESULT_SECONDS)
        if unlock_seconds is not None:
            self._latch.apply(lock.Admit(by, unlock_seconds), claim.person_id)

    def _forward(self, claim: Claim, request_id: int, card: int) -> None:
        self._reporter.record("forwarded", "+".join(claim.factors), person_id=claim.person_id)
        self.clear_result()
        self._send_to_panel(Credential(request_id=request_id, card=card, asked_at=time.monotonic()))

    def _show(self, result: Display, seconds: float) -> None:
        self._result = result
        self._result_timer.set(time.monotonic() + seconds)
        self._reporter.changed.set()
