"""Commands that read and write staff lists."""

import shlex
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import ValueChoice, as_wrong_usage, print_json, printable
from kiosk.errors import KioskError
from kiosk_admin.cli.site_access import json_option, opened, out_option, say, say_changed, say_table

if TYPE_CHECKING:
    from kiosk_admin.operations.staff_lists import ImportResult
    from kiosk_admin.staff_import.answers import Answer
    from kiosk_admin.staff_import.columns import Question
    from kiosk_admin.staff_import.headings import Meaning

app = click.Group()

MAX_QUESTIONS_SHOWN = 20

active_option = click.option(
    "--active", multiple=True, metavar="HEADING=VALUE", help="People with this status may enter."
)
inactive_option = click.option(
    "--inactive",
    multiple=True,
    metavar="HEADING=VALUE",
    help="People with this status are suspended.",
)
columns_option = click.option(
    "--column", multiple=True, metavar="HEADING=MEANING", help='Such as "Paid to=valid until".'
)
ignore_option = click.option(
    "--ignore", multiple=True, metavar="HEADING", help="This column bars nobody."
)


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


@app.command("import")
@click.argument("file", type=click.Path(path_type=Path), metavar="FILE")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--suspend-missing", is_flag=True, help="Suspend everyone who is not on the list.")
@click.option("--resume-listed", is_flag=True, help="Resume the suspended who are on the list.")
@click.option(
    "--date-order", type=ValueChoice(DateOrder), help="How to read a date such as 03/04/2031."
)
@click.option("--encoding", help="For a file that is neither UTF-8 nor UTF-16.")
@click.option("--sheet", help="For a workbook with people on several sheets.")
@active_option
@inactive_option
@columns_option
@ignore_option
@click.pass_context
def import_list(
    context: click.Context,
    file: Path,
    dry_run: bool,
    suspend_missing: bool,
    resume_listed: bool,
    date_order: DateOrder | None,
    encoding: str | None,
    sheet: str | None,
    active: Sequence[str],
    inactive: Sequence[str],
    column: Sequence[str],
    ignore: Sequence[str],
) -> None:
    """Add and update people from a CSV or .xlsx file, all or nothing.

    It reads names, staff numbers, statuses, groups, first and last days, cards, PINs and unlock
    times. It asks about an unknown status, and about an unknown column that could bar someone.
    In a script, answer with --active, --inactive, --column and --ignore. Answers are kept.

    Example: kiosk-admin import staff.csv --suspend-missing --dry-run
    """
    from kiosk_admin.operations.staff_lists import change_answers, import_staff_list

    answers = _given_answers(active, inactive, column, ignore)
    with opened(context) as site:
        while True:
            result = import_staff_list(
                site,
                file,
                answers=answers,
                dry_run=dry_run,
                suspend_missing=suspend_missing,
                resume_listed=resume_listed,
                date_order=date_order,
                encoding=encoding,
                sheet_title=sheet,
            )
            if not result.questions:
                break
            if not sys.stdin.isatty():
                raise _unanswered(file, result.questions)
            answers = _with_typed_answers(answers, result.questions)
            if not dry_run:  # kept even if a faulty line now stops the import
                change_answers(site, answers)
    _report(result)


@app.command()
@active_option
@inactive_option
@columns_option
@ignore_option
@click.option("--forget", multiple=True, metavar="HEADING", help="Ask about this column again.")
@json_option
@click.pass_context
def import_answers(
    context: click.Context,
    active: Sequence[str],
    inactive: Sequence[str],
    column: Sequence[str],
    ignore: Sequence[str],
    forget: Sequence[str],
    as_json: bool,
) -> None:
    """List or change what `import` was told about columns and statuses.

    A change takes effect at the next import.

    Example: kiosk-admin import-answers --inactive "Status=On leave"
    """
    from kiosk_admin.operations.staff_lists import change_answers
    from kiosk_admin.staff_import.answers import ColumnAnswer

    given = _given_answers(active, inactive, column, ignore)
    with opened(context) as site:
        answers = change_answers(site, given, forget)
    if as_json:
        for answer in answers:
            print_json(answer)
    elif answers:
        rows = [
            (a.heading, "", a.meaning)
            if isinstance(a, ColumnAnswer)
            else (a.heading, a.value or "(empty)", "active" if a.active else "inactive")
            for a in answers
        ]
        say_table([("Column", "Value", "Meaning"), *rows])
    else:
        say("No answers are stored.")


@app.command("export")
@out_option
@click.pass_context
def export_list(context: click.Context, out: Path) -> None:
    """Write everyone but the revoked to a CSV file for `import`.

    Example: kiosk-admin export --out staff.csv
    """
    from kiosk_admin.site.exporting import export_staff_list

    with opened(context, out) as site:
        count = export_staff_list(site, out)
    say(f"Wrote {out} (people: {count}).")


def _given_answers(
    active: Sequence[str], inactive: Sequence[str], columns: Sequence[str], ignore: Sequence[str]
) -> list["Answer"]:
    from kiosk_admin.staff_import.answers import ColumnAnswer, StatusAnswer, parse_meaning

    answers: list[Answer] = [ColumnAnswer(heading, "ignored") for heading in ignore]
    answers += [StatusAnswer(*_pair(text), active=True) for text in active]
    answers += [StatusAnswer(*_pair(text), active=False) for text in inactive]
    with as_wrong_usage():
        pairs = map(_pair, columns)
        return answers + [ColumnAnswer(heading, parse_meaning(text)) for heading, text in pairs]


def _pair(text: str) -> tuple[str, str]:
    heading, _, value = text.rpartition("=")
    if not heading:
        raise click.BadParameter(f'start {text!r} with the column\'s heading, as in "Status=Left"')
    return heading, value


def _wording(question: "Question") -> str:
    from kiosk_admin.staff_import.columns import ColumnQuestion

    if isinstance(question, ColumnQuestion):
        examples = ", ".join(map(repr, question.examples))
        holds = f" It holds {examples}." if examples else ""
        return f"The column {question.heading!r} {question.doubt}.{holds} What does it mean?"
    first, *others = question.lines
    lines = f"line {first}" + (f" and {len(others)} more" if others else "")
    value = repr(question.value) if question.value else "empty"
    return f"{question.heading!r} is {value} on {lines}. May such people enter?"


def _unanswered(file: Path, questions: list["Question"]) -> KioskError:
    from kiosk_admin.staff_import.columns import ColumnQuestion
    from kiosk_admin.staff_import.headings import MEANINGS

    lines = [f"nothing was imported from {file}. Answer once, at a terminal or with these options:"]
    for question in questions[:MAX_QUESTIONS_SHOWN]:
        if isinstance(question, ColumnQuestion):
            meant = shlex.quote(f"{question.heading}=MEANING")
            options = f"--ignore {shlex.quote(question.heading)}  or  --column {meant}"
        else:
            status = shlex.quote(f"{question.heading}={question.value}")
            options = f"--active {status}  or  --inactive {status}"
        lines += [f"  {_wording(question)}", f"    {options}"]
    if len(questions) > MAX_QUESTIONS_SHOWN:
        lines.append(f"  and {len(questions) - MAX_QUESTIONS_SHOWN} more")
    if any(isinstance(question, ColumnQuestion) for question in questions):
        lines.append(f"  MEANING is one of: {', '.join(MEANINGS)}.")
    return KioskError("\n".join(map(printable, lines)))


def _with_typed_answers(answers: list["Answer"], questions: list["Question"]) -> list["Answer"]:
    """No question has a default, so that pressing Enter grants nothing."""
    from kiosk_admin.staff_import.answers import ColumnAnswer, StatusAnswer, parse_meaning
    from kiosk_admin.staff_import.columns import ColumnQuestion
    from kiosk_admin.staff_import.headings import MEANINGS

    def meaning(text: str) -> "Meaning":
        with as_wrong_usage():
            return parse_meaning(text)

    typed: list[Answer] = []
    for question in questions:
        wording = printable(_wording(question))
        if isinstance(question, ColumnQuestion):
            chosen = click.prompt(f"{wording}\n({', '.join(MEANINGS)})", value_proc=meaning)
            typed.append(ColumnAnswer(question.heading, chosen))
        else:
            active = click.confirm(wording, default=None)
            typed.append(StatusAnswer(question.heading, question.value, active))
    return answers + typed


def _report(result: "ImportResult") -> None:
    lines = [*result.changes, *(f"note: {note}" for note in result.notes)]
    if ignored := [column.heading for column in result.columns if column.meaning == "ignored"]:
        lines.append(f"note: ignored columns: {', '.join(ignored)}")
    if not result.stored:
        say_table([("Column", "Meaning"), *((c.heading, c.meaning or "") for c in result.columns)])
        say("", *lines, f"Dry run: nothing was stored. Changes: {len(result.changes)}.")
    elif result.changes:
        say_changed(*lines, f"Changes: {len(result.changes)}.")
    else:
        say(*lines, "No changes.")
