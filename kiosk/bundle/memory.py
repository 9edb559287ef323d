"""What a door remembers across bundles, so that a restored site cannot undo a revocation."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from kiosk.bundle.ledger import Ledger

MEMORY_FILE = "memory.json"  # a spare: the installed bundle holds the other copy

type NoticeKind = Literal["revoked", "erased", "retired_key"]
type WithdrawalKind = Literal["suspended", "card", "pin", "barred"]


class Notice(msgspec.Struct, frozen=True, order=True, array_like=True):
    """Something that the site did for good.

    Doors hand notices back to a site that was restored from an older backup. Only the site can
    make `proof`, so a door cannot invent a revocation or an erasure.
    """

    kind: NoticeKind
    subject: str  # a person's id or a key's id
    proof: bytes


class Withdrawal(msgspec.Struct, frozen=True, order=True, array_like=True):
    """Something that the site took away, and may give back.

    A door keeps it until a bundle has `mark` in its history, which shows that the site knows of
    it. Until then the door hands it back, as it does notices.
    """

    kind: WithdrawalKind
    person_id: str  # empty for "barred"
    value: str  # a suspension's end, a card, a PIN's hash, or a digest of someone revoked
    mark: str
    proof: bytes = b""


class Numbered(msgspec.Struct, frozen=True):
    number: int = 0  # of the newest bundle ever installed


class Memory(Numbered, frozen=True):
    notices: frozenset[Notice] = frozenset()
    ledger: Ledger | None = None  # of that bundle
    barred: frozenset[Withdrawal] = frozenset()


def subjects(notices: Iterable[Notice], kind: NoticeKind) -> frozenset[str]:
    return frozenset(notice.subject for notice in notices if notice.kind == kind)


def barred_among(withdrawals: Iterable[Withdrawal]) -> frozenset[Withdrawal]:
    return frozenset(each for each in withdrawals if each.kind == "barred")
