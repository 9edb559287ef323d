"""The door process: one loop that owns the pins, and never blocks.

Disks, hashing and process starts run on worker threads. Any unforeseen error ends the process
with the relay off, and systemd starts it again.
"""

import asyncio
import signal
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from kiosk.access import lock
from kiosk.config import Config, SocketName, load_config
from kiosk.door.api.server import ControlSocket, make_socket_folder
from kiosk.door.async_utils import Timer
from kiosk.door.ownership import own_door
from kiosk.door.parts import Parts
from kiosk.door.presenter import Presenter
from kiosk.door.relay_off import outputs_on_record
from kiosk.door.reporter import Reporter
from kiosk.door.systemd import Journal, Notifier
from kiosk.errors import KioskError
from kiosk.hardware.board import Board, open_board
from kiosk.hardware.readings import InputChanged
from kiosk.privileges import become_owner_of

TICK_SECONDS = 1.0
LOAD_SECONDS = 1.5  # a disk that is slower than this is not waited for
FLUSH_SECONDS = 2.5
# Ctrl-Z too, which would freeze the door with its relay on.
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


def run_door(config_path: Path, recogniser: Sequence[str] | None = None) -> None:
    """Run until SIGTERM or Ctrl-C, or until a video file has played and the door has locked."""
    config = load_config(config_path)
    if config.camera.is_file and config.board.driver != "simulated":
        raise KioskError(
            "`camera.source` is a video file and `board.driver` is a real board, so a forgotten "
            'clip could open a real door; use a camera, or driver = "simulated"'
        )
    command = recogniser or [sys.executable, "-Pm", "kiosk.recogniser", str(config_path.resolve())]
    notifier, release = Notifier(), version("hand-kiosk")
    become_owner_of(config.state_dir)
    with suppress(OSError):  # the sockets try again, and report it
        make_socket_folder(config)
    with own_door(config):
        with outputs_on_record(config), open_board(config) as board:
            asyncio.run(Daemon(config, board, command, notifier, release).run())
        for name in get_args(SocketName):
            with suppress(OSError):
                config.socket_path(name).unlink()


class Daemon:
    def __init__(
        self,
        config: Config,
        board: Board,
        recogniser: Sequence[str],
        notifier: Notifier,
        release: str,
    ) -> None:
        self._config = config
        self._board = board
        self._recogniser = recogniser
        self._notifier = notifier
        self._release = release
        self._board_timer = Timer(self._read_board)
        self._ended = asyncio.Event()
        self._error: BaseException | None = None

    async def run(self) -> None:
        loop, journal, reporter = asyncio.get_running_loop(), Journal(), Reporter()
        for number in ENDING_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                loop.add_signal_handler(number, self._ended.set)
        loop.set_exception_handler(self._handle_loop_error)
        digest = zlib.crc32(repr(self._config).encode())
        reporter.record("started", detail=f"release {self._release}, configuration {digest:08x}")
        parts = self._parts = Parts(self._config, self._board, reporter, self._recogniser)
        reporter.listeners += [journal.write, parts.followers.tell]
        loop.add_reader(self._board, self._read_board)
        recording = asyncio.create_task(parts.recorder.run())
        working = asyncio.create_task(self._work())
        for task in (recording, working):
            task.add_done_callback(self._end_with)
        try:
            await self._ended.wait()
        finally:
            loop.remove_reader(self._board)
            self._board_timer.set(None)
            parts.latch.stop()
            working.cancel()
        self._notifier.send("STOPPING=1")
        reporter.record("stopped", "error" if self._error else "")
        parts.recorder.close()
        await asyncio.wait([recording, working], timeout=FLUSH_SECONDS)
        journal.close()
        if self._error:
            raise self._error

    async def _work(self) -> None:
        parts = self._parts
        presenter = Presenter(parts, self._release)
        sockets = [ControlSocket("look", parts, presenter), ControlSocket("act", parts, presenter)]
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._recognise())
            for work in (parts.knowledge.run(), parts.modes.run(), parts.reader.run()):
                tasks.create_task(work)
            await _briefly(parts.knowledge.loaded, parts.modes.loaded)
            for work in (presenter.run(), *(each.run() for each in sockets)):
                tasks.create_task(work)
            await _briefly(*(each.tried for each in sockets))
            self._notifier.send("READY=1")
            await self._tick()

    async def _tick(self) -> None:
        """The watchdog is fed only after the inputs are read and the lock has taken its step."""
        pause = min(TICK_SECONDS, (self._notifier.watchdog_seconds or 3 * TICK_SECONDS) / 3)
        while True:
            self._read_board()
            self._parts.modes.enforce()
            self._parts.latch.apply(lock.Tick())
            self._notifier.send("WATCHDOG=1")
            await asyncio.sleep(pause)

    async def _recognise(self) -> None:
        parts = self._parts
        if unplayable := await parts.supervisor.run():
            self._error = KioskError(unplayable)
        while (state := parts.latch.state).pulse or state.exit_pulse or state.held_until:
            await asyncio.sleep(0.02)
        self._ended.set()

    def _read_board(self) -> None:
        parts = self._parts
        for reading in self._board.read():
            if isinstance(reading, InputChanged):
                parts.latch.apply(lock.SetInput(reading.name, reading.active))
            else:
                parts.reader.take(reading)
        self._board_timer.set(self._board.next_deadline())

    def _end_with(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            self._error = self._error or task.exception()
        self._ended.set()

    def _handle_loop_error(
        self, loop: asyncio.AbstractEventLoop, context: dict[str, object]
    ) -> None:
        """A timer that has failed may be the relock's. A client's failure is only reported."""
        error = context.get("exception")
        if "handle" in context and isinstance(error, BaseException):
            self._error = error
            self._ended.set()
        elif not isinstance(error, OSError):
            loop.default_exception_handler(context)


async def _briefly(*events: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LOAD_SECONDS):
            for event in events:
                await event.wait()
