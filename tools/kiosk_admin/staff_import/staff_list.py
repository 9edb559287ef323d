"""Read a staff list's rows as people and their details."""

import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.times import AmbiguousDate, common_orders
from kiosk_admin.site.details import Details, parse_details
from kiosk_admin.site.fields import split_cards, staff_key
from kiosk_admin.site.named import clean_name, is_none
from kiosk_admin.staff_import.sheet import Row

MAX_FAULTS_SHOWN = 20
MAX_STATUSES_SHOWN = 10
_NOT_ACTIVE = re.compile(
    r"\b(suspended|revoked|(in|not|non)\W?active|deactivated|disabled|blocked|expired|terminated"
    r"|dismissed|resigned|retired|former|left|leaver)\b"
)


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    details: Details
    suspended: bool

    @property
    def staff_key(self) -> str | None:
        number = self.details.get("staff_number")
        return staff_key(number) if number else None


class Faults:
    """Gathers the faults of many lines, so that they can all be mended at once."""

    def __init__(self) -> None:
        self._faults: list[tuple[int, str]] = []

    @contextmanager
    def on_line(self, line: int) -> Iterator[None]:
        try:
            yield
        except KioskError as error:
            advice = ", or give --date-order" if isinstance(error, AmbiguousDate) else ""
            self._faults.append((line, f"line {line}: {error}{advice}"))

    def raise_any(self) -> None:
        if self._faults:
            lines = [text for _, text in sorted(self._faults)[:MAX_FAULTS_SHOWN]]
            if more := len(self._faults) - len(lines):
                lines.append(f"and {more} more")
            raise KioskError("\n  ".join(lines))


def read_entries(
    rows: list[Row], pin_salt: bytes, today: date, date_order: str | None
) -> list[Entry]:
    _refuse_half_names(rows)
    dates = (row.cells.get(field, "") for row in rows for field in ("valid_from", "valid_until"))
    orders = [date_order] if date_order else common_orders(dates)
    faults = Faults()

    def read(row: Row) -> Entry | None:
        with faults.on_line(row.line):
            return _entry(row, pin_salt, today, orders)
        return None

    with ThreadPoolExecutor() as pool:  # hashing PINs takes most of the time, and uses every core
        has_pins = any(row.cells.get("pin") for row in rows)
        entries = [entry for entry in (pool.map if has_pins else map)(read, rows) if entry]
    entries = _without_repeats(entries, faults)
    faults.raise_any()
    return entries


def note_other_statuses(rows: list[Row]) -> list[str]:
    """One of them may be this list's word for someone who has left."""
    statuses = {row.cells.get("status", "") for row in rows}
    others = sorted(s for s in statuses if name_key(s) not in ("", "active") and not _suspends(s))
    shown = ", ".join(others[:MAX_STATUSES_SHOWN])
    return [f"statuses that suspend nobody: {shown}"] if others else []


def _suspends(status: str) -> bool:
    return bool(_NOT_ACTIVE.search(name_key(status)))


def _refuse_half_names(rows: list[Row]) -> None:
    """Under "Name, Surname", a row would be taken for whoever has that first name."""
    for part in "first_name", "last_name":
        filled = [row.cells for row in rows if row.cells.get(part)]
        if filled and not any(name_key(each[part]) in name_key(each["name"]) for each in filled):
            raise KioskError(
                f"`name` holds only half a name, without the {part.replace('_', ' ')}; "
                "put whole names in that column"
            )


def _entry(row: Row, pin_salt: bytes, today: date, date_orders: Collection[str]) -> Entry:
    cells = dict(row.cells)
    if facility := cells.get("facility"):
        cards = split_cards(cells.get("cards", ""))
        if cards and not is_none(cards[0]):
            cells["cards"] = ";".join(f"{facility}:{card.strip()}" for card in cards)
    details = parse_details(cells, pin_salt, today, date_orders)
    suspended = _suspends(cells.get("status", ""))
    return Entry(row.line, clean_name(cells["name"]), details, suspended)


def _without_repeats(entries: list[Entry], faults: Faults) -> list[Entry]:
    """A row said twice is harmless. Two that disagree about one person are not."""
    seen: dict[tuple[str, str], Entry] = {}
    kept = []
    for entry in entries:
        key = ("staff number", entry.staff_key) if entry.staff_key else ("name", entry.name)
        first = seen.setdefault((key[0], name_key(key[1])), entry)
        with faults.on_line(entry.line):
            if first is entry:
                kept.append(entry)
            elif _content(first) != _content(entry):
                raise KioskError(f"the same {key[0]} as line {first.line}, with other details")
    return kept


def _content(entry: Entry) -> tuple[str, Details, bool]:
    return name_key(entry.name), entry.details, entry.suspended
