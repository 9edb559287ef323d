"""Keeps one recogniser alive. One that dies, hangs or talks nonsense is replaced."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from kiosk.config import Config
from kiosk.door.async_utils import Worker
from kiosk.door.lamp import LampDriver
from kiosk.door.reporter import Reporter
from kiosk.hardware.board import Board
from kiosk.ipc import messages
from kiosk.ipc.handover import hand_over

START_SECONDS = 30.0
SILENCE_SECONDS = 4.0
STEADY_SECONDS = 4.0  # longer than a camera takes to be caught repeating one frame
PAUSE_SECONDS = (0.1, 5.0)  # before a restart: the first, doubling up to the second
FILE_RESTARTS = 2  # a camera's recogniser has no limit

Process = subprocess.Popen[bytes]
DECODER = msgspec.json.Decoder(messages.FromRecogniser)


class RecogniserFailed(Exception):
    """Its text completes "the recogniser ..."."""


async def _next_message(lines: asyncio.StreamReader, deadline: float) -> messages.FromRecogniser:
    try:
        async with asyncio.timeout_at(deadline):
            await asyncio.sleep(0)  # a flood of lines must not starve the relock
            return DECODER.decode(await lines.readuntil())
    except TimeoutError as error:
        raise RecogniserFailed("has hung, or its camera has, and is being replaced") from error
    except (ValueError, asyncio.LimitOverrunError, msgspec.DecodeError) as error:
        cause = f"sent a message that makes no sense ({error}), and is being replaced"
        raise RecogniserFailed(cause) from error
    except asyncio.IncompleteReadError as error:
        cause = "has stopped, and is being replaced; if this repeats, see the journal"
        raise RecogniserFailed(cause) from error


def _start(command: Sequence[str], config: Config) -> Process:
    environment = {key: text for key, text in os.environ.items() if key != "NOTIFY_SOCKET"}
    environment |= hand_over(config)
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, bufsize=0, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
    )
    assert process.stdin
    os.set_blocking(process.stdin.fileno(), False)
    if os.getpriority(os.PRIO_PROCESS, 0) < 0:  # the door's own priority is not for the models
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 0)
    return process


def _end(process: Process) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    assert process.stdin
    process.stdin.close()
    with suppress(subprocess.TimeoutExpired):  # a driver can hold a process past SIGKILL
        process.wait(1.0)


class Supervisor:
    def __init__(
        self,
        command: Sequence[str],
        config: Config,
        board: Board,
        reporter: Reporter,
        take_verdict: Callable[[messages.Verdict], None],
        on_attempt: Callable[[], None],
        on_enrolment: Callable[[messages.EnrolmentNews], None],
    ) -> None:
        self.process: Process | None = None
        self.heartbeat: messages.Heartbeat | None = None
        self.hint: messages.Hint = "show_hand"
        self.restarts = 0
        self._command = command
        self._config = config
        self._reporter = reporter
        self._take_verdict = take_verdict
        self._on_attempt = on_attempt
        self._on_enrolment = on_enrolment
        self._worker = Worker("recogniser")
        self._first_beat_at = 0.0
        self._pause_seconds = PAUSE_SECONDS[0]
        self._lamp = LampDriver(board, self.send)

    @property
    def attempt_running(self) -> bool:
        """Whether someone is being coached."""
        return self.hint not in ("show_hand", "remove_hand")

    async def run(self) -> str | None:
        """Returns only for a video file: at its end, or with why it cannot be played."""
        while cause := await self._run_once():
            camera_fault = self._reporter.faults.get("camera")  # it leaves on purpose after one
            if camera_fault is None:
                self._reporter.set_fault("recogniser", f"the recogniser {cause}")
            if self._config.camera.is_file:
                if camera_fault:
                    return camera_fault.cause
                if self.restarts == FILE_RESTARTS:
                    return f"the recogniser failed {FILE_RESTARTS + 1} times on this video file"
            await asyncio.sleep(self._pause_seconds)
            self._pause_seconds = min(self._pause_seconds * 2, PAUSE_SECONDS[1])
            self.restarts += 1
        return None

    async def _run_once(self) -> str | None:
        try:
            process = self.process = await self._worker.run(_start, self._command, self._config)
        except OSError as error:
            return f"cannot be started: {error}"
        try:
            await self._listen(process)
            return None
        except RecogniserFailed as failure:
            return str(failure)
        finally:
            self.process = self.heartbeat = None
            self.hint = "show_hand"
            self._lamp.switch_off()
            self._reporter.changed.set()
            await self._worker.run(_end, process)

    async def _listen(self, process: Process) -> None:
        lines, deadline = asyncio.StreamReader(), time.monotonic() + START_SECONDS
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(lines), process.stdout
        )
        try:
            while (message := await _next_message(lines, deadline)) != messages.SourceEnded():
                if isinstance(message, messages.Heartbeat):
                    deadline = time.monotonic() + SILENCE_SECONDS
                self._hear(message)
        finally:
            pipe.close()

    def _hear(self, message: messages.FromRecogniser) -> None:
        match message:
            case messages.Verdict():
                self._take_verdict(message)
            case messages.Heartbeat():
                self._take_heartbeat(message)
            case messages.Guidance(hint):
                self.hint = hint
                if self.attempt_running:
                    self._on_attempt()
            case messages.CodeSeen() | messages.CaptureProgress():
                self._on_enrolment(message)
            case messages.Flicker() | messages.NightLight():
                self._lamp.hear(message)
            case messages.Trouble(part, cause) if cause or part != "camera":
                self._reporter.set_fault(part, cause, seen_by="recogniser")
        self._reporter.changed.set()

    def _take_heartbeat(self, heartbeat: messages.Heartbeat) -> None:
        now = time.monotonic()
        if self.heartbeat is None:
            self._first_beat_at = now
        self.heartbeat = heartbeat
        if now >= self._first_beat_at + STEADY_SECONDS:
            self._pause_seconds = PAUSE_SECONDS[0]
            self._reporter.set_fault("camera", None, seen_by="recogniser")
            self._reporter.set_fault("recogniser", None)

    def send(self, message: messages.ToRecogniser) -> None:
        if self.process and self.process.stdin:
            with suppress(OSError):  # a recogniser that does not read is about to be replaced
                self.process.stdin.write(messages.encode_line(message))
