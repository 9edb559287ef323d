"""The lock's state machine. Pure: a state, a stimulus and the monotonic time give a new state."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from kiosk.config import DoorConfig, InputName

# A door pushed at the last moment reaches its contact after the relock, and is not forced.
LATE_PUSH_SECONDS = 0.5


class Pulse(msgspec.Struct, frozen=True):
    """One person's unlock. It ends at `until`, or once the door has opened and shut."""

    by: str
    until: float
    door_opened: bool = False


class LockState(msgspec.Struct, frozen=True, kw_only=True):
    lockdown: bool = False
    pulse: Pulse | None = None
    exit_pulse: Pulse | None = None  # apart, since nothing may cut it short
    held_until: float | None = None
    opening_hours: bool = False
    fire: bool = False
    tamper: bool = False
    opened_at: float | None = None
    pressed_at: float | None = None
    locked_at: float = float("-inf")
    forced_open: bool = False
    held_open: bool = False
    exit_button_stuck: bool = False

    @property
    def unlocked_by(self) -> str | None:
        if self.fire:
            return "fire"
        if pulse := self.exit_pulse or self.pulse:
            return pulse.by
        if self.held_until is not None:
            return "command"
        return "opening_hours" if self.opening_hours and not self.lockdown else None

    @property
    def stands_open(self) -> bool:
        """Whether it is unlocked for all who come, and not just for one person."""
        return replace(self, pulse=None, exit_pulse=None).unlocked_by is not None

    @property
    def alarms(self) -> tuple[str, ...]:
        names = ("fire", "tamper", "forced_open", "held_open", "exit_button_stuck")
        return tuple(name for name in names if getattr(self, name))


class Tick(msgspec.Struct, frozen=True):
    """Time has passed."""


class Admit(msgspec.Struct, frozen=True):
    by: str
    seconds: float


class Hold(msgspec.Struct, frozen=True):
    seconds: float


class Relock(msgspec.Struct, frozen=True):
    """End an admission, a hold and the opening hours."""


class SetLockdown(msgspec.Struct, frozen=True):
    on: bool


class SetOpeningHours(msgspec.Struct, frozen=True):
    on: bool


class SetInput(msgspec.Struct, frozen=True):
    name: InputName
    active: bool


Stimulus = Tick | Admit | Hold | Relock | SetLockdown | SetOpeningHours | SetInput


def starting_state(inputs: dict[InputName, bool], lockdown: bool, now: float) -> LockState:
    """A button found pressed gives no pulse, or a stuck one would unlock at every restart."""
    return LockState(
        lockdown=lockdown,
        fire=inputs.get("fire", False),
        tamper=inputs.get("tamper", False),
        opened_at=now if inputs.get("contact") else None,
        pressed_at=now if inputs.get("exit_button") else None,
    )


def step(state: LockState, stimulus: Stimulus, now: float, door: DoorConfig) -> LockState:
    after = _apply(_expire(state, now), stimulus, now, door)
    if state.unlocked_by and not after.unlocked_by:
        after = replace(after, locked_at=now)
    return replace(
        after,
        held_open=after.opened_at is not None
        and (after.held_open or _passed(_held_open_at(after, door), now)),
        exit_button_stuck=_passed(_stuck_at(after, door), now),
    )


def next_deadline(state: LockState, door: DoorConfig) -> float | None:
    """The next time at which a Tick would change the state."""
    deadlines = [
        *(pulse.until for pulse in (state.pulse, state.exit_pulse) if pulse),
        state.held_until,
        None if state.held_open else _held_open_at(state, door),
        None if state.exit_button_stuck else _stuck_at(state, door),
    ]
    return min((at for at in deadlines if at is not None), default=None)


def events(before: LockState, after: LockState, stimulus: Stimulus) -> Iterator[tuple[str, str]]:
    """The kind and the reason of each event that a step gave rise to."""
    if (before.opened_at is None) != (after.opened_at is None):
        yield "closed" if after.opened_at is None else "opened", ""
    yield from (("alarm", name) for name in after.alarms if name not in before.alarms)
    yield from (("alarm_ended", name) for name in before.alarms if name not in after.alarms)
    # Someone who leaves by the button while the door is unlocked anyway is not an event.
    if after.unlocked_by and not before.unlocked_by:
        yield "unlocked", after.unlocked_by
    elif before.unlocked_by and not after.unlocked_by:
        yield "locked", _reason_for_locking(stimulus)


def _reason_for_locking(stimulus: Stimulus) -> str:
    match stimulus:
        case Relock():
            return "command"
        case SetLockdown(on=True):
            return "lockdown"
        case SetOpeningHours(on=False):
            return "opening_hours_ended"
        case SetInput("contact", False):
            return "door_shut"
        case SetInput("fire", False):
            return "fire_ended"
    return "timeout"


def _passed(deadline: float | None, now: float) -> bool:
    return deadline is not None and deadline <= now


def _held_open_at(state: LockState, door: DoorConfig) -> float | None:
    if state.opened_at is None or state.unlocked_by:
        return None
    return max(state.opened_at, state.locked_at) + door.held_open_seconds


def _stuck_at(state: LockState, door: DoorConfig) -> float | None:
    return None if state.pressed_at is None else state.pressed_at + door.stuck_button_seconds


def _expire(state: LockState, now: float) -> LockState:
    def alive(pulse: Pulse | None) -> Pulse | None:
        return pulse if pulse and pulse.until > now else None

    after = replace(
        state,
        pulse=alive(state.pulse),
        exit_pulse=alive(state.exit_pulse),
        held_until=None if _passed(state.held_until, now) else state.held_until,
    )
    return replace(after, locked_at=now) if state.unlocked_by and not after.unlocked_by else after


def _apply(state: LockState, stimulus: Stimulus, now: float, door: DoorConfig) -> LockState:
    match stimulus:
        case Admit(by, seconds) if not state.lockdown:
            until = max(now + seconds, state.pulse.until if state.pulse else now)
            return replace(state, pulse=Pulse(by, until))
        case Hold(seconds) if not state.lockdown:
            return replace(state, held_until=now + seconds)
        case Relock():
            return replace(state, pulse=None, held_until=None, opening_hours=False)
        case SetLockdown(on=True):
            return replace(state, lockdown=True, pulse=None, held_until=None)
        case SetLockdown(on=False):
            return replace(state, lockdown=False)
        case SetOpeningHours(on):
            return replace(state, opening_hours=on)
        case SetInput(name, active):
            return _apply_input(state, name, active, now, door)
    return state


def _apply_input(
    state: LockState, name: InputName, active: bool, now: float, door: DoorConfig
) -> LockState:
    def opened(pulse: Pulse | None) -> Pulse | None:
        return replace(pulse, door_opened=True) if pulse else None

    def unused(pulse: Pulse | None) -> Pulse | None:
        return pulse if pulse and not pulse.door_opened else None

    match name, active:
        case "fire" | "tamper", _:
            return replace(state, **{name: active})
        case "exit_button", True if state.pressed_at is None:
            return replace(state, pressed_at=now, exit_pulse=Pulse(name, now + door.unlock_seconds))
        case "exit_button", False:
            return replace(state, pressed_at=None)
        case "contact", True if state.opened_at is None:
            return replace(
                state,
                opened_at=now,
                forced_open=not state.unlocked_by and now > state.locked_at + LATE_PUSH_SECONDS,
                pulse=opened(state.pulse),
                exit_pulse=opened(state.exit_pulse),
            )
        case "contact", False:
            return replace(
                state,
                opened_at=None,
                forced_open=False,
                pulse=unused(state.pulse),
                exit_pulse=unused(state.exit_pulse),
            )
    return state
