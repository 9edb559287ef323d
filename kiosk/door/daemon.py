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
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from kiosk.access import lock
from kiosk.config import Config, SocketName, load_config
from kiosk.door.access_controller import AccessController
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.api.actions import Actions
from kiosk.door.api.followers import Followers
from kiosk.door.api.server import ControlSocket, make_socket_folder
from kiosk.door.api.status import StatusReader
from kiosk.door.async_utils import Timer
from kiosk.door.credentials import HandInput, ReaderInput
from kiosk.door.event_queue import EventQueue
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.presenter import Presenter
from kiosk.door.relay_off import outputs_on_record
from kiosk.door.reporter import Reporter
from kiosk.door.self_enrolment import SelfEnrolment
from kiosk.door.stored.ownership import own_door
from kiosk.door.supervisor import Supervisor
from kiosk.door.systemd import Journal, Notifier
from kiosk.errors import KioskError
from kiosk.hardware.board import Board, open_board
from kiosk.hardware.readings import InputChanged
from kiosk.ipc.messages import EnrolmentNews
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
    notifier = Notifier()
    become_owner_of(config.state_dir)
    with suppress(OSError):  # the sockets try again, and report it
        make_socket_folder(config)
    with own_door(config):
        with outputs_on_record(config), open_board(config) as board:
            asyncio.run(_serve(config, board, command, notifier))
        for name in get_args(SocketName):
            with suppress(OSError):
                config.socket_path(name).unlink()


async def _serve(config: Config, board: Board, command: Sequence[str], notifier: Notifier) -> None:
    await Daemon(config, board, command, notifier).run()


class Daemon:
    """Builds the door's parts, hands each what it uses, and runs them. It needs a running loop."""

    def __init__(
        self, config: Config, board: Board, recogniser: Sequence[str], notifier: Notifier
    ) -> None:
        self._board = board
        self._notifier = notifier
        self._board_timer = Timer(self._read_board)
        self._ended = asyncio.Event()
        self._error: BaseException | None = None

        release, digest = version("hand-kiosk"), zlib.crc32(repr(config).encode())
        self._journal, followers = Journal(), Followers()
        self._bundle = bundle = ActiveBundle(config.state_dir)
        self._events = events = EventQueue(config, bundle, [self._journal.write, followers.tell])
        self._reporter = reporter = Reporter(bundle, events.put)
        reporter.record("started", detail=f"release {release}, configuration {digest:08x}")
        self._latch = latch = Latch(board, config.door, reporter)
        self._modes = modes = Modes(config, latch, bundle, reporter)
        controller = AccessController(config.door, latch, bundle, modes, reporter, followers.send)
        hands = HandInput(controller, bundle)
        self._supervisor = supervisor = Supervisor(
            recogniser,
            config,
            board,
            reporter,
            hands.take,
            controller.clear_result,
            self._hear,
        )
        self._enrolment = enrolment = SelfEnrolment(
            config.state_dir, bundle, modes, controller, supervisor, reporter, followers.has_screen
        )
        self._reader = reader = ReaderInput(controller, bundle, enrolment, config.state_dir)
        self._presenter = presenter = Presenter(
            board, latch, modes, controller, hands, supervisor, enrolment, reporter
        )
        status = StatusReader(
            release, board, latch, modes, bundle, reader, supervisor, presenter, events, reporter
        ).read
        actions = Actions(config, latch, modes, bundle, controller, reader, presenter, reporter)
        self._publish = partial(followers.publish, status)
        self._sockets = [
            ControlSocket(name, config, status, actions, followers, bundle, events, reporter)
            for name in ("look", "act", "display")
        ]

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in ENDING_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                loop.add_signal_handler(number, self._ended.set)
        loop.set_exception_handler(self._handle_loop_error)
        loop.add_reader(self._board, self._read_board)
        recording = asyncio.create_task(self._events.run(self._reporter))
        working = asyncio.create_task(self._work())
        for task in (recording, working):
            task.add_done_callback(self._end_with)
        try:
            await self._ended.wait()
        finally:
            loop.remove_reader(self._board)
            self._board_timer.set(None)
            self._latch.stop()
            working.cancel()
        self._notifier.send("STOPPING=1")
        self._reporter.record("stopped", "error" if self._error else "")
        self._events.close()
        await asyncio.wait([recording, working], timeout=FLUSH_SECONDS)
        self._journal.close()
        if self._error:
            raise self._error

    async def _work(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._recognise())
            for work in (self._bundle.run(self._reporter), self._modes.run(), self._reader.run()):
                tasks.create_task(work)
            await _briefly(self._bundle.loaded, self._modes.loaded)
            tasks.create_task(self._enrolment.run())
            tasks.create_task(self._presenter.run(self._publish))
            for each in self._sockets:
                tasks.create_task(each.run())
            await _briefly(*(each.tried for each in self._sockets))
            self._notifier.send("READY=1")
            await self._tick()

    async def _tick(self) -> None:
        """The watchdog is fed only after the inputs are read and the lock has taken its step."""
        pause = min(TICK_SECONDS, (self._notifier.watchdog_seconds or 3 * TICK_SECONDS) / 3)
        while True:
            self._read_board()
            self._modes.enforce()
            self._latch.apply(lock.Tick())
            self._notifier.send("WATCHDOG=1")
            await asyncio.sleep(pause)

    async def _recognise(self) -> None:
        if unplayable := await self._supervisor.run():
            self._error = KioskError(unplayable)
        while (state := self._latch.state).pulse or state.exit_pulse or state.held_until:
            await asyncio.sleep(0.02)
        self._ended.set()

    def _hear(self, news: EnrolmentNews) -> None:
        self._enrolment.hear(news)

    def _read_board(self) -> None:
        for reading in self._board.read():
            if isinstance(reading, InputChanged):
                self._latch.apply(lock.SetInput(reading.name, reading.active))
            else:
                self._reader.take(reading)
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
