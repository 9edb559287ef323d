"""Walk a technician through each output and input. The daemon does the switching, and logs it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Protocol

from kiosk.config import Config, InputName, OutputName
from kiosk.control import Logged, PulseOutput, Status, Update
from kiosk.control_client import DoorClient
from kiosk.diagnostics.checks.status import INPUT_STATES
from kiosk.diagnostics.finding import Finding, fault_from
from kiosk.errors import KioskError
from kiosk.hardware.pins import wiring_of
from kiosk.recogniser.recording import record_attempt

READER = "reader"
PULSE_SECONDS = 2.0
SHOW_HAND = (
    "Hold your open hand still before the camera for five seconds, and do not close it. "
    "The lamp will flash, and the door will refuse the hand."
)
HOW_TO_WORK: dict[InputName, tuple[str, str]] = {
    "exit_button": ("Press and hold the exit button. It unlocks the door.", "Let go."),
    "contact": ("Unlock the door from inside, and open it.", "Shut the door."),
    "fire": ("Trip the fire input. It unlocks the door.", "Reset the fire input."),
    "tamper": ("Open the case. It sounds the alarm.", "Shut the case."),
}


class Technician(Protocol):
    def tell(self, text: str) -> None: ...

    def ask(self, question: str) -> bool: ...


def wired_parts(config: Config) -> list[str]:
    wiring = wiring_of(config.board)
    return [*wiring.outputs, *wiring.inputs, *[READER] * bool(wiring.wiegand_pins)]


class WiringTest:
    def __init__(self, config: Config, technician: Technician, wait_seconds: float) -> None:
        self._config = config
        self._pins = config.board.pins()
        self._door = DoorClient(config)
        self._technician = technician
        self._wait_seconds = wait_seconds

    def run(self, parts: Sequence[str]) -> Iterator[Finding]:
        status = self._door.status()
        for part in parts:
            if part in status.outputs:
                yield self._try_output(part)
            elif part in status.inputs:
                yield self._try_input(part)
            elif part == READER:
                yield self._try_reader()
            else:
                yield Finding(part, "fault", "the daemon does not know this part", "restart it")

    def _try_output(self, name: OutputName) -> Finding:
        pin, spoken = f"GPIO {self._pins[name]}", name.replace("_", " ")
        remedy = f"check its wires, its supply and `board.{name}_pin`"
        question = f"Was the {spoken}, and only that, on for {PULSE_SECONDS:g} s?"
        if name == "relay":
            remedy += "; if it works the wrong way round, change `board.relay_active_low`"
            question = "Did the lock release, and is it locked again?"
            if not self._technician.ask(f"Unlock the door for {PULSE_SECONDS:g} s?"):
                return Finding(name, "warning", "skipped", "run `kiosk wiring-test relay`")
        else:
            self._technician.tell(f"Now the {spoken}.")
        try:
            self._door.act(PulseOutput(name, PULSE_SECONDS))
        except KioskError as error:
            return fault_from(name, error, "mend that, and test again")
        time.sleep(PULSE_SECONDS)
        if not self._technician.ask(question):
            return Finding(name, "fault", f"did not follow {pin}", remedy)
        return self._measure_lamp(pin) if name == "lamp" else Finding(name, "ok", f"works on {pin}")

    def _measure_lamp(self, pin: str) -> Finding:
        from kiosk.diagnostics.lamp_strength import judge_lamp  # it loads OpenCV

        unmeasured = f"works on {pin}, but its strength was not measured"
        if not self._config.recognition.liveness:
            remedy = "remove `recognition.liveness`, since without it the lamp is never used"
            return Finding("lamp", "warning", unmeasured, remedy)
        try:
            recording = record_attempt(
                self._config, self._wait_seconds, lambda: self._technician.tell(SHOW_HAND)
            )
        except KioskError as error:
            remedy = "mend that, and run `kiosk wiring-test lamp`"
            return Finding("lamp", "warning", f"{unmeasured}: {error}", remedy)
        return judge_lamp(recording)

    def _try_input(self, name: InputName) -> Finding:
        pin, spoken = f"GPIO {self._pins[name]}", name.replace("_", " ")
        rest, active = INPUT_STATES[name]
        work, release = HOW_TO_WORK[name]
        check = f"check its wires to {pin} and to ground"

        def reads(state: bool) -> Callable[[Update], bool]:
            return lambda update: isinstance(update, Status) and update.inputs[name] == state

        if self._door.status().inputs[name] and not self._wait(
            f"The {spoken} reads {active}. {release}", reads(False)
        ):
            remedy = f"{check}, or change `board.{name}_normally_closed`"
            return Finding(name, "fault", f"reads {active} when it should be {rest}", remedy)
        if not self._wait(work, reads(True)):
            return Finding(name, "fault", f"stayed {rest} for {self._wait_seconds:g} s", check)
        if not self._wait(release, reads(False)):
            return Finding(
                name, "fault", f"stayed {active}", "free the switch, or look for a short"
            )
        return Finding(name, "ok", f"works on {pin}")

    def _try_reader(self) -> Finding:
        def is_card(update: Update) -> bool:
            return isinstance(update, Logged) and "card" in update.event.reason

        # A card that the door does not know always leaves one event, and never unlocks.
        read = self._wait("Hold a card that is not enrolled to the reader.", is_card)
        remedy = "check the reader's supply and ground, and that D0 and D1 are not swapped"
        if not isinstance(read, Logged):
            return Finding(READER, "fault", f"no card in {self._wait_seconds:g} s", remedy)
        if read.event.reason == "unreadable_card":
            return Finding(READER, "fault", read.event.detail, remedy)
        return Finding(READER, "ok", "reads cards")

    def _wait(self, instruction: str, wanted: Callable[[Update], bool]) -> Update | None:
        deadline = time.monotonic() + self._wait_seconds
        with closing(self._door.follow()) as updates:
            update = next(updates)  # listening has begun, so a quick hand is not missed
            self._technician.tell(instruction)
            while not wanted(update):
                if time.monotonic() > deadline:
                    return None
                update = next(updates)
        return update
