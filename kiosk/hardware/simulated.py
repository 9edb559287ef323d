"""A board made of two files. Like a Pi, it goes on driving its outputs after its owner dies.

board.levels   a byte for each pin, a count of output changes, and a ring of the latest ones
board.edges    a named pipe, on which other processes send the edges of inputs
"""

import fcntl
import os
import struct
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path

from kiosk.config import Config, InputName, OutputName
from kiosk.errors import KioskError
from kiosk.files import make_private_folder
from kiosk.hardware import wiegand
from kiosk.hardware.pins import Edge, Wiring, wiring_of

LEVELS_FILE = "board.levels"
EDGES_FILE = "board.edges"
LEVELS = {b"L": False, b"H": True}
COUNT_OFFSET = 64
RING_OFFSET = 72
RING_EDGES = 1024
EDGE = struct.Struct("<B?d")


def wires_folder(config: Config) -> Path:
    return config.socket_dir or config.state_dir


class Levels:
    """The file of levels, which the board and whoever works its switches both open."""

    def __init__(self, folder: Path) -> None:
        make_private_folder(folder)
        self.descriptor = os.open(folder / LEVELS_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        self.close = weakref.finalize(self, os.close, self.descriptor)  # wires need no closing

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self.descriptor, size, offset).ljust(size, b"\0")

    def _write(self, offset: int, content: bytes) -> None:
        with suppress(OSError):  # a full disk does not stop a real pin either
            os.pwrite(self.descriptor, content, offset)

    def get(self, pin: int) -> bool | None:
        """None for a pin that nothing has driven yet."""
        return LEVELS.get(self._read(pin, 1))

    def put(self, pin: int, high: bool) -> None:
        self._write(pin, b"H" if high else b"L")

    def _count(self) -> int:
        return int.from_bytes(self._read(COUNT_OFFSET, 8))

    def remember(self, edge: Edge) -> None:
        count = self._count()
        place = RING_OFFSET + count % RING_EDGES * EDGE.size
        self._write(place, EDGE.pack(edge.pin, edge.high, edge.at))
        self._write(COUNT_OFFSET, ((count + 1) % 2**64).to_bytes(8))

    def history(self) -> list[Edge]:
        count = self._count()
        ring = list(EDGE.iter_unpack(self._read(RING_OFFSET, RING_EDGES * EDGE.size)))
        return [Edge(*ring[n % RING_EDGES]) for n in range(max(0, count - RING_EDGES), count)]


class SimulatedPins:
    def __init__(self, folder: Path, wiring: Wiring) -> None:
        try:
            self._connect(folder)
        except BlockingIOError as error:
            raise KioskError(f"another program holds the simulated board in {folder}") from error
        except OSError:  # a real board needs no disk, so this one runs unobserved without it
            with tempfile.TemporaryDirectory() as scratch:
                self._connect(Path(scratch))
        self._at_rest = {line.pin: line.high_at_rest for line in wiring.inputs.values()}
        for line in wiring.outputs.values():
            self.drive(line.pin, line.high_at_rest)

    def _connect(self, folder: Path) -> None:
        self._levels = Levels(folder)
        fcntl.flock(self._levels.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        pipe = self._pipe_path = folder / EDGES_FILE
        if not pipe.is_fifo():
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe, 0o600)
        self._pipe = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)

    def fileno(self) -> int:
        return self._pipe

    def edges(self) -> list[Edge]:
        try:
            packed = os.read(self._pipe, EDGE.size * RING_EDGES)
        except BlockingIOError:
            return []
        return [Edge(*fields) for fields in EDGE.iter_unpack(packed)]

    def is_high(self, pin: int) -> bool:
        level = self._levels.get(pin)
        return self._at_rest[pin] if level is None else level

    def drive(self, pin: int, high: bool) -> None:
        if self._levels.get(pin) != high:
            self._levels.remember(Edge(pin, high, time.monotonic()))
            self._levels.put(pin, high)

    def close(self) -> None:
        with suppress(OSError):
            self._pipe_path.unlink()
        os.close(self._pipe)
        self._levels.close()


class SimulatedWires:
    """The far side of the simulated board: its switches, its reader and a meter on its outputs."""

    def __init__(self, config: Config) -> None:
        self._folder = wires_folder(config)
        self._wiring = wiring_of(config.board)
        self._levels = Levels(self._folder)

    def is_high(self, pin: int) -> bool | None:
        return self._levels.get(pin)

    def output(self, name: OutputName) -> bool:
        line = self._wiring.outputs[name]
        return self.is_high(line.pin) == line.level(True)

    def changes(self, name: OutputName) -> list[tuple[bool, float]]:
        """An output's latest switchings, from the first time it came on, with monotonic times."""
        line = self._wiring.outputs[name]
        edges = [edge for edge in self._levels.history() if edge.pin == line.pin]
        changes = [(line.is_active(edge.high), edge.at) for edge in edges]
        return changes[1:] if changes and not changes[0][0] else changes

    def drive(self, pin: int, high: bool) -> None:
        self._levels.put(pin, high)
        self._send([Edge(pin, high, time.monotonic())])

    def set_input(self, name: InputName, active: bool) -> None:
        line = self._wiring.inputs[name]
        self.drive(line.pin, line.level(active))

    def send_bits(self, bits: str) -> None:
        now = time.monotonic()
        self._send([Edge(self._wiring.wiegand_pins[int(bit)], False, now) for bit in bits])
        time.sleep(wiegand.FRAME_GAP_SECONDS * 1.1)

    def present_card(self, number: int) -> None:
        self.send_bits(wiegand.card_bits(number))

    def type_keys(self, keys: str) -> None:
        for key in keys:
            self.send_bits(wiegand.key_bits(key))

    def _send(self, edges: list[Edge]) -> None:
        with suppress(OSError):  # with no owner on the board, edges go unseen
            pipe = os.open(self._folder / EDGES_FILE, os.O_WRONLY | os.O_NONBLOCK)
            with os.fdopen(pipe, "wb", buffering=0) as file:
                file.write(b"".join(EDGE.pack(edge.pin, edge.high, edge.at) for edge in edges))
