"""Find the header and the rows in a staff list, as spreadsheets save it."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.staff_import.headings import Meaning

MAX_BYTES = 20_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 1000
MAX_CELLS = 5_000_000
MAX_ROWS_ABOVE_HEADER = 30

_TOTAL = re.compile(r"(grand |sub-?)?totals?[\W\d]*")
_RULED_LINE = re.compile(r"[-=_`\s]*")
_NO_HEADER = (
    "no column is headed `name`, or `first name` and `last name`",
    'say which holds the names, as in --column "Mitarbeiter=name"',
)

type MeaningOf = Callable[[str], Meaning | None]
type Record = tuple[int, list[str]]  # a line's number, and its cells


@dataclass(frozen=True)
class Sheet:
    titles: list[str]  # the lines above the header, and the name of a workbook's sheet
    header: list[str]
    rows: list[Record]  # each as wide as the header
    notes: list[str]  # what was passed over

    def column(self, index: int) -> list[str]:
        return [cells[index] for _, cells in self.rows]


def read_sheet(
    path: Path, meaning_of: MeaningOf, encoding: str | None = None, title: str | None = None
) -> Sheet:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise KioskError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise KioskError(
            "this workbook is an old .xls file, or has a password",
            'save it as .xlsx with no password, or as "CSV UTF-8"',
        )
    if content.startswith(b"PK\x03\x04"):
        titles, records = _workbook_records(content, meaning_of, title)
        return _table(titles, records, meaning_of, ends_whole=True)
    if title is not None:
        raise KioskError("this is not a workbook, so it has no sheets to choose from")
    text = _decode(content, encoding)
    separator, header_index = _find_separator_and_header(text, meaning_of)
    titles = _titles(_lenient_rows(text, separator), header_index)
    records = _csv_records(text, separator, header_index)
    return _table(titles, records, meaning_of, ends_whole=text.endswith(("\r", "\n")))


def _titles(rows: Iterable[list[str]], header_index: int) -> list[str]:
    return [" ".join(cells).strip() for cells in islice(rows, header_index)]


def _table(
    titles: list[str], records: Iterator[Record], meaning_of: MeaningOf, *, ends_whole: bool
) -> Sheet:
    _, header = next(records)
    width = max(index for index, heading in enumerate(header) if heading.strip()) + 1
    if width > MAX_COLUMNS:
        raise KioskError(f"the list has more than {MAX_COLUMNS} columns")
    most_rows = min(MAX_ROWS, MAX_CELLS // width)
    meanings = [meaning_of(heading) for heading in header[:width]]
    name_at = meanings.index("name" if "name" in meanings else "first name")
    headings = [text.strip() or f"column {i}" for i, text in enumerate(header[:width], start=1)]
    sheet = Sheet(titles, headings, [], [])
    cut_off = False
    for line, texts in records:
        if _RULED_LINE.fullmatch("".join(texts)):
            continue
        cells = _fitted(line, texts, width)
        cut_off = len(texts) < width and not ends_whole
        if meaning_of(cells[name_at]) and _has_names(set(map(meaning_of, cells))):
            if list(map(meaning_of, cells)) != meanings:
                raise KioskError(f"line {line}: a second header; import each table by itself")
        elif _TOTAL.fullmatch(name_key(cells[name_at] or cells[0])):
            sheet.notes.append(f"line {line}: passed over as a row of totals")
            cut_off = False
        else:
            sheet.rows.append((line, cells))
        if len(sheet.rows) > most_rows:
            raise KioskError(f"the list has more than {most_rows} rows of {width} columns")
    if cut_off:
        raise KioskError(f"line {sheet.rows[-1][0]}: the file ends in mid-row; is it cut off?")
    return sheet


def _fitted(line: int, texts: list[str], width: int) -> list[str]:
    if any(map(str.strip, texts[width:])):
        raise KioskError(
            f"line {line}: more cells than headings",
            "give each column a heading, and quote text that holds a separator",
        )
    return [text.strip() for text in texts[:width]] + [""] * (width - len(texts))


def _has_names(meanings: set[Meaning | None]) -> bool:
    return "name" in meanings or meanings >= {"first name", "last name"}


def _possible_headers(
    rows: Iterable[list[str]], meaning_of: MeaningOf
) -> Iterator[tuple[int, int]]:
    """How many known columns each has, and minus its index, so that the greatest is the best."""
    for index, cells in enumerate(islice(rows, MAX_ROWS_ABOVE_HEADER + 1)):
        known = set(map(meaning_of, cells[:MAX_COLUMNS])) - {None}
        if _has_names(known):
            yield len(known), -index


def _workbook_records(
    content: bytes, meaning_of: MeaningOf, title: str | None
) -> tuple[list[str], Iterator[Record]]:
    """The titles of the sheet that lists people, and its rows from the header on."""
    from kiosk_admin.staff_import.workbook import read_workbook  # openpyxl is slow to load

    sheets = read_workbook(content, MAX_CELLS)
    chosen = [name for name in sheets if title is None or name_key(name) == name_key(title)]
    if title is not None and not chosen:
        raise KioskError(f"there is no sheet {title!r}", f"choose from {', '.join(sheets)}")
    headers = {name: list(_possible_headers(sheets[name], meaning_of)) for name in chosen}
    lists = [name for name in chosen if headers[name]]
    if not lists:
        raise KioskError(*_NO_HEADER)
    if len(lists) > 1:
        raise KioskError(f"the sheets {', '.join(lists)} each list people", "choose with --sheet")
    rows, header_index = sheets[lists[0]], -max(headers[lists[0]])[1]
    titles = [lists[0], *_titles(rows, header_index)]
    return titles, islice(enumerate(rows, start=1), header_index, None)


def _decode(content: bytes, encoding: str | None) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("utf-16" if is_utf16 else "utf-8")
    try:
        return content.decode(encoding).lstrip("\ufeff")
    except LookupError as error:
        raise KioskError(f"there is no encoding named {encoding!r}") from error
    except UnicodeError as error:
        raise KioskError(
            f"the text is not {encoding}",
            'save it as "CSV UTF-8", or name its encoding, as in --encoding cp1252',
        ) from error


def _lenient_rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, ""), delimiter=separator, skipinitialspace=True)


def _find_separator_and_header(text: str, meaning_of: MeaningOf) -> tuple[str, int]:
    candidates = []
    for separator in ",;\t|":
        with suppress(csv.Error):
            for rank in _possible_headers(_lenient_rows(text, separator), meaning_of):
                candidates.append((rank, separator))
    if not candidates:
        raise KioskError(*_NO_HEADER)
    (_, index), separator = max(candidates, key=lambda candidate: candidate[0])
    return separator, -index


def _csv_records(text: str, separator: str, header_index: int) -> Iterator[Record]:
    """The header, and then each row."""
    lines = io.StringIO(text, newline="")
    # Lenient down to the header, since a title may hold any quotes.
    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    yield 0, next(islice(above, header_index, None))
    below = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above.line_num + 1
    try:
        for cells in below:
            yield line, cells
            line = above.line_num + below.line_num + 1
    except csv.Error as error:
        raise KioskError(f"line {line}: {error}; look for a stray or missing quote") from error
