"""Show how far a long step has come."""

import sys
import time
from collections.abc import Iterable
from typing import Protocol

LINE_SECONDS = 5


class Track(Protocol):
    def __call__[Item](self, items: Iterable[Item], step: str, total: int) -> Iterable[Item]: ...


def quietly[Item](items: Iterable[Item], step: str, total: int) -> Iterable[Item]:
    return items


def with_progress[Item](items: Iterable[Item], step: str, total: int) -> Iterable[Item]:
    """A bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, step, total, console=Console(stderr=True), transient=True)
        return
    told_at = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - told_at > LINE_SECONDS:
            told_at = time.monotonic()
            print(f"{step}: {done} of {total}", file=sys.stderr)
        yield item
