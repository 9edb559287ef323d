"""The bundles that a site has built, and those that it built and then lost to a restore."""

import hmac
import secrets
from collections.abc import Iterable, Iterator

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.ledger import Ledger
from kiosk.errors import KioskError
from kiosk_admin.backup.granted import Holder, Right, holders_of_rights
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.secret import Secret
from kiosk_admin.site.store import Site

DIGEST_BYTES = 6


class WouldGrantAgain(KioskError):
    def __init__(self, lines: Iterable[str]) -> None:
        super().__init__(
            "this site has gone back to a backup, and would grant again what was taken away or "
            "changed since:\n"
            + "".join(f"  {line}\n" for line in lines)
            + "Make those changes again. To grant whatever is still listed, give --grant-again."
        )


def next_ledger(site: Site, rules: Rules, *, grant_again: bool) -> Ledger:
    """Enter a build in the history. From then on, the site answers for the lost ones too."""
    secret, lost = Secret(site), _lost(site)
    holders = list(holders_of_rights(site, rules))
    mark = secrets.token_hex(DIGEST_BYTES)
    history = _history(site).union([mark], *(each.history for each in lost))
    ledger = _ledger(secret, history, holders)
    again = {right for each in lost for right in ledger.beyond(each)}
    if again and not grant_again:
        raise WouldGrantAgain(_describe(secret, holders, again))
    site.set_setting("history", _json(history))
    site.set_setting("lost_ledgers", _json([]))
    return ledger


def learn_of_lost_builds(site: Site, offered: Iterable[Ledger]) -> bool:
    """Keep the doors' ledgers that this site made and no longer knows. Return whether any were."""
    secret, history = Secret(site), _history(site)
    unknown = (ledger for ledger in offered if not ledger.history <= history)
    lost = [each for each in unknown if hmac.compare_digest(each.proof, _proof(secret, each))]
    _keep_lost(site, lost)
    return bool(lost)


def inherit_as_lost(present: Site, restored: Site) -> None:
    """The state that a restore overwrites counts as a lost build, even if no door was told."""
    holders = holders_of_rights(present, site_rules(present))
    _keep_lost(restored, [_ledger(Secret(present), _history(present), holders), *_lost(present)])


def _keep_lost(site: Site, ledgers: Iterable[Ledger]) -> None:
    """Of one line of builds only the last counts, since it may have given a right back."""
    distinct = {each.proof: each for each in (*_lost(site), *ledgers)}.values()
    last = [each for each in distinct if not any(each.history < o.history for o in distinct)]
    site.set_setting("lost_ledgers", _json(last))


def _history(site: Site) -> frozenset[str]:
    return msgspec.json.decode(site.setting("history") or "[]", type=frozenset[str])


def _lost(site: Site) -> list[Ledger]:
    return msgspec.json.decode(site.setting("lost_ledgers") or "[]", type=list[Ledger])


def _ledger(secret: Secret, history: frozenset[str], holders: Iterable[Holder]) -> Ledger:
    rights = {
        secret.derive("holder", holder.key)[:DIGEST_BYTES].hex(): tuple(
            sorted({_digest(secret, holder, right) for right in holder.rights})
        )
        for holder in holders
    }
    return Ledger(history, rights, _proof(secret, Ledger(history, rights)))


def _digest(secret: Secret, holder: Holder, right: Right) -> str:
    return secret.derive("right", f"{holder.key}:{right.words}:{right.detail}")[:DIGEST_BYTES].hex()


def _proof(secret: Secret, ledger: Ledger) -> bytes:
    return secret.proof("ledger", _json([ledger.history, ledger.rights]))


def _describe(secret: Secret, holders: list[Holder], digests: set[str]) -> Iterator[str]:
    for holder in holders:
        words = [
            right.words for right in holder.rights if _digest(secret, holder, right) in digests
        ]
        if words:
            yield f"{holder.name}: {'; '.join(words)}"


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="deterministic").decode()
