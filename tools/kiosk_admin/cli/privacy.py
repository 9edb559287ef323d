"""Commands for a person's own data: consent, a copy of it, and its erasure."""

from pathlib import Path

import click

from kiosk.command_line import CommandList
from kiosk_admin.cli.site_access import (
    changing,
    confirm,
    name_argument,
    opened,
    out_option,
    say,
    say_changed,
    yes_option,
)

app = click.Group()
consent = CommandList(help="Renew or withdraw consent to the use of a hand.")
app.add_command(consent, "consent")

COPIES = "Delete the pictures that they were enrolled from, and earlier backups and exports."


@consent.command()
@name_argument
@click.argument("text", help="How the consent was given.")
@click.option("--until", required=True, metavar="DATE", help='Its last day, or "none".')
@click.pass_context
def renew(context: click.Context, name: str, text: str, until: str) -> None:
    """Record a new consent. After its last day, the hand opens nothing.

    Example: kiosk-admin consent renew "Ada Byron" "signed form 17" --until 2031-12-31
    """
    from kiosk.times import parse_date
    from kiosk_admin.site.names.named import is_none
    from kiosk_admin.site.people import get_unrevoked, record_consent

    with changing(context) as site:
        last_day = None if is_none(until) else parse_date(until, site.today())
        person = get_unrevoked(site, name)
        record_consent(site, person.id, text, last_day)
    say_changed(f"{person.name} consents until {last_day or 'further notice'}.")


@consent.command()
@name_argument
@yes_option
@click.pass_context
def withdraw(context: click.Context, name: str, yes: bool) -> None:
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
@name_argument
@out_option
@click.pass_context
def export_person(context: click.Context, name: str, out: Path) -> None:
    """Write a person's own data to a ZIP file, to give to them.

    Example: kiosk-admin export-person "Ada Byron" --out ada.zip
    """
    from kiosk_admin.site import exporting
    from kiosk_admin.site.people import get_only_person

    with opened(context, out) as site:
        exporting.export_person(site, get_only_person(site, name), out)
    say(f"Wrote {out}. It is not encrypted.")


@app.command()
@name_argument
@yes_option
@click.pass_context
def erase(context: click.Context, name: str, yes: bool) -> None:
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
