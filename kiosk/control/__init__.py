"""The control protocol: one request on a connection, then its answers, as JSON lines.

Whoever can open the `look` socket may send a Question. The `act` socket takes an Action too.
The `display` socket takes only a Follow, and answers it with nothing but Display.
"""

from datetime import datetime
from typing import Annotated, Literal

import msgspec

from kiosk.config import InputName, OutputName
from kiosk.events.record import Alarm, Event, EventQuery, Part
from kiosk.ipc.messages import Heartbeat, Hint, Message

Signal = Literal[
    "ready",
    "working",  # a hand is in view, or a PIN is being checked, or the panel is being asked
    "granted",
    "refused",
    "unlocked",  # by something other than a person's credentials
    "need_hand",
    "need_card_or_pin",
    "wait",  # the growing delay; cards still work
    "lockdown",
    "out_of_order",
    "enrol_offer",  # someone who is invited to enrol has shown their card, PIN or code
    "enrol_again",  # they are to show their hand once more
    "enrol_confirm",  # they are to show the card, PIN or code again
    "enrolled",
    "enrol_failed",
]
Label = Annotated[str, msgspec.Meta(max_length=200)]


class Display(Message, frozen=True, kw_only=True):
    """What the person at the door is told. The lights show the same signal."""

    signal: Signal
    hint: Hint = "show_hand"
    person: str | None = None  # with "granted", "enrol_offer" and "enrol_confirm"
    reason: str = ""  # with "refused"
    wait_seconds: int = 0  # with "wait"; counts down
    consent_text: str = ""  # with "enrol_offer" and "enrol_confirm"
    by_code: bool = False  # with those two: the person has a one-time code, not a card or PIN


class Fault(msgspec.Struct, frozen=True):
    part: Part
    cause: str
    since: datetime


class Status(Message, frozen=True, kw_only=True):
    release: str
    door_name: str | None
    pid: int
    uptime_seconds: float
    unlocked: bool
    unlocked_by: str | None
    unlocked_until: datetime | None  # set by `kiosk unlock --until`
    lockdown: bool
    hours_ended: bool  # the opening hours now running were ended early
    blocked: tuple[str, ...]  # names
    inputs: dict[InputName, bool]  # those that are wired; True is pressed, open or in alarm
    outputs: dict[OutputName, bool]  # those that are wired
    alarms: tuple[Alarm, ...]
    faults: tuple[Fault, ...]
    camera: Heartbeat | None  # None while no frames arrive
    recogniser_pid: int | None
    recogniser_restarts: int
    bundle_number: int | None
    bundle_built: datetime | None
    people: int
    clock_trusted: bool
    clock_reason: str
    clock_matters: bool  # this door has opening hours, or someone with time limits
    log_id: str | None  # changes when a damaged log is replaced, and event ids start again
    last_event_id: int
    display: Display
    keypad_wait_seconds: int = 0  # over 0 while wrong PINs have locked the keypad
    fewest_pin_digits: int = 0  # that a PIN needs to open this door by itself


class Logged(Message, frozen=True):
    """A new event. One with an `id` is on the disk; one without is sent again once it is."""

    event: Event


class Events(Message, frozen=True):
    """A page of the answer to AskEvents. An empty page is the last."""

    events: list[Event]


class Credential(Message, frozen=True, kw_only=True):
    """A recognised person's card, for the panel. It needs a PanelAnswer."""

    request_id: int
    card: int  # the Wiegand data bits: facility << 16 | number
    asked_at: float  # monotonic; a link that was frozen must not pass on an old card


class Done(Message, frozen=True):
    text: str


class Refused(Message, frozen=True):
    text: str


class AskStatus(Message, frozen=True):
    """Answered by one Status."""


class AskEvents(Message, frozen=True):
    query: EventQuery


class Follow(Message, frozen=True):
    """Answered by Status and Display, now and on each change, and Logged for each new event.

    A Status comes every two seconds at the least. A client that falls behind is dropped.
    """

    credentials: bool = False  # also each Credential; needs the `act` socket


class Action(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Answered by Done or Refused, and logged with the user who sent it."""

    via: Label = ""  # the program that acts for someone else, such as "mqtt"
    # Monotonic, and set by DoorClient. Without a fresh one, an action can only shut people out.
    asked_at: float | None = None


class Unlock(Action, frozen=True):
    """Once, or until a time, or for so many seconds."""

    until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None


class EndUnlock(Action, frozen=True):
    """Lock now, and return to normal. Opening hours resume with their next window."""


class ResumeHours(Action, frozen=True):
    """Keep opening hours that were ended early. Those that never close have no next window."""


class Lockdown(Action, frozen=True):
    on: bool


class Block(Action, frozen=True):
    person: Label  # a name or an id
    on: bool = True


class PulseOutput(Action, frozen=True):
    """For the wiring test: this output alone is on for a moment. The relay's pulse unlocks."""

    output: OutputName
    seconds: Annotated[float, msgspec.Meta(gt=0, le=10)] = 1.0


class Clear(Action, frozen=True):
    """End the wait after wrong PINs and cards, or the lockdown of a door that has lost state."""

    what: Literal["keypad", "lost_state"]


class PanelAnswer(Action, frozen=True):
    request_id: int
    granted: bool


Question = AskStatus | AskEvents | Follow
AnyAction = Unlock | EndUnlock | ResumeHours | Lockdown | Block | Clear | PulseOutput | PanelAnswer
Request = Question | AnyAction
Update = Status | Display | Logged | Credential
Answer = Update | Events | Done | Refused
