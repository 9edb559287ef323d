"""The bundles that a site has built, and those that it built and then lost to a restore."""

import copy
import secrets
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.ledger import Ledger
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.backup.granted import holders_of_rights
from kiosk_admin.backup.ledgers import (
    DIGEST_BYTES,
    NOT_A_PERSON,
    holder_digest,
    make_ledger,
    rights_beyond,
    stable_json,
)
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.secret import Secret
from kiosk_admin.site.store import Site

# After a restore: the bundle that a door must have reached for its memory to count. Otherwise 0.
UNCONFIRMED = "unconfirmed_restore"


class WouldUndo(KioskError):
    """A bundle would undo changes that doors hold and this site has lost."""

    def __init__(self, granted: list[str], dropped: list[str]) -> None:
        self.granted, self.dropped = granted, dropped
        text = "this site has gone back to a backup, or another copy of it has changed the doors.\n"
        for heading, lines in {
            "It would grant again what was taken away or changed since": granted,
            "It would drop these people, who were added since": dropped,
        }.items():
            if lines:
                text += f"{heading}:\n" + "".join(f"  {line}\n" for line in lines)
        super().__init__(
            text + "Make those changes again. To go ahead with whatever is still listed, give "
            "--grant-again. Revocations, suspensions and removed cards and PINs do not wait."
        )


def next_ledger(site: Site, rules: Rules, *, grant_again: bool) -> Ledger:
    """Enter a build in the history. From then on, the site answers for the lost ones too."""
    if lost := lost_ledgers(site):
        granted, dropped = list(_granted_again(site, rules, lost)), _dropped(site, rules, lost)
        if (granted or dropped) and not grant_again:
            raise WouldUndo(granted, dropped)
        add_to_history(site, (mark for each in lost for mark in each.history))
        site.set_setting("lost_ledgers", "[]")
        site.db.execute("DELETE FROM lost_people")
    if grant_again:
        site.set_setting(UNCONFIRMED, 0)
    new_mark(site)
    ledger = make_ledger(Secret(site), history(site), holders_of_rights(site, rules, {}))
    unconfirmed = site.setting(UNCONFIRMED) and site.value("SELECT 1 FROM doors")
    return copy.replace(ledger, unconfirmed=bool(unconfirmed))


def history(site: Site) -> frozenset[str]:
    return msgspec.json.decode(site.setting("history") or "[]", type=frozenset[str])


def add_to_history(site: Site, marks: Iterable[str]) -> None:
    site.set_setting("history", stable_json(history(site).union(marks)))


def new_mark(site: Site) -> str:
    mark = secrets.token_hex(DIGEST_BYTES)
    add_to_history(site, [mark])
    return mark


def lost_ledgers(site: Site) -> list[Ledger]:
    return msgspec.json.decode(site.setting("lost_ledgers") or "[]", type=list[Ledger])


def keep_lost(site: Site, ledgers: Iterable[Ledger], names: Mapping[str, str]) -> None:
    """Of one line of builds only the last counts, since it may have given a right back."""
    distinct = {each.proof: each for each in (*lost_ledgers(site), *ledgers)}.values()
    last = [each for each in distinct if not any(each.history < o.history for o in distinct)]
    site.set_setting("lost_ledgers", stable_json(last))
    known = {*site.column("SELECT id FROM people"), *site.column("SELECT person_id FROM erasures")}
    missing = listed_in(site, last, names.keys() - known)
    site.db.executemany(
        "INSERT OR REPLACE INTO lost_people VALUES (?, ?)", [(key, names[key]) for key in missing]
    )


def remember_revocations(site: Site, person_ids: Iterable[str]) -> None:
    rows = [(person_id,) for person_id in person_ids]
    site.db.executemany("INSERT OR IGNORE INTO remembered_revocations VALUES (?)", rows)


def remembered_revocations(site: Site) -> set[str]:
    return set(site.column("SELECT person_id FROM remembered_revocations"))


def inherit_as_lost(present: Site, restored: Site) -> None:
    """The state that a restore overwrites counts as a lost build, even if no door was told."""
    rules = site_rules(present)
    ledger = make_ledger(Secret(present), history(present), holders_of_rights(present, rules, {}))
    query = "SELECT id, name FROM people UNION SELECT id, name FROM lost_people"
    keep_lost(restored, [ledger, *lost_ledgers(present)], dict(present.db.execute(query)))
    remember_revocations(restored, rules.revoked | remembered_revocations(present))


def listed_in(site: Site, ledgers: Iterable[Ledger], person_ids: Iterable[str]) -> set[str]:
    secret, holders = Secret(site), {key for ledger in ledgers for key in ledger.rights}
    return {key for key in person_ids if holder_digest(secret, "person", key) in holders}


def former_ids(site: Site) -> dict[str, str]:
    """For each lost person who has been added again, the id by which the doors know them."""
    lost = {name_key(name): key for key, name in _lost_people(site).items()}
    if not lost:
        return {}
    people = site.db.execute("SELECT id, name_key FROM people")
    namesakes = {key: lost[name] for key, name in people if name in lost}
    others = listed_in(site, lost_ledgers(site), namesakes) | remembered_revocations(site)
    return {key: former for key, former in namesakes.items() if key not in others}


def _lost_people(site: Site) -> dict[str, str]:
    query = "SELECT id, name FROM lost_people WHERE id NOT IN remembered_revocations"
    return dict(site.db.execute(query))


def _granted_again(site: Site, rules: Rules, lost: list[Ledger]) -> Iterator[str]:
    secret = Secret(site)
    for holder in holders_of_rights(site, rules, former_ids(site)):
        again = [right.words for each in lost for right in rights_beyond(secret, holder, each)]
        if again:
            yield f"{holder.name}: {'; '.join(dict.fromkeys(again))}"


def _dropped(site: Site, rules: Rules, lost: list[Ledger]) -> list[str]:
    secret, people = Secret(site), _lost_people(site)
    missing = listed_in(site, lost, people.keys() - former_ids(site).values())
    names = (people[key] for key in missing)  # as a door gave them, so they may hold anything
    lines = sorted(name if name.isprintable() else ascii(name) for name in names)
    accounted = {*rules.people, *rules.erased, *remembered_revocations(site), *people}
    nameless = {key for each in lost for key in each.rights if not key.startswith(NOT_A_PERSON)}
    nameless -= {holder_digest(secret, "person", key) for key in accounted}
    for kind, key in [("rules", ""), *(("door", name) for name in rules.doors)]:
        nameless.discard(holder_digest(secret, kind, key, version=1))
    if nameless:
        lines.append(f"{len(nameless)} whose names no door could give")
    return lines
