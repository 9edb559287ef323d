"""How the door's one loop waits without ever blocking."""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any


class Worker:
    """Threads for one kind of blocking work, so that a hang in it holds up nothing else."""

    def __init__(self, name: str, threads: int = 1) -> None:
        self._executor = ThreadPoolExecutor(threads, name)

    def run[Result](self, work: Callable[..., Result], *arguments: Any) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._executor, work, *arguments)


class Timer:
    """At most one pending call. The loop's clock is `time.monotonic`."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._call = call
        self._handle: asyncio.TimerHandle | None = None

    def set(self, at: float | None) -> None:
        if self._handle:
            self._handle.cancel()
        self._handle = None if at is None else asyncio.get_running_loop().call_at(at, self._call)


async def woken(event: asyncio.Event, seconds: float) -> None:
    """Wait for the event, or for so long, and make it ready for the next time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()


async def next_client(listener: socket.socket) -> socket.socket:
    """It always waits a turn, so that a flood of clients cannot starve the relock.

    asyncio's `sock_accept` raises in the loop if it is cancelled just as a client comes.
    """
    loop, knocked = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, knocked.set)
    try:
        while True:
            await knocked.wait()
            knocked.clear()
            with suppress(BlockingIOError):
                client, _ = listener.accept()
                client.setblocking(False)
                return client
    finally:
        loop.remove_reader(listener)
