"""Find the header and the rows in a staff list, as spreadsheets save it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.spreadsheet import unguard_cell
from kiosk_admin.staff_import.headings import MAX_COLUMNS, field_of, find_columns

MAX_BYTES = 20_000_000
MAX_ROWS = 50_000
MAX_ROWS_ABOVE_HEADER = 30
MAX_CELL_LENGTH = 2000

_TOTAL = r"(grand |sub-?)?totals?[\W\d]*"


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    notes: list[str]  # what was passed over


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    text = _read_text(path, encoding)
    records = _records(text, *_find_header(text))
    _, header = next(records)
    columns = find_columns(header)
    width = max(index for index, heading in enumerate(header) if heading.strip()) + 1
    ignored = [heading.strip() for heading in header if heading.strip() and not field_of(heading)]
    sheet = Sheet([], [f"ignored columns: {', '.join(ignored)}"] if ignored else [])
    cut_off = False
    for line, cells in records:
        row = _row(line, cells, columns, width)
        cut_off = len(cells) <= max(columns.values()) and not text.endswith(("\r", "\n"))
        if field_of(row.cells["name"]) and "name" in map(field_of, cells):
            if find_columns(cells) != columns:
                raise KioskError(f"line {line}: a second header; import each table by itself")
        elif re.fullmatch(_TOTAL, name_key(row.cells["name"] or cells[0])):
            sheet.notes.append(f"line {line}: passed over as a row of totals")
            cut_off = False
        else:
            sheet.rows.append(row)
        if len(sheet.rows) > MAX_ROWS:
            raise KioskError(f"the list has more than {MAX_ROWS} rows")
    if cut_off:
        raise KioskError(f"line {line}: the file ends in mid-row; is it cut off?")
    return sheet


def _records(text: str, separator: str, header_index: int) -> Iterator[tuple[int, list[str]]]:
    """The header, then each row that is more than blanks or a ruled line, with its line."""
    lines = io.StringIO(text, newline="")
    # Lenient down to the header, since a title may hold any quotes.
    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    yield 0, next(islice(above, header_index, None))
    below = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above.line_num + 1
    try:
        for cells in below:
            if any(cells) and not re.fullmatch(r"[-=_`\s]*", "".join(cells)):
                yield line, cells
            line = above.line_num + below.line_num + 1
    except csv.Error as error:
        raise KioskError(f"line {line}: {error}; look for a stray or missing quote") from error


def _read_text(path: Path, encoding: str | None) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise KioskError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise KioskError('this is a workbook; save it as "CSV UTF-8"')
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("utf-16" if is_utf16 else "utf-8")
    try:
        return content.decode(encoding).lstrip("\ufeff")
    except LookupError as error:
        raise KioskError(f"there is no encoding named {encoding!r}") from error
    except UnicodeError as error:
        raise KioskError(
            f'the text is not {encoding}; save it as "CSV UTF-8", or name its encoding, '
            "as in --encoding cp1252"
        ) from error


def _find_header(text: str) -> tuple[str, int]:
    """The separator and the row that give a `name` column, and most other known columns."""
    candidates = []
    for separator in ",;\t|":
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(text, ""), delimiter=separator, skipinitialspace=True)
            for index, cells in enumerate(islice(rows, MAX_ROWS_ABOVE_HEADER + 1)):
                known = {field_of(cell) for cell in cells[:MAX_COLUMNS]} - {None}
                if "name" in known:
                    candidates.append((len(known), -index, separator))
    if not candidates:
        raise KioskError("no column is headed `name`")
    _, index, separator = max(candidates, key=lambda candidate: candidate[:2])
    return separator, -index


def _row(line: int, cells: list[str], columns: dict[str, int], width: int) -> Row:
    if any(map(str.strip, cells[width:])):
        raise KioskError(
            f"line {line}: more cells than headings; quote text that holds a separator"
        )
    texts = {field: "".join(cells[index : index + 1]).strip() for field, index in columns.items()}
    if max(map(len, texts.values())) > MAX_CELL_LENGTH:
        raise KioskError(f"line {line}: a cell is longer than {MAX_CELL_LENGTH} characters")
    return Row(line, {field: unguard_cell(text) for field, text in texts.items()})
