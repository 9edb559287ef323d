"""What the administrator has said that columns and status values mean. The site keeps it."""

from collections.abc import Iterable

import msgspec

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.store import Site
from kiosk_admin.staff_import.headings import MEANINGS, Meaning, usual_meaning


class ColumnAnswer(msgspec.Struct, frozen=True, tag="column", tag_field="kind"):
    heading: str
    meaning: Meaning


class StatusAnswer(msgspec.Struct, frozen=True, tag="status", tag_field="kind"):
    heading: str
    value: str
    active: bool


type Answer = ColumnAnswer | StatusAnswer


class Answers:
    """The stored answers, for look-up. Headings and values are compared as names are."""

    def __init__(self, site: Site) -> None:
        stored = list_answers(site)
        self._columns = {a.heading: a.meaning for a in stored if isinstance(a, ColumnAnswer)}
        self._statuses = {
            (a.heading, a.value): a.active for a in stored if isinstance(a, StatusAnswer)
        }

    def meaning(self, heading: str) -> Meaning | None:
        return self._columns.get(name_key(heading))

    def is_active(self, heading: str, value: str) -> bool | None:
        return self._statuses.get((name_key(heading), name_key(value)))


def parse_meaning(text: str) -> Meaning:
    plain = name_key(text.replace("_", " ").replace("-", " "))
    for meaning in MEANINGS:
        if plain == meaning or (plain, meaning) == ("ignore", "ignored"):
            return meaning
    raise KioskError(f"a column cannot mean {text!r}", f"choose from {', '.join(MEANINGS)}")


def list_answers(site: Site) -> list[Answer]:
    columns = site.db.execute("SELECT heading, meaning FROM column_answers")
    statuses = site.db.execute("SELECT heading, value, active FROM status_answers")
    answers: list[Answer] = [ColumnAnswer(*row) for row in columns]
    answers += [StatusAnswer(heading, value, bool(active)) for heading, value, active in statuses]
    return sorted(answers, key=lambda answer: answer.heading)


def store_answers(site: Site, answers: Iterable[Answer]) -> None:
    """Replace any earlier answers to the same questions. A value's answer makes a status column."""
    meanings: dict[str, Meaning] = {}
    statuses: dict[tuple[str, str], bool] = {}
    for answer in answers:
        heading = name_key(clean_name(answer.heading))
        meaning: Meaning = answer.meaning if isinstance(answer, ColumnAnswer) else "status"
        agrees = meanings.setdefault(heading, meaning) == meaning
        if isinstance(answer, StatusAnswer):
            value = name_key(answer.value) and name_key(clean_name(answer.value))
            agrees &= statuses.setdefault((heading, value), answer.active) == answer.active
        if not agrees:
            raise KioskError(f"two answers about the column {answer.heading!r} disagree")
    with site.transaction():
        for heading, meaning in meanings.items():
            site.db.execute("DELETE FROM column_answers WHERE heading = ?", (heading,))
            if not meaning == usual_meaning(heading) == "status":
                site.db.execute("INSERT INTO column_answers VALUES (?, ?)", (heading, meaning))
        site.db.executemany(
            "INSERT OR REPLACE INTO status_answers VALUES (?, ?, ?)",
            [(*question, active) for question, active in statuses.items()],
        )


def forget_answers(site: Site, heading: str) -> None:
    """Forget what a column and its values mean, so that the next import asks again."""
    key = name_key(clean_name(heading))
    with site.transaction():
        forgotten = [
            site.db.execute(f"DELETE FROM {table} WHERE heading = ?", (key,)).rowcount
            for table in ("column_answers", "status_answers")
        ]
    if not any(forgotten):
        raise KioskError(f"there is no answer about a column {heading!r}")
