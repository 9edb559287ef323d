"""Read the visible sheets of an .xlsx workbook as rows of text."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

import openpyxl

from kiosk.errors import KioskError

MAX_UNPACKED_BYTES = 200_000_000

# openpyxl has no error of its own for a damaged file. SyntaxError covers faulty XML.
_DAMAGED = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, SyntaxError,
    ArithmeticError, AttributeError, TypeError, ValueError,
)  # fmt: skip


def read_workbook(content: bytes, most_cells: int) -> dict[str, list[list[str]]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise KioskError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            return _read_sheets(content, most_cells)
    except _DAMAGED as error:
        raise KioskError(
            "this is not an .xlsx workbook, or it is damaged", 'save it as .xlsx or "CSV UTF-8"'
        ) from error


def _read_sheets(content: bytes, most_cells: int) -> dict[str, list[list[str]]]:
    sheets: dict[str, list[list[str]]] = {}
    formulas = set()
    for title, line, cells in _rows(content, most_cells, results=False):
        sheets.setdefault(title, []).append([_text(cell) for cell in cells])
        formulas |= {(title, line, i) for i, cell in enumerate(cells) if cell.data_type == "f"}
    # A second pass, since a formula that was never worked out would pass for an empty cell.
    for title, line, cells in _rows(content, most_cells, results=True) if formulas else ():
        for index, cell in enumerate(cells):
            if (title, line, index) in formulas:
                if cell.value is None and cell.data_type != "str":
                    raise KioskError(
                        f"the formula in cell {cell.coordinate} of {title!r} has no result",
                        "open the workbook in a spreadsheet program, and save it again",
                    )
                sheets[title][line][index] = _text(cell)
    return sheets


def _rows(
    content: bytes, most_cells: int, *, results: bool
) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    file, count = io.BytesIO(content), 0
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as workbook:
        sheet: Any
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state a size that would cut rows off
            for line, cells in enumerate(sheet.iter_rows()):
                count += len(cells) or 1
                if count > most_cells:
                    raise KioskError(f"the workbook has more than {most_cells} cells")
                yield sheet.title, line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "s" and value.strip() and cell.font.strike:
        raise KioskError(
            f"cell {cell.coordinate} is struck out, which may mark a leaver",
            "remove the row or the line through it, and use a status column",
        )
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    elif type(value) in (int, float) and value == int(value):
        # A PIN keeps the leading zeros that its cell shows.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 1
        value = f"{int(value):0{digits}}"
    return str(value)
