"""Gather the faults of many lines, so that they can all be mended at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from kiosk.errors import KioskError
from kiosk.times import AmbiguousDate

MAX_FAULTS_SHOWN = 20


class Faults:
    def __init__(self) -> None:
        self._faults: list[tuple[int, str]] = []

    @contextmanager
    def on_line(self, line: int) -> Iterator[None]:
        try:
            yield
        except KioskError as error:
            self.add(line, error)

    def add(self, line: int, error: KioskError) -> None:
        advice = ", or give --date-order" if isinstance(error, AmbiguousDate) else ""
        self._faults.append((line, f"line {line}: {error}{advice}"))

    def raise_any(self) -> None:
        if self._faults:
            lines = [text for _, text in sorted(self._faults)[:MAX_FAULTS_SHOWN]]
            if more := len(self._faults) - len(lines):
                lines.append(f"and {more} more")
            raise KioskError("\n  ".join(lines))
