"""Commands for a person's own data: consent, a copy of it, and its erasure."""

from typing import Annotated

import typer

from kiosk.command_line import new_app
from kiosk_admin.cli.site_access import (
    Name,
    Out,
    Yes,
    changing,
    confirm,
    opened,
    say,
    say_changed,
)

app = new_app("Privacy.")
consent = new_app("Renew or withdraw consent to the use of a hand.")
app.add_typer(consent, name="consent")

COPIES = "Delete the pictures that they were enrolled from, and earlier backups and exports."


@consent.command()
def renew(
    context: typer.Context,
    name: Name,
    text: Annotated[str, typer.Argument(help="How the consent was given.")],
    until: Annotated[str, typer.Option(metavar="DATE", help='Its last day, or "none".')],
) -> None:
    """Record a new consent. After its last day, the hand opens nothing.

    Example: kiosk-admin consent renew "Ada Byron" "signed form 17" --until 2031-12-31
    """
    from kiosk.times import parse_date
    from kiosk_admin.site.named import is_none
    from kiosk_admin.site.people import get_unrevoked, record_consent

    with changing(context) as site:
        last_day = None if is_none(until) else parse_date(until, site.today())
        person = get_unrevoked(site, name)
        record_consent(site, person.id, text, last_day)
    say_changed(f"{person.name} consents until {last_day or 'further notice'}.")


@consent.command()
def withdraw(context: typer.Context, name: Name, yes: Yes = False) -> None:
    """Erase a person's hands. They keep their rights, cards and PIN.

    Example: kiosk-admin consent withdraw "Ada Byron"
    """
    from kiosk_admin.site.people import get_only_person
    from kiosk_admin.site.removal import withdraw_consent

    with opened(context) as site:
        person = get_only_person(site, name)
        confirm(f"Erase the hands of {person.name}?", yes)
        withdraw_consent(site, person.id)
    say_changed(f"Erased the hands of {person.name}.", COPIES)


@app.command()
def export_person(context: typer.Context, name: Name, out: Out) -> None:
    """Write a person's own data to a ZIP file, to give to them.

    Example: kiosk-admin export-person "Ada Byron" --out ada.zip
    """
    from kiosk_admin.site import exporting
    from kiosk_admin.site.people import get_only_person

    with opened(context, out) as site:
        exporting.export_person(site, get_only_person(site, name), out)
    say(f"Wrote {out}. It is not encrypted.")


@app.command()
def erase(context: typer.Context, name: Name, yes: Yes = False) -> None:
    """Delete a person from the site, the model, the doors and logs.

    Example: kiosk-admin erase --yes "Ada Byron"
    """
    from kiosk_admin.operations import removal
    from kiosk_admin.site.people import get_only_person

    with opened(context) as site:
        person = get_only_person(site, name)
        confirm(f"Erase {person.name}?", yes)
        removal.erase(site, person.id)
    say_changed(
        f"Erased {person.name}.", COPIES, "Take them off your staff list, if you import one."
    )
