"""Whether a column that the import does not use could bar someone.

No list of words is complete, so a column counts as harmless only where its heading or its values
show that. Every other column is put to the administrator.
"""

import re
from collections.abc import Collection, Sequence
from datetime import date

from kiosk.names import name_key
from kiosk.times import possible_dates
from kiosk_admin.staff_import.headings import misspelt_meaning
from kiosk_admin.staff_import.statuses import (
    NO,
    YES,
    sounds_doubtful,
    sounds_inactive,
    usual_status,
)

FEWEST_ROWS_OF_FREE_TEXT = 10

# One of these in a heading makes it descriptive, even in "Marital status" or "Email enabled".
_ALWAYS_DESCRIPTIVE = re.compile(
    r"\b(e ?mails?|(tele|cell)?phones?|tel|mobile|fax|sms|birth\w*|dob|born|marital|gender|sex"
    r"|pronouns?|emergency|next of kin|newsletters?|announcements?|subscribed|opted in|photos?"
    r"|diet\w*|allerg\w+|shirt|salary|donat\w+|password|last (login|updated|changed|modified|seen"
    r"|used)|(created|updated|modified)( (on|at|by))?$|subscription source|details to show"
    r"|access to profile|administration access|group participation|time ?zone)\b"
)
# A heading made only of these, and of fillers, is descriptive whatever its values.
_SUBJECTS = re.compile(
    r"departments?|dept|division|team|unit|section|business|company|organi[sz]ation|employer|job"
    r"|title|position|occupation|grade|manager|supervisor|reports|location|site|office|branch"
    r"|building|floor|room|desk|cost|cent(er|re)|address|street|city|town|county|province|region"
    r"|country|zip|post|postal|postcode|nationality|language|middle|nick|nickname|preferred|maiden"
    r"|initials?|salutation|prefix|suffix|username|login|name|age|website|url|extension|vehicle"
    r"|car|plate|locker|size|colou?r|fte|entity|subsidiary|function|campus|school|faculty|club"
    r"|gym|currency|locale|workplace"
)
_FILLERS = re.compile(
    r"first|last|legal|display|user|staff|employee|member|home|work|primary|contact|licen[cs]e|id"
    r"|no|number|code|line|to|of|\d+"
)
# These describe people too, but offices also use them to mark leavers.
_REMARKS = re.compile(
    r"(\w+ )?(notes?|comments?|remarks?|description|type|category|level|role|tags?|class|plan)"
    r"( \d+)?|member bundle.*"
)
_ENDS_ACCESS = re.compile(r"expir|terminat|\bleave|revoked|credential")
_JOINED = re.compile(r"\b(hired?|joined|join|joining|since)\b")
_COULD_BAR = re.compile(
    r"status|standing|state\b|activ[ea]|enabl|valid|expir|terminat|\bend|until|\bleav|\bleft|exit|renew"
    r"|\bdue|paid|arrears|suspen|block|\bbans?\b|\bhold|lock(ed|out)|cancel|access|allow|permi|approv"
    r"|eligib|authori|clear|employ(ed|ment)$|member(ship)?$|group|door|schedule|offboard|separat"
    r"|account control"
)


def could_bar(
    heading: str, values: Sequence[str], admitted: Collection[str], today: date, has_status: bool
) -> bool:
    """`admitted` holds the distinct values in the rows that no status bars already."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100])
    words = re.findall(r"\d+|[^\W\d_]+", name_key(spaced))
    plain = " ".join(words)
    filled = [value for value in admitted if value]
    subjects = [bool(_SUBJECTS.fullmatch(word)) for word in words if not _FILLERS.fullmatch(word)]
    if not filled or (subjects and all(subjects)):
        return False
    if _ALWAYS_DESCRIPTIVE.search(plain) and not _ENDS_ACCESS.search(plain):
        return False
    if has_status and re.fullmatch(r"(next )?renewal( due)?( date)?", plain):
        # The status will say when a membership lapses, so only an overdue renewal is in doubt.
        return not all(_is_ahead(value, today) for value in filled)
    if _COULD_BAR.search(plain) or sounds_inactive(plain) or misspelt_meaning(heading):
        return True
    if _JOINED.search(plain):
        return not all(_is_behind(value, today) for value in filled)
    if plain == "balance":  # a status says for itself when a debt shuts someone out
        return not has_status and any(re.search("[1-9]", value) for value in filled)
    if _REMARKS.fullmatch(plain):
        has_no_plan = words[-1] in ("plan", "level") and "none" in map(name_key, filled)
        return has_no_plan or any(map(sounds_doubtful, filled))
    return _looks_like_a_limit(admitted) or not (any(subjects) or _sorts_nobody(values))


def _days(value: str) -> Collection[date]:
    return possible_dates(re.sub(r"[ T]\d\d?:\d\d.*", "", value))


def _is_ahead(value: str, today: date) -> bool:
    days = _days(value)
    return min(days) >= today if days else name_key(value) == "never"


def _is_behind(value: str, today: date) -> bool:
    days = _days(value)
    return max(days) <= today if days else bool(re.fullmatch(r"\d{4}", value))


def _looks_like_a_limit(values: Collection[str]) -> bool:
    """Dates, status words, or yes and no."""
    keys = set(map(name_key, values))
    if len(keys) > 1 and keys <= YES | NO | {""}:
        return True
    return any(
        key in ("yes", "no", "true", "false", "n", "0")
        or usual_status("", key) is not None
        or _days(key)
        for key in keys
    )


def _sorts_nobody(values: Sequence[str]) -> bool:
    """A status sorts people into a few kinds. These values are nearly all unlike."""
    distinct = set(values)
    if "" in distinct:
        return False
    unlike = len(distinct) > 0.8 * len(values)
    identifiers = all(re.search(r"\d|@", value) for value in distinct)
    return unlike and (identifiers or len(values) >= FEWEST_ROWS_OF_FREE_TEXT)
