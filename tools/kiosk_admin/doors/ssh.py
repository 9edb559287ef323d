"""Run `kiosk` on a door through the system's OpenSSH, which brings its own keys and known hosts."""

import os
import shlex
import subprocess
import threading
import time
from collections.abc import Buffer, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import IO, Protocol

from kiosk.errors import KioskError
from kiosk_admin.doors.registry import ADDRESS, DEFAULT_COMMAND, Door

SSH_VARIABLE = "KIOSK_SSH"
DOORS_AT_ONCE = 64
STOP_SECONDS = 0.5
SSH_FAILED = 255
WRONG_USAGE = 2
COMMAND_NOT_FOUND = 127
OPTIONS = ("BatchMode=yes", "ConnectTimeout=8", "ServerAliveInterval=10", "ServerAliveCountMax=3")


class Runner(Protocol):
    """Runs `kiosk` with these words on a door, and returns its answer."""

    def __call__(self, door: Door, *words: str, send: Buffer = b"", seconds: float) -> bytes: ...


def remote_command(door: Door, *words: str) -> list[str]:
    address = ADDRESS.fullmatch(door.address or "")
    if address is None:
        raise KioskError(f"{door.name} has no address: give it one with `door route`")
    try:
        ssh = shlex.split(os.environ.get(SSH_VARIABLE, "")) or ["ssh"]
    except ValueError as error:
        raise KioskError(f"cannot read {SSH_VARIABLE}: {error}") from error
    # ssh keeps the first value of an option, so the user's own come before ours.
    return [
        *ssh,
        "-T",
        *(f"-o{option}" for option in OPTIONS),
        *(["-p", address["port"]] if address["port"] else []),
        "--",
        (address["user"] or "") + address["host"].strip("[]"),
        f"{door.command or DEFAULT_COMMAND} {shlex.join(words)}",
    ]


def start_ssh(command: list[str], stdin: int, stderr: int | IO[bytes]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr)
    except OSError as error:
        raise KioskError(f"cannot run {command[0]}: {error.strerror}; install OpenSSH") from error


def run_on(
    door: Door, *words: str, send: Buffer = b"", seconds: float, stop: threading.Event | None = None
) -> bytes:
    """Return the command's last line of output, since a login script may print before it."""
    command, deadline = remote_command(door, *words), time.monotonic() + seconds
    with _pipe_of(send) as pipe, start_ssh(command, pipe, subprocess.PIPE) as ssh:
        try:
            while time.monotonic() < deadline and not (stop and stop.is_set()):
                with suppress(subprocess.TimeoutExpired):
                    output, errors = ssh.communicate(timeout=min(seconds, STOP_SECONDS))
                    if ssh.returncode:
                        raise KioskError(explain_failure(ssh.returncode, errors))
                    return _last_line(output)
        finally:
            ssh.kill()
    raise KioskError(f"no answer to `kiosk {words[0]}` in {seconds:.0f} seconds")


def on_each[Answer](
    work: Callable[[Door], Answer], doors: Iterable[Door]
) -> Iterator[tuple[Door, Answer | KioskError]]:
    """Work on many doors at once, and yield each answer or fault as it comes."""
    with ThreadPoolExecutor(DOORS_AT_ONCE) as pool:
        pending = {pool.submit(work, door): door for door in doors}
        for future in as_completed(pending):
            door, error = pending.pop(future), future.exception()
            yield door, error if isinstance(error, KioskError) else future.result()


@contextmanager
def _pipe_of(content: Buffer) -> Iterator[int]:
    """Feeds a pipe in one write. `subprocess` would take one for every 4 KB."""
    reading, writing = os.pipe()

    def feed() -> None:
        with suppress(OSError), os.fdopen(writing, "wb") as pipe:  # the door may refuse early
            pipe.write(content)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield reading
    finally:
        os.close(reading)
        feeder.join()


def _last_line(output: bytes) -> bytes:
    return output.strip().rpartition(b"\n")[2]


def explain_failure(exit_code: int, stderr: bytes) -> str:
    said = _last_line(stderr).decode(errors="replace")
    said = said.removeprefix("error: ")[:500] or f"exit code {exit_code}"
    if exit_code == COMMAND_NOT_FOUND:
        return f"{said}; install kiosk there, or give its path with `door route --command`"
    if exit_code == WRONG_USAGE:
        return f"{said} Install the office's release on the door."
    if exit_code != SSH_FAILED:
        return said
    if "Host key verification failed" in said:
        return "its host key is unknown or has changed: log in once with ssh, and check the key"
    if "Permission denied" in said:
        return f"{said} Give the door this computer's SSH key, and load that key into ssh-agent."
    return f"unreachable: {said}"
