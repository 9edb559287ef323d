"""The templates, and how they word values. Everything that they print is escaped."""

import re
from datetime import datetime, tzinfo
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from kiosk.events.causes import cause_of
from kiosk_admin.site.fields import format_card

# Operations word their advice for commands. These are the pages' names for the same things.
PAGE_WORDS = {
    "give --different-person": "tick “This is a different person”",
    "give --add-hand": "choose “Add another hand”",
    "use --replace": "choose “Replace their hands”",
    " with --consent-until": "",
    "give --date-order": "choose the order of dates",
    "--suspend-missing": "“Suspend everyone who is not on the list”",
    "--resume-listed": "“Resume suspended people who are on the list”",
    "--ignore one": "ignore one",
    "give --encoding": "choose the encoding",
    "--encoding": "“Encoding”",
    "--sheet": "“Sheet”",
    "until `group join`": "until you put them in a group",
    "until you `allow` it": "until you allow it under Rules",
    "`disallow` takes its rights": "take its rights away instead",
    "then enrol with --replace": "then enrol again, and choose “Replace their hands”",
    "make it with `group add`": "add it under Rules",
    "--date-order": "the order of dates",
    "`resume` them": "resume them",
    "use `add` instead": "add them as a person instead",
    "`card remove` frees it": "remove it on their page, or with `kiosk-admin card remove`",
    "`add` them": "add them",
}


@pass_context
def sentence(context: Context, text: str) -> str:
    text = context["visit"].scratch.without_folders(text)
    for command_words, page_words in PAGE_WORDS.items():
        text = text.replace(command_words, page_words)
    text = re.sub(r"`([^`]*)`", r"“\1”", text)
    text = text[:1].upper() + text[1:]
    return text + ("" if text.endswith((".", "?")) else ".")


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def moment(when: float | datetime, zone: tzinfo) -> str:
    """On the building's clock."""
    seconds = when.timestamp() if isinstance(when, datetime) else when
    local = datetime.fromtimestamp(seconds, zone)
    is_today = local.date() == datetime.now(zone).date()
    return f"Today {local:%H:%M:%S}" if is_today else f"{local:%a} {local.day} {local:%b %Y %H:%M}"


def round_up(highest: int) -> int:
    """The top of a plot's axis: a round number that halves to one too."""
    step = 2 * 10 ** max(len(str(highest // 3)) - 1, 0)
    return max(-(-highest // step), 1) * step


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "sentence": sentence,
    "counted": count,
    "moment": moment,
    "cause": cause_of,
    "round_up": round_up,
    "card": format_card,
    "paired": lambda names: [(name, name) for name in names],  # as a menu's values and labels
}
