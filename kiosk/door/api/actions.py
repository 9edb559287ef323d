"""What a user of the `act` socket can make the door do. Refusals are logged too."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec

from kiosk import control
from kiosk.access import lock
from kiosk.access.rules import MAX_UNLOCK_SECONDS
from kiosk.config import Config, OutputName
from kiosk.door.access_controller import AccessController
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.credentials import ReaderInput
from kiosk.door.latch import Latch
from kiosk.door.modes import NEEDS_CONTINUOUS_DUTY, Modes
from kiosk.door.presenter import Presenter
from kiosk.door.reporter import Reporter
from kiosk.errors import KioskError
from kiosk.events.queries import ids_named
from kiosk.ipc.freshness import staleness

LONGEST_HOLD_SECONDS = 24 * 3600
NOT_SAVED = " It could not be stored yet, so a restart would undo it: see `kiosk doctor`."
NAMES = {
    control.Unlock: "unlock",
    control.EndUnlock: "end_unlock",
    control.ResumeHours: "resume_hours",
    control.Lockdown: "lockdown",
    control.Block: "block",
    control.PulseOutput: "wiring_test",
}


class Plan(msgspec.Struct, frozen=True):
    """An action that has passed its checks."""

    carry_out: Callable[[], None]
    answer: str
    detail: str = ""
    person_id: str | None = None
    store: Callable[[], Awaitable[bool]] | None = None  # says whether that worked


class UnknownPerson(KioskError):
    """The name fits nobody, or several."""


def _logged_name(action: control.AnyAction) -> str:
    match action:
        case control.Clear(what=what):
            return f"clear_{what}"
        case control.Lockdown(on=False) | control.Block(on=False):
            return f"end_{NAMES[type(action)]}"
    return NAMES[type(action)]


def _require_fresh(action: control.AnyAction) -> None:
    """Its sender may have given up and left. An order to shut people out is better late."""
    match action:
        case control.EndUnlock() | control.Lockdown(on=True) | control.Block(on=True):
            return
    if action.asked_at is None:
        raise KioskError("it has no `asked_at`, so it may be an old one")
    if stale := staleness(action.asked_at, time.monotonic()):
        raise KioskError(f"{stale}; try again")


class Actions:
    def __init__(
        self,
        config: Config,
        latch: Latch,
        modes: Modes,
        bundle: ActiveBundle,
        controller: AccessController,
        reader: ReaderInput,
        presenter: Presenter,
        reporter: Reporter,
    ) -> None:
        self._config = config
        self._latch = latch
        self._modes = modes
        self._bundle = bundle
        self._controller = controller
        self._reader = reader
        self._presenter = presenter
        self._reporter = reporter

    async def take(self, action: control.AnyAction, user: str) -> str:
        """Return what was done, or raise KioskError."""
        if isinstance(action, control.PanelAnswer):  # logged as the grant or refusal that it is
            if not self._controller.hear_panel(action.request_id, action.granted):
                raise KioskError("the door is not waiting for that answer")
            return "Shown."
        name = _logged_name(action)
        user = f"{user} via {action.via}" if action.via else user
        try:
            _require_fresh(action)
            plan = self._plan(action)
        except KioskError as error:
            # A mistyped name is still a name, and the log holds none.
            cause = "no one such person" if isinstance(error, UnknownPerson) else error
            self._reporter.record("action", name, f"refused: {cause}", user=user)
            raise
        self._reporter.record("action", name, plan.detail, user=user, person_id=plan.person_id)
        plan.carry_out()
        return plan.answer + (NOT_SAVED if plan.store and not await plan.store() else "")

    def _plan(self, action: control.AnyAction) -> Plan:
        match action:
            case control.Unlock():
                return self._unlock(action)
            case control.ResumeHours():
                return self._resume_hours()
            case control.Lockdown():
                return self._lockdown(action.on)
            case control.Block():
                return self._block(action)
            case control.Clear(what="keypad"):
                answer = "The keypad and the card reader take tries again."
                return Plan(self._reader.clear_lockout, answer, store=self._reader.store_tries)
            case control.Clear():
                return self._clear_loss()
            case control.PulseOutput():
                return self._pulse(action.output, action.seconds)
        return self._end_unlock()

    def _admit(self, by: str, seconds: float, hold: bool = False) -> Plan:
        if cause := self._modes.damage or self._modes.loss:
            raise KioskError(cause)
        if self._latch.state.lockdown:
            raise KioskError("the door is in lockdown; end that with `kiosk lockdown --end`")
        stimulus = lock.Hold(seconds) if hold else lock.Admit(by, seconds)
        span = f"for {seconds / 60:.0f} minutes" if seconds >= 120 else f"for {seconds:.3g} s"
        return Plan(partial(self._latch.apply, stimulus), f"Unlocked {span}.", span)

    def _unlock(self, action: control.Unlock) -> Plan:
        door, bundle = self._config.door, self._bundle
        seconds = action.seconds
        if action.until is not None:
            if (now := bundle.trusted_now()) is None:
                raise KioskError(
                    f"the clock is not trusted ({bundle.clock().reason}); give a length with --for"
                )
            seconds = (action.until - now).total_seconds()
        if seconds is None:
            return self._admit("command", door.unlock_seconds)
        if not 0 < seconds <= LONGEST_HOLD_SECONDS:
            raise KioskError("an unlock must end within the next 24 hours")
        if seconds > MAX_UNLOCK_SECONDS and not door.continuous_duty:
            raise KioskError(f"the limit is {MAX_UNLOCK_SECONDS} s: {NEEDS_CONTINUOUS_DUTY}")
        return self._admit("command", seconds, hold=True)

    def _end_unlock(self) -> Plan:
        latch, modes = self._latch, self._modes
        in_hours = latch.state.opening_hours

        def relock() -> None:
            latch.apply(lock.Relock())
            if in_hours:
                modes.change(hours_ended=True)

        answer = "Locked. People can enter as usual."
        if latch.state.fire or latch.state.exit_pulse:
            answer = "The door will lock once the fire input or the exit button lets it."
        if in_hours:
            answer += " Opening hours resume with their next window, or `kiosk unlock --resume`."
        return Plan(relock, answer, store=modes.saved if in_hours else None)

    def _resume_hours(self) -> Plan:
        modes = self._modes
        if not modes.overrides.hours_ended:
            raise KioskError("no opening hours were ended early")
        change = partial(modes.change, hours_ended=False)
        return Plan(change, "Opening hours are kept again.", store=modes.saved)

    def _lockdown(self, on: bool) -> Plan:
        modes = self._modes
        if not on and (cause := modes.damage or modes.loss):
            raise KioskError(cause)
        answer = "Lockdown: only the exit button and the fire input unlock."
        change = partial(modes.change, lockdown=on)
        return Plan(change, answer if on else "The lockdown has ended.", store=modes.saved)

    def _clear_loss(self) -> Plan:
        modes = self._modes
        if modes.damage or not modes.loss:
            raise KioskError(modes.damage or "this door has lost nothing")

        async def stored() -> bool:
            saved = await modes.saved()
            if modes.loss:
                raise KioskError("the loss is not cleared yet", "check the disk, and try again")
            return saved

        answer = "Cleared. `kiosk status` shows whether the door needs anything else."
        return Plan(modes.clear_loss, answer, modes.loss, store=stored)

    def _block(self, action: control.Block) -> Plan:
        modes, rules = self._modes, self._bundle.roster.rules
        names = {key: key for key in modes.overrides.blocked} | self._bundle.roster.names
        found = ids_named(names, action.person)
        if not action.on:
            found = [key for key in found if key in modes.overrides.blocked] or found
        found = [key for key in found if key not in rules.revoked] or found[:1]
        if not found:
            raise UnknownPerson(f"this door knows nobody named {action.person!r}")
        if len(found) > 1:
            groups = {key: person.groups for key, person in rules.people.items()}
            choices = ", ".join(f"{key} ({' + '.join(groups.get(key, ()))})" for key in found)
            raise UnknownPerson(
                f"several people are named {action.person!r}", f"give one of these ids: {choices}"
            )
        (person_id,) = found
        others = modes.overrides.blocked - {person_id}
        change = partial(modes.change, blocked=others | {person_id} if action.on else others)
        state = "blocked" if action.on else "no longer blocked"
        answer = f"{names[person_id]} is {state} at this door."
        return Plan(change, answer, person_id=person_id, store=modes.saved)

    def _pulse(self, output: OutputName, seconds: float) -> Plan:
        if output not in self._config.board.pins():
            raise KioskError(f"no pin is set in `board.{output}_pin`")
        if output == "relay":
            return self._admit("wiring_test", seconds)
        pulse = partial(self._presenter.test_output, output, seconds)
        return Plan(pulse, f"The {output.replace('_', ' ')} is on for {seconds:g} s.", output)
