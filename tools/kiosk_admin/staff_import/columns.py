"""Decide what each column of a staff list means, who is active, and what must be asked first."""

import re
from dataclasses import dataclass
from datetime import date

import msgspec

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.times import possible_dates
from kiosk_admin.staff_import import headings
from kiosk_admin.staff_import.answers import Answers
from kiosk_admin.staff_import.headings import Meaning
from kiosk_admin.staff_import.sheet import Sheet
from kiosk_admin.staff_import.statuses import sounds_inactive, usual_status
from kiosk_admin.staff_import.unused_columns import could_bar

MAX_EXAMPLES = 3

_ADDRESS = re.compile(r"(address|street|city|town|zip|post(al)? ?code|country).*")
# A list may have several columns of any other meaning, and all of them count.
_ONE_COLUMN_ONLY = ("name", "first name", "last name", "staff number", "pin", "unlock seconds")


class Column(msgspec.Struct, frozen=True):
    heading: str
    meaning: Meaning | None  # None while its question is open
    answered: bool  # the meaning comes from the administrator


class ColumnQuestion(msgspec.Struct, frozen=True, tag="column", tag_field="kind"):
    """What does this column mean?"""

    heading: str
    doubt: str
    examples: list[str]


class StatusQuestion(msgspec.Struct, frozen=True, tag="status", tag_field="kind"):
    """May people with this value in this status column enter?"""

    heading: str
    value: str
    lines: list[int]


type Question = ColumnQuestion | StatusQuestion


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    inactive_lines: set[int]  # with those whose status is in question
    questions: list[Question]

    def indexes(self, meaning: Meaning) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.meaning == meaning]


def meaning_by_heading(heading: str, answers: Answers) -> Meaning | None:
    """What a heading alone says, which is enough to find the header among a file's rows."""
    return (
        answers.meaning(heading)
        or headings.usual_meaning(heading)
        or headings.stand_in_meaning(heading)
    )


def work_out_layout(sheet: Sheet, answers: Answers, today: date) -> Layout:
    meanings = _meanings(sheet, answers)
    barred, statuses = _read_statuses(sheet, meanings, answers)
    admitted = [cells for line, cells in sheet.rows if line not in barred]
    questions: list[Question] = []
    for index, heading in enumerate(sheet.header):
        meaning = meanings[index]
        if meaning in _ONE_COLUMN_ONLY and meaning in meanings[:index]:
            doubt = f"means the same as {sheet.header[meanings.index(meaning)]!r}"
            if answers.meaning(heading):
                raise KioskError(f"the column {heading!r} {doubt}", "--ignore one, or rename it")
            questions.append(ColumnQuestion(heading, doubt, []))  # it may hold PINs
            meanings[index] = None
        elif meaning is None:
            values = dict.fromkeys(cells[index] for cells in admitted)
            if could_bar(heading, sheet.column(index), values, today, "status" in meanings):
                guess = headings.misspelt_meaning(heading)
                doubt = f"may be meant to be {guess!r}" if guess else "could bar someone"
                examples = [value[:40] for value in values if value][:MAX_EXAMPLES]
                questions.append(ColumnQuestion(heading, doubt, examples))
            else:
                meanings[index] = "ignored"
    columns = [
        Column(heading, meaning, answers.meaning(heading) is not None)
        for heading, meaning in zip(sheet.header, meanings, strict=True)
    ]
    unsure = {line for question in statuses for line in question.lines}
    return Layout(columns, barred | unsure, [*questions, *statuses])


def _meanings(sheet: Sheet, answers: Answers) -> list[Meaning | None]:
    meanings = [answers.meaning(text) or headings.usual_meaning(text) for text in sheet.header]
    has_address = any(_ADDRESS.fullmatch(name_key(text)) for text in sheet.header)
    for index, heading in enumerate(sheet.header):
        if answers.meaning(heading):
            continue
        stand_in = headings.stand_in_meaning(heading)
        if stand_in and stand_in not in meanings:
            meanings[index] = stand_in
        elif headings.may_hold_last_days(heading) and any(map(possible_dates, sheet.column(index))):
            meanings[index] = "valid until"
        elif has_address and name_key(heading) in ("state", "state/province", "province/state"):
            is_status = any(map(sounds_inactive, set(sheet.column(index))))
            meanings[index] = "status" if is_status else "ignored"
    return meanings


def _read_statuses(
    sheet: Sheet, meanings: list[Meaning | None], answers: Answers
) -> tuple[set[int], list[StatusQuestion]]:
    """The lines that some status bars, and the unknown values on the other lines."""
    barred: set[int] = set()
    unknown = []
    for index, heading in enumerate(sheet.header):
        by_value: dict[str, StatusQuestion] = {}
        for line, cells in sheet.rows if meanings[index] == "status" else ():
            key = name_key(cells[index])
            if key not in by_value:
                by_value[key] = StatusQuestion(heading, cells[index], [])
            by_value[key].lines.append(line)
        for question in by_value.values():
            active = answers.is_active(heading, question.value)
            if active is None:
                active = usual_status(heading, question.value)
            if active is None:
                unknown.append(question)
            elif not active:
                barred.update(question.lines)
    return barred, [question for question in unknown if not barred.issuperset(question.lines)]
