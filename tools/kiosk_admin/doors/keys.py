"""The site's keys. All derive from its one secret, so a backup of any age can make each again."""

import copy
import hmac
import secrets
from collections.abc import Iterable

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kiosk.bundle.memory import Notice, NoticeKind, Withdrawal
from kiosk.bundle.pairing import Pairing
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.secret import Secret
from kiosk_admin.site.store import Site


class Keys:
    def __init__(self, site: Site) -> None:
        self._secret = Secret(site)

    def signing_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self._secret.derive("signing"))

    def door_key(self, key_id: str) -> bytes:
        return self._secret.derive("door", key_id)

    def notice(self, kind: NoticeKind, subject: str) -> Notice:
        return Notice(kind, subject, self._secret.proof(kind, subject))

    def is_genuine(self, notice: Notice) -> bool:
        return hmac.compare_digest(notice.proof, self.notice(notice.kind, notice.subject).proof)

    def proved(self, withdrawal: Withdrawal) -> Withdrawal:
        text = ":".join(msgspec.structs.astuple(withdrawal)[:-1])
        return copy.replace(withdrawal, proof=self._secret.proof("withdrawal", text))

    def is_genuine_withdrawal(self, withdrawal: Withdrawal) -> bool:
        return hmac.compare_digest(withdrawal.proof, self.proved(withdrawal).proof)


def new_key_id() -> str:
    return secrets.token_hex(8)


def retired_key_ids(site: Site) -> set[str]:
    return set(site.column("SELECT key_id FROM retired_keys"))


def retire(site: Site, key_ids: Iterable[str]) -> None:
    site.db.executemany("INSERT OR IGNORE INTO retired_keys VALUES (?)", [(k,) for k in key_ids])


def live_key_ids(site: Site) -> set[str]:
    """The keys that can read the next bundle."""
    held = {site.setting("unnamed_key_id"), *site.column("SELECT key_id FROM doors")}
    return held - retired_key_ids(site)


def key_id_of(site: Site, door_name: str | None) -> str:
    """A named door's own key, or the one that all unnamed doors share."""
    if door_name is None:
        return site.setting("unnamed_key_id")
    return site.value("SELECT key_id FROM doors WHERE id = ?", DOORS.id_of(site, door_name))


def assign_key(site: Site, door_name: str | None, key_id: str) -> None:
    if door_name is None:
        site.set_setting("unnamed_key_id", key_id)
    else:
        door_id = DOORS.id_of(site, door_name)
        site.db.execute("UPDATE doors SET key_id = ? WHERE id = ?", (key_id, door_id))


def rekey(site: Site, door_names: Iterable[str | None]) -> bool:
    """Retire every key that these doors hold. Return whether the unnamed doors' was among them."""
    with site.transaction():
        names = set(door_names)
        sharing = site.column("SELECT id FROM doors WHERE paired_unnamed")
        if any(name is not None and DOORS.id_of(site, name) in sharing for name in names):
            names.add(None)
        for name in names:
            retire(site, [key_id_of(site, name)])
            assign_key(site, name, new_key_id())
        if None in names:
            site.db.execute("UPDATE doors SET paired_unnamed = 0")
    return None in names


def pairing_for(site: Site, door_name: str | None = None) -> Pairing:
    with site.transaction():
        if door_name is not None:
            door_name = DOORS.spelling(site, door_name)
        if key_id_of(site, door_name) in retired_key_ids(site):
            assign_key(site, door_name, new_key_id())
        key_id = key_id_of(site, door_name)
    keys = Keys(site)
    return Pairing(
        site_id=site.id,
        door_name=door_name,
        verify_key=keys.signing_key().public_key().public_bytes_raw(),
        key_id=key_id,
        key=keys.door_key(key_id),
    )
