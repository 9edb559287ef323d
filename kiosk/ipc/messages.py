"""What passes between the door and its recogniser, as JSON lines on the recogniser's stdio.

Times named `*_at` are `time.monotonic()`, which both processes share.
"""

from typing import Annotated, Literal

import msgspec

Hint = Literal[
    "show_hand",
    "closer",
    "further",
    "centre",
    "spread_fingers",
    "face_camera",
    "hold_still",
    "more_light",
    "less_light",
    "one_hand",
    "bend_fingers",
    "open_hand",
    "remove_hand",
]
Proof = Literal["card", "pin", "code"]
CaptureStage = Literal["waiting", "hand", "again", "taken", "stored", "failed", "other_person"]


class Message(msgspec.Struct, frozen=True, tag=True, kw_only=True):
    """A line on a pipe or a socket, tagged with its class name under the key `type`."""


class Heartbeat(Message, frozen=True):
    """Sent at least twice a second, and only while frames arrive."""

    frames_per_second: float
    bundle_number: int | None
    brightness: float
    sharpness: float
    hand_in_view: bool


class Guidance(Message, frozen=True):
    """The one thing that the person should do now. Sent when it changes."""

    hint: Hint


class Verdict(Message, frozen=True):
    """The end of one attempt. It opens nothing until the door has checked its own rules."""

    attempt_id: str
    person_id: str | None
    reason: str
    bundle_number: int | None
    captured_at: float
    usable_hand: bool  # only a refusal of a usable hand adds to the growing delay
    score: float | None = None
    sharpness: float | None = None
    brightness: float | None = None
    detail: str = ""  # a measured value and its limit, never a name
    recognised_id: str | None = None  # whose hand a refusal was of: for the log, never a right
    gesture_waived: bool = False  # the person is excused the fist, so a card or PIN must follow


class Trouble(Message, frozen=True):
    """A part has failed, or works again (`cause` is None)."""

    part: Literal["camera", "bundle", "lamp"]
    cause: str | None


class Flicker(Message, frozen=True):
    """Start or stop switching the lamp in a random pattern."""

    wanted: bool
    is_blind_unlit: bool = False  # the room is dark, so the lamp may go out only for a moment


class NightLight(Message, frozen=True):
    """Keep the lamp lit between attempts, because the corridor is dark, or stop doing so."""

    lit: bool


class SourceEnded(Message, frozen=True):
    """A video file has played to its end."""


class LampTick(Message, frozen=True):
    """The lamp's level from now until the next tick, and the chance that it had of that level."""

    lit: bool
    began_at: float
    chance: Annotated[float, msgspec.Meta(gt=0, le=1)]


class LookForCodes(Message, frozen=True):
    """Whether an invitation with a one-time code is open."""

    wanted: bool


class CodeSeen(Message, frozen=True):
    """The digits of an invitation's QR code."""

    code: str


class StartEnrolment(Message, frozen=True):
    """Take the pictures of the next hand that is raised, and keep them in memory."""

    session: int
    person_id: str
    makes_fist: bool


class CaptureProgress(Message, frozen=True):
    session: int
    stage: CaptureStage
    hint: Hint = "show_hand"
    detail: str = ""  # why it failed


class Agreement(msgspec.Struct, frozen=True, kw_only=True):
    """How and when someone agreed to be enrolled. It is stored with their pictures."""

    invitation_id: str
    proof: Proof
    text_shown: str | None  # None at a door with no screen
    time: float
    clock_trusted: bool


class KeepEnrolment(Message, frozen=True):
    """Seal the pictures with the site's public key, and store them."""

    session: int
    agreement: Agreement
    site_key: bytes


class StopEnrolment(Message, frozen=True):
    """Forget the pictures."""


EnrolmentNews = CodeSeen | CaptureProgress
EnrolmentOrder = LookForCodes | StartEnrolment | KeepEnrolment | StopEnrolment
FromRecogniser = (
    Heartbeat | Guidance | Verdict | Trouble | Flicker | NightLight | SourceEnded | EnrolmentNews
)
ToRecogniser = LampTick | EnrolmentOrder


def encode_line(message: msgspec.Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"
