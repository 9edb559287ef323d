"""The status values that are understood without asking."""

import re

from kiosk.names import name_key
from kiosk_admin.staff_import.headings import yes_admits

YES = frozenset({"yes", "y", "true", "1", "x", "✓", "✔"})
NO = frozenset({"no", "n", "false", "0"})

_ACTIVE = re.compile(
    r"(active|current)( (member|employee|staff))?|enabled|(currently )?employed|(in )?good standing"
)
_NOT_ACTIVE = re.compile(
    r"\b(suspended|revoked|(in|not|non)\W?active|deactivated|disabled|blocked|expired|terminated"
    r"|dismissed|resigned|retired|former|left(?!\W?hand)|leavers?|lapsed|cancell?ed|archived|deleted"
    r"|deceased|banned|barred|expelled|withdrawn|ex\W(member|employee)|no access"
    r"|do not (admit|let))\b"
)
# Too vague to suspend anyone on, but enough to ask about.
_MAYBE_NOT_ACTIVE = re.compile(
    r"\b(fired|sacked|quit|gone|redundant|laid off|furlough\w*|separated|off\W?board\w*|no longer"
    r"|leaving|last day|ended|alumn\w+|graduated|past|ex\W\w+|frozen|freeze|paused|on (hold|leave)"
    r"|dormant|closed|pending|prospect\w*|applicant|candidate|wait\w* ?list\w*|pre\W?hire"
    r"|non\W?member|unpaid|overdue|arrears|delinquent|denied|not (allowed|permitted)|no entry)\b"
)


def sounds_inactive(text: str) -> bool:
    """Whether the text holds a word for someone who may no longer enter."""
    return bool(_NOT_ACTIVE.search(name_key(text)))


def sounds_doubtful(text: str) -> bool:
    """Whether the text holds a word for someone who perhaps may not enter."""
    return sounds_inactive(text) or bool(_MAYBE_NOT_ACTIVE.search(name_key(text)))


def usual_status(heading: str, value: str) -> bool | None:
    """Whether the value means active, or None if that is not certain.

    Only a whole known value admits, while one known word is enough to bar.
    """
    plain, yes_is_active = name_key(value), yes_admits(heading)
    if yes_is_active is not None and plain in YES | NO:
        return yes_is_active == (plain in YES)
    if _ACTIVE.fullmatch(plain) or (yes_is_active is False and not plain):
        return True
    return False if sounds_inactive(plain) else None
