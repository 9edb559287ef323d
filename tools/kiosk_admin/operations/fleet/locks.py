"""Unlock doors and lock them down from the office. An order is never kept for later."""

from collections.abc import Collection
from typing import Literal

import msgspec

from kiosk.errors import KioskError
from kiosk_admin.doors.registry import Door, find_door, list_doors
from kiosk_admin.doors.ssh import Runner, on_each, run_on
from kiosk_admin.site.audit import note
from kiosk_admin.site.store import Site

ANSWER_SECONDS = 20
LONGEST_NAME = 150

type Order = Literal["unlock", "end_unlock", "resume_hours", "lockdown", "end_lockdown"]

WORDS: dict[Order, tuple[str, ...]] = {
    "unlock": ("unlock",),
    "end_unlock": ("unlock", "--end"),
    "resume_hours": ("unlock", "--resume"),
    "lockdown": ("lockdown",),
    "end_lockdown": ("lockdown", "--end"),
}


class Outcome(msgspec.Struct, frozen=True):
    door: str
    done: bool
    text: str  # the door's answer, or why it did not obey


def order_doors(
    site: Site,
    names: Collection[str] | None,
    order: Order,
    who: str,
    seconds: float | None = None,
    *,
    run: Runner = run_on,
) -> list[Outcome]:
    """Give the order to these doors, or with None to all. Each door logs `who`.

    `seconds` is how long an unlock lasts. Without it, the door unlocks as for one person.
    """
    doors = list_doors(site) if names is None else {find_door(site, name) for name in names}
    if not doors:
        raise KioskError("there is no door to tell", "add one with `door add NAME --address ...`")
    words = [*WORDS[order], f"--via=office: {who[:LONGEST_NAME]}"]
    if seconds is not None:
        if order != "unlock" or not 1 <= seconds <= 24 * 3600:
            raise KioskError("an unlock must end within the next 24 hours")
        words.append(f"--for={seconds:.0f}s")

    def tell(door: Door) -> str:
        return run(door, *words, seconds=ANSWER_SECONDS).decode(errors="replace")[:500]

    outcomes = [
        Outcome(door.name, not isinstance(answer, KioskError), str(answer))
        for door, answer in on_each(tell, doors)
    ]
    length = f" for {seconds:.0f} s" if seconds else ""
    with site.transaction():  # afterwards, so that a busy site never delays a lockdown
        for each in outcomes:
            detail = f"{each.door}{length}{'' if each.done else ', not confirmed'}"
            note(site, f"ordered {order.replace('_', ' ')}", detail)
    return sorted(outcomes, key=lambda outcome: outcome.door)
