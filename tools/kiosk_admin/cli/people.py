"""Commands that list people and change them."""

import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import new_app, print_json
from kiosk_admin.cli.site_access import (
    Json,
    Name,
    Yes,
    changing,
    confirm_at_terminal,
    opened,
    say,
    say_changed,
    say_table,
)

if TYPE_CHECKING:
    from kiosk_admin.site.people import PersonRecord

app = new_app("People.")

StaffNumber = Annotated[str | None, typer.Option(help="Identifies them in a staff list.")]
Groups = Annotated[str | None, typer.Option(help="All their groups, separated by commas.")]
ValidFrom = Annotated[str | None, typer.Option(metavar="DATE", help="Their first day.")]
ValidUntil = Annotated[str | None, typer.Option(metavar="DATE", help="Their last day.")]
UnlockSeconds = Annotated[str | None, typer.Option(help="Keep doors unlocked this long for them.")]


@app.command("list")
def list_people(
    context: typer.Context,
    group: Annotated[str | None, typer.Option(help="Only this group's members.")] = None,
    as_json: Json = False,
) -> None:
    """List everyone, and the doors that still wait for an erasure.

    Example: kiosk-admin list --group cleaners
    """
    from kiosk_admin.site import people
    from kiosk_admin.site.exporting import summarise
    from kiosk_admin.site.named import GROUPS
    from kiosk_admin.site.removal import describe_waiting_erasures

    with opened(context) as site, site.transaction(write=False):
        listed = people.list_people(site)
        if group is not None:
            group = GROUPS.spelling(site, group)
            listed = [person for person in listed if group in person.groups]
        today, waiting = site.today(), describe_waiting_erasures(site)
    if as_json:
        for person in listed:
            print_json(summarise(person))
    elif listed:
        headings = ("NAME", "STATUS", "HANDS", "CARDS", "PIN", "GROUPS")
        say_table([headings, *(_row(person, today) for person in listed)])
    else:
        say("Nobody is here yet; `enroll`, `add` and `import` bring people in.")
    for line in waiting:
        print(line, file=sys.stderr if as_json else sys.stdout)


def _row(person: "PersonRecord", today: date) -> tuple[str, ...]:
    counts = str(len(person.hand_ids)), str(len(person.cards)), "yes" if person.pin_hash else "no"
    return person.name, _status(person, today), *counts, ", ".join(person.groups) or "none"


def _status(person: "PersonRecord", today: date) -> str:
    from kiosk.access.policy import refusal_by_dates
    from kiosk_admin.site.access.rules import as_door_sees

    refusal = refusal_by_dates(as_door_sees(person), today, by_hand=True)
    return (
        refusal.reason.replace("_", " ") if refusal and person.status == "active" else person.status
    )


@app.command()
def show(context: typer.Context, name: Name, as_json: Json = False) -> None:
    """Show one person's details, hands and rights.

    Example: kiosk-admin show "Ada Byron"
    """
    from kiosk_admin.site.access.rights import describe_grants
    from kiosk_admin.site.details import Details, describe
    from kiosk_admin.site.exporting import summarise
    from kiosk_admin.site.hands import hands_of
    from kiosk_admin.site.people import get_person

    with opened(context) as site, site.transaction(write=False):
        person = get_person(site, name)
        hands, today = hands_of(site, person.id), site.today()
        rights = sorted({each for group in person.groups for each in describe_grants(site, group)})
    if as_json:
        print_json({**summarise(person), "may_use": rights})
        return
    say_table(
        [
            ("name", person.name),
            ("id", person.id),
            ("status", _status(person, today)),
            *(describe(person, key) for key in (*Details.__annotations__, "consent")),
            describe(person, "consent_until"),
            *((f"hand {hand.id}", f"{hand.label} (pictures: {hand.pictures})") for hand in hands),
            ("may use", "; ".join(rights) or "no door"),
        ]
    )


@app.command("set")
@app.command(
    "add",
    help="""Add a person with no hand yet, such as a card holder.

    Example: kiosk-admin add "Ada Byron" --groups visitors --valid-until 2031-05-30
    """,
)
def set_details(
    context: typer.Context,
    name: Name,
    staff_number: StaffNumber = None,
    groups: Groups = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    unlock_seconds: UnlockSeconds = None,
) -> None:
    """Change a person's details. The word "none" clears one.

    Example: kiosk-admin set "Ada Byron" --valid-until none --unlock-seconds 20
    """
    from kiosk_admin.site.details import apply_details, parse_details
    from kiosk_admin.site.people import add_person, get_unrevoked

    texts = {
        "staff_number": staff_number,
        "groups": groups,
        "valid_from": valid_from,
        "valid_until": valid_until,
        "unlock_seconds": unlock_seconds,
    }
    adding = context.info_name == "add"
    if not adding and all(text is None for text in texts.values()):
        raise typer.BadParameter("give at least one detail to change")
    if any(text is not None and not text.strip() for text in texts.values()):
        raise typer.BadParameter('a detail is empty; the word "none" clears one')
    with changing(context) as site:
        person = get_unrevoked(site, add_person(site, name) if adding else name)
        changes = apply_details(
            site, person.id, parse_details(texts, site.setting("pin_salt"), site.today())
        )
    say_changed(f"{person.name}: {'; '.join(['added'] * adding + changes) or 'no change'}.")


@app.command()
def rename(context: typer.Context, name: Name, new_name: str) -> None:
    """Give a person another name. They keep their hands and rights.

    Example: kiosk-admin rename "Ada Byron" "Ada Lovelace"
    """
    from kiosk_admin.site.people import get_unrevoked, rename_person

    with changing(context) as site:
        person = get_unrevoked(site, name)
        rename_person(site, person.id, new_name)
    say_changed(f"{person.name} is now {new_name}.")


@app.command()
def remove_hand(context: typer.Context, name: Name, hand: int, yes: Yes = False) -> None:
    """Delete one enrolled hand, by the number that `show` gives it.

    Example: kiosk-admin remove-hand "Ada Byron" 2
    """
    from kiosk_admin.site import hands
    from kiosk_admin.site.people import get_person

    with opened(context) as site:
        person = get_person(site, name)
        confirm_at_terminal(f"Remove hand {hand} of {person.name}?", yes)
        hands.remove_hand(site, person.id, hand)
    say_changed(f"Removed hand {hand} of {person.name}.")


@app.command()
def suspend(context: typer.Context, name: Name) -> None:
    """Shut a person out until you resume them.

    Example: kiosk-admin suspend "Ada Byron"
    """
    _set_status(context, name, "suspended")


@app.command()
def resume(context: typer.Context, name: Name) -> None:
    """Let a suspended person in again.

    Example: kiosk-admin resume "Ada Byron"
    """
    _set_status(context, name, "active")


def _set_status(context: typer.Context, name: str, status: str) -> None:
    from kiosk_admin.site.people import get_unrevoked, update_person

    with changing(context) as site:
        person = get_unrevoked(site, name)
        update_person(site, person.id, status=status)
    say_changed(f"{person.name} is {status}.")


@app.command()
def revoke(context: typer.Context, name: Name) -> None:
    """Shut a person out for good. Nothing lifts this, not even a restored backup.

    Example: kiosk-admin revoke "Ada Byron"
    """
    from kiosk_admin.site.people import get_person
    from kiosk_admin.site.removal import revoke_person

    with changing(context) as site:
        person = get_person(site, name)
        revoke_person(site, person)
    say_changed(f"{person.name} is revoked for good.")
