"""The door's wiring by name: polarity, debouncing and card frames, over either driver."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from kiosk.config import Config, InputName, OutputName
from kiosk.hardware import wiegand
from kiosk.hardware.gpio import GpioPins
from kiosk.hardware.pins import Edge, Pins, Wiring, wiring_of
from kiosk.hardware.readings import InputChanged, Reading, disarmed
from kiosk.hardware.simulated import SimulatedPins, wires_folder
from kiosk.ipc.freshness import FRESH_SECONDS


class Board:
    """Call `read` when `fileno` is readable, and at `next_deadline`."""

    def __init__(
        self,
        pins: Pins,
        wiring: Wiring,
        debounce_seconds: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._pins = pins
        self._wiring = wiring
        self._debounce_seconds = debounce_seconds
        self._clock = clock
        self._input_names = {line.pin: name for name, line in wiring.inputs.items()}
        self._settling: dict[InputName, tuple[bool, float]] = {}  # the new state, and when it holds
        self._bits = ""
        self._frame_ends_at = 0.0
        self.outputs = dict.fromkeys(wiring.outputs, False)
        # A line just pulled up may still read low, and a fire input that did would unlock.
        if wiring.inputs:
            time.sleep(debounce_seconds)
        self.inputs = {name: self._is_active(name) for name in wiring.inputs}

    def switch(self, name: OutputName, on: bool) -> None:
        """Does nothing for an output that is not wired."""
        if (line := self._wiring.outputs.get(name)) and self.outputs[name] != on:
            self._pins.drive(line.pin, line.level(on))
            self.outputs[name] = on

    def fileno(self) -> int:
        return self._pins.fileno()

    def read(self) -> list[Reading]:
        """Judged by the edges' own times, so a press during a busy moment still counts."""
        now = self._clock()
        readings: list[tuple[float, Reading]] = []
        for edge in sorted(self._pins.edges(), key=lambda edge: edge.at):
            readings += self._settled(edge.at)
            self._take(edge)
        readings += self._settled(now)
        for name, active in self.inputs.items():  # an edge may have been lost
            if name not in self._settling and self._is_active(name) != active:
                self._settling[name] = (not active, self._clock() + self._debounce_seconds)
        now = self._clock()  # again, since the door may have been frozen while it read
        late = [reading for at, reading in readings if now - at > FRESH_SECONDS]
        fresh = [reading for at, reading in readings if now - at <= FRESH_SECONDS]
        return [*disarmed(late), *fresh]

    def next_deadline(self) -> float | None:
        deadlines = [at for _, at in self._settling.values()]
        return min([*deadlines, self._frame_ends_at] if self._bits else deadlines, default=None)

    def _is_active(self, name: InputName) -> bool:
        line = self._wiring.inputs[name]
        return line.is_active(self._pins.is_high(line.pin))

    def _take(self, edge: Edge) -> None:
        if name := self._input_names.get(edge.pin):
            active = self._wiring.inputs[name].is_active(edge.high)
            self._settling[name] = (active, edge.at + self._debounce_seconds)
        elif edge.pin in self._wiring.wiegand_pins and not edge.high:
            bit = self._wiring.wiegand_pins.index(edge.pin)
            self._bits = f"{self._bits}{bit}"[: wiegand.MOST_BITS]
            self._frame_ends_at = edge.at + wiegand.FRAME_GAP_SECONDS

    def _settled(self, now: float) -> Iterator[tuple[float, Reading]]:
        for name, (active, at) in list(self._settling.items()):
            if at <= now:
                del self._settling[name]
                if self.inputs[name] != active:
                    self.inputs[name] = active
                    yield at, InputChanged(name, active)
        if self._bits and self._frame_ends_at <= now:
            bits, self._bits = self._bits, ""
            yield self._frame_ends_at, wiegand.decode(bits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A Pi goes on driving a line that is released, so put each one at rest first."""
        try:
            for line in self._wiring.outputs.values():
                self._pins.drive(line.pin, line.high_at_rest)
        finally:
            self._pins.close()


def claim_pins(driver: str, chip: str | None, folder: Path, wiring: Wiring) -> Pins:
    return GpioPins(chip, wiring) if driver == "gpiod" else SimulatedPins(folder, wiring)


def open_board(config: Config) -> Board:
    """Use it in a `with` block."""
    wiring = wiring_of(config.board)
    pins = claim_pins(config.board.driver, config.board.chip, wires_folder(config), wiring)
    return Board(pins, wiring, config.board.debounce_seconds)
