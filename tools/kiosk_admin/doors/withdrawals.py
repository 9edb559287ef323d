"""What the site has taken away, as doors are told it, and as they hand it back after a restore."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import msgspec

from kiosk.access.rules import latest_end
from kiosk.bundle.format import NOTICES_PART, WITHDRAWALS_PART
from kiosk.bundle.ledger import Ledger
from kiosk.bundle.memory import Notice, Withdrawal, WithdrawalKind
from kiosk.bundle.withdrawals import Offer, suspension_end
from kiosk_admin.backup.lost_builds import (
    add_to_history,
    former_ids,
    listed_in,
    new_mark,
    remembered_revocations,
)
from kiosk_admin.doors.keys import Keys, retired_key_ids
from kiosk_admin.site.barred import is_barred, is_barred_card, is_barred_pin
from kiosk_admin.site.people import (
    STATUS,
    PersonRecord,
    list_people,
    suspend_at_least,
    update_person,
)
from kiosk_admin.site.removal import revoke_person
from kiosk_admin.site.store import Site
from kiosk_admin.site.taken_back import remember_card, remember_pin


def first_parts(site: Site) -> dict[str, bytes]:
    """The start of a bundle, which a door obeys even if it cannot take the rest."""
    keys, mark, former = Keys(site), new_mark(site), former_ids(site)

    def ids_at_doors(person_id: str) -> set[str]:
        return {person_id, former.get(person_id, person_id)}

    revoked = remembered_revocations(site).union(
        *map(ids_at_doors, site.column("SELECT id FROM people WHERE status = 'revoked'"))
    )
    notices: list[Notice] = [
        *(keys.notice("revoked", person_id) for person_id in revoked),
        *(keys.notice("erased", key) for key in site.column("SELECT person_id FROM erasures")),
        *(keys.notice("retired_key", key_id) for key_id in retired_key_ids(site)),
    ]
    withdrawals = frozenset(
        keys.proved(Withdrawal(kind, key, value, mark))
        for kind, person_id, value in _withdrawn(site)
        for key in ids_at_doors(person_id)
    )
    return {
        NOTICES_PART: msgspec.json.encode(notices),
        WITHDRAWALS_PART: msgspec.json.encode(Offer(mark, withdrawals)),
    }


def _withdrawn(site: Site) -> Iterator[tuple[WithdrawalKind, str, str]]:
    suspended = f"SELECT id, suspended_until FROM people WHERE {STATUS} = 'suspended'"
    for person_id, until in site.db.execute(suspended):
        yield "suspended", person_id, until or ""
    for person_id, credential in site.db.execute(
        "SELECT person_id, credential FROM former_credentials "
        "EXCEPT SELECT person_id, card FROM cards EXCEPT SELECT id, pin_hash FROM people"
    ):
        if isinstance(credential, bytes):
            yield "pin", person_id, credential.hex()
        else:
            yield "card", person_id, str(credential)
    for digest in site.column("SELECT digest FROM barred"):
        yield "barred", "", digest.hex()


def redo(site: Site, withdrawals: Collection[Withdrawal], ledgers: Iterable[Ledger]) -> list[str]:
    """Repeat genuine withdrawals that the site has lost. Return a line for each that mattered."""
    if not withdrawals:
        return []
    people = list_people(site)
    present_id = {former: key for key, former in former_ids(site).items()}
    taken = {(w.kind, present_id.get(w.person_id, w.person_id), w.value) for w in withdrawals}
    ends = defaultdict(list)
    for each in withdrawals:
        if each.kind == "suspended":
            ends[present_id.get(each.person_id, each.person_id)].append(suspension_end(each))
    # Whoever matches already was added, or given the card, in full knowledge of the revocation.
    exempt = {
        (kind, person.id, value) for person in people for kind, value in _barred(site, person)
    }
    marks = {each.mark for each in withdrawals}
    informed = [ledger for ledger in ledgers if marks <= ledger.history]
    exempt |= {("name", key, "") for key in listed_in(site, informed, (p.id for p in people))}
    digests = [(bytes.fromhex(each.value),) for each in withdrawals if each.kind == "barred"]
    site.db.executemany("INSERT OR IGNORE INTO barred VALUES (?)", digests)
    add_to_history(site, marks)

    lines = []
    for person in (person for person in people if person.status != "revoked"):
        hits = {(kind, person.id, value) for kind, value in _barred(site, person)} - exempt
        if ("name", person.id, "") in hits:
            revoke_person(site, person)
            lines.append(f"{person.name} was revoked since the backup, and is revoked again.")
            continue
        if person.id in ends and suspend_at_least(site, person, latest_end(ends[person.id])):
            lines.append(f"{person.name} was suspended since the backup, and is suspended again.")
        for kind, value in _credentials(person):
            if (kind, person.id, value) in taken or (kind, person.id, value) in hits:
                _take_back(site, person, kind, value)
                what = "A card" if kind == "card" else "The PIN"
                lines.append(f"{what} of {person.name} was withdrawn since, and is removed again.")
    return lines


def _credentials(person: PersonRecord) -> Iterator[tuple[str, str]]:
    yield from (("card", str(card)) for card in person.cards)
    if person.pin_hash:
        yield "pin", person.pin_hash.hex()


def _barred(site: Site, person: PersonRecord) -> Iterator[tuple[str, str]]:
    """What this person shares with someone who was revoked."""
    if is_barred(site, person.name, person.staff_number):
        yield "name", ""
    yield from (("card", str(card)) for card in person.cards if is_barred_card(site, card))
    if person.pin_hash and is_barred_pin(site, person.pin_hash):
        yield "pin", person.pin_hash.hex()


def _take_back(site: Site, person: PersonRecord, kind: str, value: str) -> None:
    if kind == "card":
        remember_card(site, int(value))
        site.db.execute("DELETE FROM cards WHERE card = ?", (int(value),))
    else:
        remember_pin(site, person)
        update_person(site, person.id, pin_hash=None)
