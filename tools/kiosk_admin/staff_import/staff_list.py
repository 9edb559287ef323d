"""Read a staff list's rows as people and their details."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime
from typing import cast

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.spreadsheet import unguard_cell
from kiosk.times import ORDERS, common_orders, end_of, parse_dated, start_of
from kiosk_admin.site.details import Details, limit_details, parse_details
from kiosk_admin.site.fields import parse_pin, split_cards, staff_key
from kiosk_admin.site.names.named import NONE, clean_name
from kiosk_admin.staff_import import headings
from kiosk_admin.staff_import.columns import Layout
from kiosk_admin.staff_import.faults import Faults
from kiosk_admin.staff_import.headings import MEANINGS, Meaning
from kiosk_admin.staff_import.sheet import Record, Sheet
from kiosk_admin.staff_import.statuses import sounds_inactive

MAX_CELL_LENGTH = 2000

_EMPTY = ("", "-", "n/a", "null")
_LEAVES_OUT = re.compile(r"\b(exclud\w+|excl|except|without|not including)\b|\b(no|false)\W*$")


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    details: Details
    suspended: bool
    staff_key: str | None
    pin_digits: int | None


def read_entries(
    sheet: Sheet, layout: Layout, pin_salt: bytes, now: datetime, date_order: str | None
) -> list[Entry]:
    _refuse_list_of_leavers(sheet, layout)
    reader = _RowReader(sheet, layout, pin_salt, now, date_order)
    faults = Faults()

    def read(row: Record) -> Entry | None:
        with faults.on_line(row[0]):
            return reader.entry(*row)
        return None

    with ThreadPoolExecutor() as pool:  # hashing PINs takes most of the time, and uses every core
        has_pins = any(any(sheet.column(index)) for index in layout.indexes("pin"))
        found = list((pool.map if has_pins else map)(read, sheet.rows))
    entries = _without_repeats([entry for entry in found if entry], dict(sheet.rows), faults)
    faults.raise_any()
    return entries


class _RowReader:
    def __init__(
        self, sheet: Sheet, layout: Layout, pin_salt: bytes, now: datetime, date_order: str | None
    ) -> None:
        self.pin_salt = pin_salt
        self.now = now
        self.inactive_lines = layout.inactive_lines
        self.at = {meaning: layout.indexes(meaning) for meaning in MEANINGS}
        self.name_at = _name_columns(sheet, layout)
        self.orders = _date_orders(
            sheet, self.at["valid from"] + self.at["valid until"], date_order
        )
        self.facility_at = _facility_columns(sheet.header, layout)

    def entry(self, line: int, cells: list[str]) -> Entry:
        name = clean_name(" ".join(_text(cells[index]) for index in self.name_at))
        _refuse_remark_as_name(name, cells)
        texts = {
            meaning.replace(" ", "_"): ";".join(_text(cells[index]) for index in self.at[meaning])
            for meaning in ("staff number", "groups", "pin", "unlock seconds")
            if self.at[meaning]
        }
        if self.at["cards"]:
            texts["cards"] = self._cards(cells)
        details = parse_details(texts, self.pin_salt)
        zone = self.now.tzinfo
        # Where several columns limit the days, the tightest holds.
        if limits := self._limits("valid from", cells):
            first = max(filter(None, limits), key=lambda day: start_of(day, zone), default=None)
            details |= _listed_limit("valid_from", first)
        if limits := self._limits("valid until", cells):
            last = min(filter(None, limits), key=lambda day: end_of(day, zone), default=None)
            details |= _listed_limit("valid_until", last)
        number = details.get("staff_number")
        digits = len(parse_pin(texts["pin"])) if details.get("pin_hash") else None
        suspended = line in self.inactive_lines
        return Entry(line, name, details, suspended, number and staff_key(number), digits)

    def _cards(self, cells: list[str]) -> str:
        cards = []
        for index in self.at["cards"]:
            text = _text(cells[index])
            facility = cells[self.facility_at[index]] if index in self.facility_at else ""
            if name_key(text) not in (NONE, *_EMPTY):
                cards += [f"{facility}:{c.strip()}" if facility else c for c in split_cards(text)]
        return ";".join(cards)

    def _limits(self, meaning: Meaning, cells: list[str]) -> list[date | None]:
        limits: list[date | None] = []
        for index in self.at[meaning]:
            plain = name_key(_text(cells[index]))
            if plain == NONE or (plain == "never" and meaning == "valid until"):
                limits.append(None)
            elif plain not in _EMPTY:
                limits.append(parse_dated(cells[index], self.now, self.orders[index]))
        return limits


def _listed_limit(key: str, limit: date | None) -> Details:
    """A list that gives only the day leaves a time that was set on that same day."""
    return limit_details(key, limit) if isinstance(limit, datetime) else cast(Details, {key: limit})


def _text(cell: str) -> str:
    if len(cell) > MAX_CELL_LENGTH:
        raise KioskError(f"a cell is longer than {MAX_CELL_LENGTH} characters")
    return unguard_cell(cell) if "'" in cell else cell


def _refuse_list_of_leavers(sheet: Sheet, layout: Layout) -> None:
    """Under a title such as "Leavers", only a column can show that someone may still enter."""
    if layout.questions or layout.indexes("status") or layout.indexes("valid until"):
        return
    for title in sheet.titles:
        if sounds_inactive(title) and not _LEAVES_OUT.search(name_key(title)):
            raise KioskError(
                f"the title {title[:80]!r} seems to mark leavers",
                "add a status column, or change the title if everyone listed may enter",
            )


def _refuse_remark_as_name(name: str, cells: list[str]) -> None:
    """Neither "Ben Stone (left)" nor a subheading such as "Former staff" is a newcomer."""
    remark = re.search(r"[(\[].*| [-–] .*", name)
    stands_alone = len(cells) > 1 and cells.count("") == len(cells) - 1
    if (remark and sounds_inactive(remark[0])) or (stands_alone and sounds_inactive(name)):
        raise KioskError(f"{name!r} seems to mark leavers", "say that in a status column instead")


def _name_columns(sheet: Sheet, layout: Layout) -> list[int]:
    """The columns that make up a name. Under "Name, Surname", "Name" may be only the first."""
    name = layout.indexes("name")
    first, last = layout.indexes("first name"), layout.indexes("last name")

    def adds_to_name(part: list[int]) -> bool:
        pairs = [(cells[part[0]], cells[name[0]]) for _, cells in sheet.rows if cells[part[0]]]
        within = sum(_words(some) <= _words(whole) for some, whole in pairs)
        return 2 * within < len(pairs)

    if first and last:
        return first + last if not name or (adds_to_name(first) or adds_to_name(last)) else name
    if first and adds_to_name(first):
        return first + name
    return name + last if last and adds_to_name(last) else name


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name_key(name)))


def _date_orders(sheet: Sheet, indexes: list[int], given: str | None) -> dict[int, Collection[str]]:
    """The orders that each date column may be in: as stated, or else as the file's dates prove."""
    stated = {index: headings.date_order(sheet.header[index]) for index in indexes}
    for index, order in stated.items():
        if order and order not in ORDERS:
            raise KioskError(f"cannot read dates in the order of {sheet.header[index]!r}")
        if order and given and order != given:
            raise KioskError(f"the heading {sheet.header[index]!r} contradicts --date-order")
    proven = common_orders({text for index in indexes for text in sheet.column(index)})
    return {
        index: [known] if (known := order or given) else proven for index, order in stated.items()
    }


def _facility_columns(header: list[str], layout: Layout) -> dict[int, int]:
    """For each column of cards, the column of their facility code."""
    facilities = layout.indexes("facility code")
    by_slot = {headings.card_slot(header[index]): index for index in facilities}
    paired = {}
    for index in layout.indexes("cards") if facilities else ():
        found = by_slot.get(headings.card_slot(header[index]), by_slot.get(""))
        if found is None or len(by_slot) < len(facilities):
            raise KioskError(
                f"cannot tell which facility code goes with {header[index]!r}",
                "head the columns as in 'Card 2' and 'Facility code 2'",
            )
        paired[index] = found
    return paired


def _without_repeats(
    entries: list[Entry], cells: dict[int, list[str]], faults: Faults
) -> list[Entry]:
    """Drop a row that repeats another in every cell, if something in it belongs to one person."""
    seen: dict[tuple[str, str], Entry] = {}
    kept = []
    for entry in entries:
        key = ("staff number", entry.staff_key) if entry.staff_key else ("name", entry.name)
        first = seen.setdefault((key[0], name_key(key[1])), entry)
        if first is entry:
            kept.append(entry)
        elif cells[first.line] != cells[entry.line] or not _is_personal(entry, cells[entry.line]):
            with faults.on_line(entry.line):
                raise KioskError(
                    f"the same {key[0]} as line {first.line}",
                    "remove one row, or if they are two people, tell them apart",
                )
    return kept


def _is_personal(entry: Entry, cells: list[str]) -> bool:
    credential = entry.details.get("cards") or entry.details.get("pin_hash")
    return bool(entry.staff_key or credential) or any("@" in cell for cell in cells)
