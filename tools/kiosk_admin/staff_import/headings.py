"""The headings that are understood without asking, and what each one means."""

import re
from typing import Literal, get_args

from kiosk.names import name_key
from kiosk_admin.site.names.named import nearest

type Meaning = Literal[
    "name", "first name", "last name", "staff number", "status", "groups", "valid from",
    "valid until", "cards", "facility code", "pin", "unlock seconds", "ignored",
]  # fmt: skip
MEANINGS: tuple[Meaning, ...] = get_args(Meaning.__value__)

_WHO = "(staff|employee|employment|personnel|worker|member|membership|user|account|contract|access)"
_NUMBER = "(number|num|no|nr|id)"
# These patterns match a heading's key, which has no spaces or punctuation.
_YES_ADMITS = (
    f"(is|currently)?({_WHO}|card)?(is)?(active|enabled|employed|current)(employee|member|flag)?"
    "|ingoodstanding"
)
_GONE = "terminated|left|resigned|cancell?ed|expired"
_YES_BARS = (
    f"(is|has)?({_WHO}|card)?(is)?({_GONE}|inactive|disabled|deactivated|suspended|archived"
    "|deleted|blocked|banned|revoked|lapsed|leaver)(member|flag)?"
)
_PATTERNS: dict[Meaning, str] = {
    "name": "(full|staff|employee|member|cardholder|person)?(full)?name|cardholder",
    "first name": "(legal|employee|member)?(firstnames?|forenames?|givennames?)|first|namefirst",
    "last name": "(legal|employee|member)?(lastname|surname|familyname)|last|namelast",
    "staff number": f"(staff|employee|emp|personnel|member|membership){_NUMBER}(number)?",
    "status": f"({_WHO}|card|current|active)?status|{_YES_ADMITS}|{_YES_BARS}",
    "groups": r"(access|user)?group(s|names?)?\d*",
    "valid from": f"(valid|access|active)?from|{_WHO}?starts?(date)?|firstday|activationdate",
    "valid until": "(valid|access|active)?(until|to|till|through|thru)"
    f"|({_WHO}|card)?(ends?|expires|expiry|expiration)(date|on)?|last(working)?day(ofwork|worked)?"
    "|(finish|leaving|termination|separation|exit|deactivation)date"
    f"|dateof(expiry|leaving|termination)|({_GONE})(on|date)|date({_GONE})",
    "cards": rf"(access|prox|key)?(cards?|fobs?)\d*({_NUMBER}s?)?\d*",
    "facility code": r"(card\d*)?facilitycode\d*",
    "pin": "pin(code|number)?",
    "unlock seconds": "unlock(seconds|time)",
}
_STAND_INS: dict[str, Meaning] = {
    "displayname": "name",
    "legalname": "name",
    "userid": "staff number",
    "contactid": "staff number",
}
_LIMITS: dict[str, Meaning] = {
    "groups": "groups",
    "accessgroups": "groups",
    "validfrom": "valid from",
    "startdate": "valid from",
    "validuntil": "valid until",
    "enddate": "valid until",
    "expirydate": "valid until",
    "status": "status",
}
_ANY_HEADING = re.compile("|".join(f"(?P<_{MEANINGS.index(m)}>{p})" for m, p in _PATTERNS.items()))
_DATE_FORMAT = re.compile(r"\b(d{1,2}|m{1,3}|y{2,4})([-/. ](d{1,2}|m{1,3}|y{2,4})){2}\b")


def _key(heading: str) -> str:
    plain = _DATE_FORMAT.sub("", name_key(heading[:100]).replace("#", "no"))
    return re.sub(r"\((?!first\)|last\)).*\)|[\W_]", "", plain)


def usual_meaning(heading: str) -> Meaning | None:
    found = _ANY_HEADING.fullmatch(_key(heading))
    return MEANINGS[int(found.lastgroup[1:])] if found and found.lastgroup else None


def stand_in_meaning(heading: str) -> Meaning | None:
    """What a column such as "User ID" means in a list that has no better one."""
    return _STAND_INS.get(_key(heading))


def misspelt_meaning(heading: str) -> Meaning | None:
    """The limit that this heading may be a misspelling of."""
    guess = nearest(_key(heading), _LIMITS, cutoff=0.82)
    return _LIMITS[guess] if guess else None


def yes_admits(heading: str) -> bool | None:
    """True for "Active", False for "Suspended", and None where a yes could mean either."""
    if re.fullmatch(_YES_ADMITS, _key(heading)):
        return True
    return False if re.fullmatch(_YES_BARS, _key(heading)) else None


def may_hold_last_days(heading: str) -> bool:
    """A column such as "Terminated" holds either a yes or a date."""
    return bool(re.fullmatch(_GONE, _key(heading)))


def date_order(heading: str) -> str | None:
    """The order that a heading such as "End (MM/DD/YYYY)" states."""
    found = _DATE_FORMAT.search(name_key(heading))
    return "".join(dict.fromkeys(re.findall("[dmy]", found[0]))) if found else None


def card_slot(heading: str) -> str:
    """The number that pairs "Card 2" with "Facility code 2"."""
    return re.sub(r"\D", "", _key(heading))
