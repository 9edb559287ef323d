"""Add, reset and remove the pages' logins, and note each in the audit log."""

from kiosk_admin.logins import accounts
from kiosk_admin.logins.store import Logins
from kiosk_admin.site.audit import note
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.store import Site


def add(site: Site, name: str, role: accounts.Role) -> str:
    """Return the link at which they choose their password."""
    with site.transaction():
        note(site, "added login", f"{clean_name(name)}, {role}")
        return accounts.add_login(Logins(site.folder), name, role)


def reset(site: Site, name: str) -> str:
    """Return the link at which they choose a new password."""
    with site.transaction():
        note(site, "reset login", clean_name(name))
        return accounts.reset_login(Logins(site.folder), name)


def remove(site: Site, name: str) -> accounts.Login:
    with site.transaction():
        note(site, "removed login", clean_name(name))
        return accounts.remove_login(Logins(site.folder), name)
