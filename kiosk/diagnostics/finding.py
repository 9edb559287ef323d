"""The result of one check."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import click
import msgspec

from kiosk.command_line import printable
from kiosk.errors import KioskError

Level = Literal["ok", "warning", "fault"]
COLOURS: dict[Level, str] = {"ok": "green", "warning": "yellow", "fault": "red"}


class Finding(msgspec.Struct, frozen=True):
    """A fault means that someone who should get in may not, or that the door is not secure."""

    part: str
    level: Level
    text: str  # the cause, unless all is well
    remedy: str = ""


def fault_from(part: str, message: object, remedy: str) -> Finding:
    """`remedy` serves where the message has none of its own."""
    if isinstance(message, KioskError) and message.remedy:
        return Finding(part, "fault", message.cause, message.remedy)
    # The log and the recogniser carry a fault as one text, which reads "cause; remedy".
    cause, _, own_remedy = str(message).partition("; ")
    return Finding(part, "fault", cause, own_remedy or remedy)


def healthy(findings: Iterable[Finding]) -> bool:
    return all(finding.level != "fault" for finding in findings)


def verdict_text(findings: Iterable[Finding]) -> str:
    levels = Counter(finding.level for finding in findings if finding.level != "ok")
    counts = [f"{count} {level}{'s' * (count > 1)}" for level, count in sorted(levels.items())]
    return ", ".join(["UNHEALTHY" if levels["fault"] else "healthy", *counts])


def finding_text(finding: Finding) -> str:
    level = finding.level.upper() if finding.level == "fault" else finding.level
    heading = click.style(f"{level:<8}", fg=COLOURS[finding.level]) + f"{finding.part:<14}"
    remedy = f"\n{'':<22}remedy: {printable(finding.remedy)}" if finding.remedy else ""
    return heading + printable(finding.text) + remedy
