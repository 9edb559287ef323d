"""Show a long list a page at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from kiosk_admin.operations.logs.periods import PAGE_SIZE
from kiosk_admin.web.visit import Visit


def first_row(visit: Visit) -> int:
    """Of the page that the address asks for."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text := visit.form["from"]) else 0


@dataclass(frozen=True)
class Pager:
    first: int
    total: int
    size: int = PAGE_SIZE

    @classmethod
    def of(cls, visit: Visit, total: int) -> Self:
        return cls(first_row(visit) if first_row(visit) < total else 0, total)

    @property
    def end(self) -> int:
        return min(self.first + self.size, self.total)

    def part_of[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.first : self.end]
