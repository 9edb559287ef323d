"""How many of the keypad's tries are spent, kept so that a power cut gives a guesser none back.

Each is an empty file, which fits on a full disk. No time is stored: the clock may be wrong.
"""

import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path

from kiosk.access.lockout import PIN_TRIES
from kiosk.door.async_utils import Worker
from kiosk.files import change_empty_files

PREFIX = "spent-pin-try-"
PATIENCE_SECONDS = 0.5


def _names(state_dir: Path) -> set[str]:
    return {path.name for path in state_dir.iterdir() if path.name.startswith(PREFIX)}


def _load(state_dir: Path) -> int:
    """A disk that takes no new file may have missed some tries, so all count as spent."""
    try:
        tempfile.TemporaryFile(dir=state_dir).close()
        return min(len(_names(state_dir)), PIN_TRIES.most)
    except OSError:
        return PIN_TRIES.most


def _save(state_dir: Path, count: int) -> None:
    names = {f"{PREFIX}v1-{number + 1}" for number in range(count)}
    change_empty_files(state_dir, _names(state_dir), names)


class SpentTries:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._worker = Worker("spent tries")
        self._stored: int | None = None

    async def load(self) -> int:
        self._stored = count = await self._worker.run(_load, self._state_dir)
        return count

    async def store(self, count: int) -> None:
        """The keypad goes on from memory if the disk fails, which the log's fault reports."""
        if count != self._stored:
            self._stored = None
            with suppress(OSError, TimeoutError):
                saving = self._worker.run(_save, self._state_dir, count)
                await asyncio.wait_for(saving, PATIENCE_SECONDS)
                self._stored = count
