"""Import a staff list, after a preview of its changes and of what each column means."""

import secrets
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

from kiosk.errors import KioskError
from kiosk.times import ORDERS
from kiosk_admin.logins.store import digest
from kiosk_admin.operations.staff_lists import ImportResult, import_staff_list
from kiosk_admin.site.exporting import export_staff_list
from kiosk_admin.staff_import.answers import Answer, ColumnAnswer, StatusAnswer, parse_meaning
from kiosk_admin.staff_import.columns import ColumnQuestion, StatusQuestion
from kiosk_admin.staff_import.headings import MEANINGS
from kiosk_admin.staff_import.sheet import MAX_BYTES
from kiosk_admin.web.forms import Form
from kiosk_admin.web.rendering import count
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

MOST_LINES = 100
COLUMN, STATUS = "column:", "status:"  # start a field's name. What it asks about follows.


@routes.get("/import", Who.ADMINISTRATOR)
def import_page(visit: Visit) -> Reply:
    return visit.render("site/import.html", megabytes=MAX_BYTES // 10**6)


@routes.post(
    "/import", Who.ADMINISTRATOR, import_page, upload_bytes=MAX_BYTES, doing="Reading the list"
)
def upload(visit: Visit) -> Reply:
    if len(visit.form.files) != 1:
        raise visit.form.mistake("file", "choose one file")
    key = secrets.token_hex(16)
    return _preview(visit, key, visit.scratch.hold(key, visit.form.files[0]))


@routes.post("/import/preview", Who.ADMINISTRATOR, import_page, doing="Reading the list")
def preview_or_import(visit: Visit) -> Reply:
    return _preview(visit, visit.form["list"], visit.scratch.held(visit.form["list"]))


@routes.post("/import/export", Who.ADMINISTRATOR, import_page)
def export(visit: Visit) -> Reply:
    path = visit.scratch.new_file("people.csv")
    export_staff_list(visit.site, path)
    return Reply(download=path)


def _preview(visit: Visit, key: str, path: Path) -> Reply:
    """Import only if the changes are still those that the administrator saw."""
    form, result = visit.form, None
    run = partial(
        import_staff_list,
        visit.site,
        path,
        answers=_answers(form),
        suspend_missing=form.ticked("suspend_missing"),
        resume_listed=form.ticked("resume_listed"),
        date_order=form.one_of("date_order", ("", *ORDERS)) or None,
        encoding=form["encoding"] or None,
        sheet_title=form["sheet"] or None,
    )
    try:
        result = run(dry_run=True)
        if form.ticked("save") and form["seen"] != _fingerprint(result):
            visit.problem = "nothing was imported, because the changes differ now; check them again"
        elif form.ticked("save") and (result := run()).stored:
            visit.scratch.release(key)
            return redirect(
                "/people", f"Imported the list: {count(len(result.changes), 'change')}."
            )
    except KioskError as error:
        visit.problem = str(error)
    return visit.render(
        "site/preview.html",
        key=key,
        file_name=path.name,
        result=result,
        seen=_fingerprint(result) if result else "",
        columns=_column_fields(form, result),
        statuses=_status_fields(form, result),
        meanings=[(meaning, meaning.capitalize()) for meaning in MEANINGS],
        most_lines=MOST_LINES,
    )


def _fingerprint(result: ImportResult) -> str:
    return digest("\n".join(result.changes)).hex()


def _answers(form: Form) -> list[Answer]:
    columns = _answered(form, COLUMN)
    answers: list[Answer] = [ColumnAnswer(each, parse_meaning(columns[each])) for each in columns]
    for question, text in _answered(form, STATUS).items():
        heading, value = _status_named(question)
        if columns.get(heading, "status") == "status":
            answers.append(StatusAnswer(heading, value, text == "yes"))
    return answers


def _answered(form: Form, kind: str) -> dict[str, str]:
    names = (name for name in form.typed if name.startswith(kind) and form[name])
    return {unquote(name.removeprefix(kind)): form[name] for name in names}


def _status_named(question: str) -> tuple[str, str]:
    heading, _, value = question.partition("\0")
    return heading, value


def _column_fields(form: Form, result: ImportResult | None) -> list[tuple[str, str, str, str]]:
    """Each field's name, heading, present meaning and hint. A failed preview keeps the answers."""
    if not result:
        return [(COLUMN + quote(heading), heading, "", "") for heading in _answered(form, COLUMN)]
    hints = {
        each.heading: f"This column {each.doubt}."
        + (f" It holds: {', '.join(each.examples)}." if each.examples else "")
        for each in result.questions
        if isinstance(each, ColumnQuestion)
    }
    return [
        (
            COLUMN + quote(each.heading),
            each.heading,
            each.meaning or "",
            hints.get(each.heading, ""),
        )
        for each in result.columns
        if each.heading
    ]


def _status_fields(form: Form, result: ImportResult | None) -> dict[str, str]:
    asked = [_status_named(question) for question in _answered(form, STATUS)]
    for each in result.questions if result else ():
        if isinstance(each, StatusQuestion):
            asked.append((each.heading, each.value))
    return {
        STATUS + quote(f"{heading}\0{value}"): f"People whose “{heading}” is "
        + (f"“{value}”" if value else "empty")
        for heading, value in asked
    }
