"""Withdrawals that a door obeys on top of its bundle, when it could not take a newer one.

They lie in a file whose space is reserved beforehand, so a full disk does not stop them.
"""

import copy
import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import msgspec

from kiosk.access.rules import Person, Rules, latest_end
from kiosk.bundle.memory import Notice, Withdrawal, subjects
from kiosk.bundle.records import encode_record, read_record
from kiosk.files import exists, sync_folder, write_private

WITHDRAWALS_FILE = "withdrawals.json"
SPARE_FILE = "withdrawals.spare"
RESERVED_BYTES = 1 << 19  # about 4,000 suspensions, or 1,000 revocations


class Offer(msgspec.Struct, frozen=True):
    """A bundle's first part: all that its site has withdrawn."""

    mark: str
    withdrawals: frozenset[Withdrawal]


class Pending(msgspec.Struct, frozen=True):
    """What the door has been told and its installed bundle lacks."""

    notices: frozenset[Notice] = frozenset()
    withdrawals: frozenset[Withdrawal] = frozenset()

    def applied_to(self, rules: Rules, lifted: Iterable[str] = ()) -> Rules:
        """`lifted` names the marks of withdrawals that these rules supersede."""
        by_person = defaultdict(list)
        for withdrawal in unknown_to(frozenset(lifted), self.withdrawals):
            by_person[withdrawal.person_id].append(withdrawal)
        if not by_person and not self.notices:
            return rules
        people = {key: _less(person, by_person[key]) for key, person in rules.people.items()}
        return copy.replace(rules, people=people).remembering(
            subjects(self.notices, "revoked"), subjects(self.notices, "erased")
        )


def unknown_to(history: frozenset[str], withdrawals: Iterable[Withdrawal]) -> frozenset[Withdrawal]:
    return frozenset(each for each in withdrawals if each.mark not in history)


def narrows(withdrawal: Withdrawal, rules: Rules) -> bool:
    person = rules.people.get(withdrawal.person_id)
    return person is not None and _less(person, [withdrawal]) != person


def suspension_end(withdrawal: Withdrawal) -> datetime | None:
    return datetime.fromisoformat(withdrawal.value) if withdrawal.value else None


def _less(person: Person, withdrawals: list[Withdrawal]) -> Person:
    if not withdrawals:
        return person
    taken = {(each.kind, each.value) for each in withdrawals}
    ends = [suspension_end(each) for each in withdrawals if each.kind == "suspended"]
    if person.suspended:
        ends.append(person.suspended_until)
    return copy.replace(
        person,
        suspended=bool(ends),
        suspended_until=latest_end(ends),
        cards=tuple(card for card in person.cards if ("card", str(card)) not in taken),
        pin_hash=None if ("pin", (person.pin_hash or b"").hex()) in taken else person.pin_hash,
    )


def read_pending(state_dir: Path) -> Pending | None:
    return read_record(state_dir / WITHDRAWALS_FILE, Pending)


def reserve_space(state_dir: Path) -> None:
    for name in (WITHDRAWALS_FILE, SPARE_FILE):
        if not exists(state_dir / name):
            write_private(state_dir / name, _padded(Pending()))


def write_pending(state_dir: Path, pending: Pending) -> None:
    """Overwrite the spare file, and swap the two. No block is freed or asked for."""
    current, spare = state_dir / WITHDRAWALS_FILE, state_dir / SPARE_FILE
    old = state_dir / "withdrawals.old"
    if exists(old) and not exists(spare):  # a kill fell between the two renames
        old.rename(spare)
    old.unlink(missing_ok=True)
    reserve_space(state_dir)
    with spare.open("r+b") as file:
        file.write(_padded(pending))
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
    old.hardlink_to(current)
    spare.replace(current)
    old.rename(spare)
    sync_folder(state_dir)


def _padded(pending: Pending) -> bytes:
    return encode_record(pending).ljust(RESERVED_BYTES)
