"""Which kinds of change a door lacks. Triggers in the schema note each change as it is made."""

from kiosk_admin.site.store import Site

# As they are shown, the most urgent first.
KINDS = {
    "revocation": "a revocation",
    "suspension": "a suspension",
    "removed_credential": "a removed card or PIN",
    "erasure": "an erasure",
    "keys": "a change of keys",
    "restore": "a restored backup",
    "people": "people",
    "hands": "hands",
    "credentials": "cards or PINs",
    "groups": "group members",
    "rules": "rules",
    "invitations": "invitations",
}
# These reach a door even when it cannot take a bundle.
WITHDRAWN_KINDS = ("revocation", "suspension", "removed_credential")


def note_change(site: Site, kind: str) -> None:
    site.db.execute("INSERT INTO change VALUES (?)", (kind,))


def note_lapsed_consent(site: Site) -> None:
    """Hands leave the doors when consent runs out, which no trigger can notice."""
    checked, today = site.setting("consent_checked") or "", site.today().isoformat()
    if checked != today:
        with site.transaction():
            lapsed = "SELECT 1 FROM people WHERE consent_until >= ? AND consent_until < ?"
            if site.value(lapsed, checked, today):
                note_change(site, "hands")
            site.set_setting("consent_checked", today)


def last_changes(site: Site) -> dict[str, int]:
    """For each kind, the last bundle that was built before its latest change."""
    return dict(site.db.execute("SELECT kind, after_bundle FROM changes"))


def lacking(changes: dict[str, int], bundle: int | None, withdrawals: int | None) -> list[str]:
    """The kinds that a door lacks, given the numbers of the last files that it took."""
    return [
        kind
        for kind in KINDS
        if changes[kind] >= max(bundle or 0, (kind in WITHDRAWN_KINDS and withdrawals) or 0)
    ]


def skip_to_number(site: Site, number: int) -> None:
    """A door holds a bundle that this site never built, which lacks its unsent changes too."""
    if number > (last := site.setting("bundle_number")):
        site.db.execute(
            "UPDATE changes SET after_bundle = ? WHERE after_bundle = ?", (number, last)
        )
        site.set_setting("bundle_number", number)
