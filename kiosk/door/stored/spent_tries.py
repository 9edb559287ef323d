"""How many of the keypad's tries are spent, kept so that a power cut gives a guesser none back.

Each is an empty file, which fits on a full disk. No time is stored: the clock may be wrong.
"""

import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path

from kiosk.access.lockout import PIN_ODDS, PIN_TRIES
from kiosk.door.async_utils import Worker
from kiosk.files import change_empty_files

PREFIXES = ("spent-pin-try-", "spent-pin-odds-")
PATIENCE_SECONDS = 0.5


def _names(state_dir: Path) -> set[str]:
    return {path.name for path in state_dir.iterdir() if path.name.startswith(PREFIXES)}


def _load(state_dir: Path) -> tuple[int, int]:
    """A disk that takes no new file may have missed some tries, so all count as spent."""
    try:
        tempfile.TemporaryFile(dir=state_dir).close()
        names = _names(state_dir)
    except OSError:
        return PIN_TRIES.most, PIN_ODDS.most
    tries, odds = (sum(name.startswith(prefix) for name in names) for prefix in PREFIXES)
    return min(tries, PIN_TRIES.most), min(odds, PIN_ODDS.most)


def _save(state_dir: Path, spent: tuple[int, int]) -> None:
    names = {
        f"{prefix}v1-{number + 1}"
        for prefix, count in zip(PREFIXES, spent, strict=True)
        for number in range(count)
    }
    change_empty_files(state_dir, _names(state_dir), names)


class SpentTries:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._worker = Worker("spent tries")
        self._stored: tuple[int, int] | None = None

    async def load(self) -> tuple[int, int]:
        self._stored = spent = await self._worker.run(_load, self._state_dir)
        return spent

    async def store(self, spent: tuple[int, int]) -> bool:
        """Returns whether it is stored. If not, the keypad goes on from memory."""
        if spent != self._stored:
            self._stored = None
            with suppress(OSError, TimeoutError):
                saving = self._worker.run(_save, self._state_dir, spent)
                await asyncio.wait_for(saving, PATIENCE_SECONDS)
                self._stored = spent
        return spent == self._stored
