"""Import and export staff lists, and keep the answers that importing needs."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.store import Site
from kiosk_admin.staff_import.answers import (
    Answer,
    Answers,
    forget_answers,
    list_answers,
    store_answers,
)
from kiosk_admin.staff_import.columns import Column, Question, meaning_by_heading, work_out_layout
from kiosk_admin.staff_import.importing import apply_entries
from kiosk_admin.staff_import.sheet import Sheet, read_sheet
from kiosk_admin.staff_import.staff_list import read_entries


class ImportResult(msgspec.Struct, frozen=True):
    stored: bool  # false after a dry run, and while any question is open
    changes: list[str]  # someone whose status is in question is shown as suspended
    notes: list[str]
    columns: list[Column]
    questions: list[Question]


def import_staff_list(
    site: Site,
    path: Path,
    *,
    answers: Sequence[Answer] = (),
    dry_run: bool = False,
    suspend_missing: bool = False,
    resume_listed: bool = False,
    date_order: str | None = None,
    encoding: str | None = None,
    sheet_title: str | None = None,
) -> ImportResult:
    """Bring the site into line with a list, all or nothing. `answers` are stored with it."""
    try:
        # Reading and hashing PINs can take minutes, so the site is not locked meanwhile.
        with site.transaction(keep=False):
            store_answers(site, answers)
            known = Answers(site)
        meaning_of = partial(meaning_by_heading, answers=known)
        sheet = read_sheet(path, meaning_of, encoding, sheet_title)
        _refuse_stray_answers(sheet, answers)
        layout = work_out_layout(sheet, known, site.today())
        entries = read_entries(sheet, layout, site.setting("pin_salt"), site.now(), date_order)
        if suspend_missing and not entries:
            raise KioskError("the list is empty, so --suspend-missing would suspend everyone")
        stored = not (dry_run or layout.questions)
        with site.transaction(keep=stored):
            store_answers(site, answers)
            changes, notes = apply_entries(
                site, entries, suspend_missing=suspend_missing, resume_listed=resume_listed
            )
    except KioskError as error:
        raise KioskError(f"nothing was imported from {path}:\n  {error}") from error
    return ImportResult(stored, changes, notes + sheet.notes, layout.columns, layout.questions)


def change_answers(
    site: Site, answers: Iterable[Answer] = (), forget: Iterable[str] = ()
) -> list[Answer]:
    """Forget all about the headings in `forget`, store `answers`, and return all that are kept."""
    with site.transaction():
        for heading in forget:
            forget_answers(site, heading)
        store_answers(site, answers)
        return list_answers(site)


def _refuse_stray_answers(sheet: Sheet, answers: Iterable[Answer]) -> None:
    """A mistyped heading must not pass for an answer."""
    headings = set(map(name_key, sheet.header))
    for answer in answers:
        if name_key(answer.heading) not in headings:
            raise KioskError(f"the list has no column {answer.heading!r}")
