"""Reasons to doubt that a name in an enrolment is the person whom the administrator means."""

from collections.abc import Callable, Collection

from kiosk.names import name_key
from kiosk_admin.site.barred import is_barred
from kiosk_admin.site.names.near_names import NearNames
from kiosk_admin.site.names.newcomers import NameCheck, RevokedName, SimilarName
from kiosk_admin.site.people import find_person
from kiosk_admin.site.store import Site

type Confirm = Callable[[str], bool]  # puts a question to the administrator

REVOKED = (
    "someone of this name was revoked, so a folder passes them over; "
    "if this is another person, enrol them by name with --different-person"
)
MAYBE_ERASED = (
    "this folder names people who were enrolled before an erasure, so this may be someone who was "
    "erased or withdrew consent. If so, delete their pictures; if not, enrol them by name, "
    "or from a folder of newcomers"
)


def never(question: str) -> bool:
    return False


def similar_names(site: Site, names: Collection[str], confirm: Confirm) -> dict[str, str]:
    """Why new names are refused that may be other spellings of known or earlier ones."""
    check, reasons = NameCheck(site), {}
    for name in names:
        try:
            check.refuse_similar(name)
        except SimilarName as doubt:
            if not confirm(doubt.question):
                reasons[name] = _reason(doubt)
                continue
        check.add(name)
    return reasons


def _reason(doubt: SimilarName) -> str:
    if isinstance(doubt, RevokedName):
        return str(doubt)
    return (
        f"{doubt.cause}; if they are one person, use the name {doubt.known!r}; "
        "if not, enrol them by name with --different-person"
    )


def maybe_gone(site: Site, names: Collection[str]) -> dict[str, str]:
    """Why names in a folder are refused. A folder often outlives the people in it.

    Nothing is kept by which to know someone who was erased. So if a folder names anyone who was
    enrolled before the last erasure, it gives nobody their first hand.
    """
    earlier = site.column(
        "SELECT name_key FROM people JOIN hands ON person_id = people.id WHERE hands.added_at <= ?",
        site.setting("forgot_at"),
    )
    is_old = not set(earlier).isdisjoint(map(name_key, names))
    revoked = NearNames[bool]()
    for name in site.column("SELECT name FROM people WHERE status = 'revoked'"):
        revoked.add(name, True)
    reasons = {}
    for name in names:
        person = find_person(site, name)
        if not person and (is_barred(site, name, None) or revoked.like(name)):
            reasons[name] = REVOKED
        elif is_old and not (person and person.hand_ids):
            reasons[name] = MAYBE_ERASED
    return reasons
