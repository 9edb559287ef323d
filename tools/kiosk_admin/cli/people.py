"""Commands that list people and change them."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import new_app, print_json
from kiosk_admin.cli.site_access import (
    Json,
    Name,
    Yes,
    ask,
    confirm_at_terminal,
    opened,
    say,
    say_changed,
    say_table,
)

if TYPE_CHECKING:
    from kiosk_admin.operations.people import Listed
    from kiosk_admin.site.hands import HandRecord
    from kiosk_admin.site.people import PersonRecord

app = new_app("People.")

StaffNumber = Annotated[str | None, typer.Option(help="Identifies them in a staff list.")]
Groups = Annotated[str | None, typer.Option(help="All their groups, separated by commas.")]
ValidFrom = Annotated[str | None, typer.Option(metavar="DATE", help="Their first day, or a time.")]
ValidUntil = Annotated[str | None, typer.Option(metavar="DATE", help="Their last day, or a time.")]
UnlockSeconds = Annotated[str | None, typer.Option(help="Keep doors unlocked this long for them.")]
NoFist = Annotated[
    bool | None,
    typer.Option(
        "--no-fist/--fist",
        help="They cannot make a fist, and show a card or PIN with their hand instead.",
        show_default=False,
    ),
]
DifferentPerson = Annotated[
    bool, typer.Option("--different-person", help="They are not the person with a similar name.")
]


@app.command("list")
def list_people(
    context: typer.Context,
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SEARCH]", help="Part of a name, a staff number or a card."),
    ] = None,
    group: Annotated[str | None, typer.Option(help="Only this group's members.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILTER",
            help="no-hand, no-card, no-group, visitors, suspended, revoked, expired, expiring "
            "or absent. Repeat for more.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """List or search people, and the doors that still wait for an erasure.

    Example: kiosk-admin list byron --only no-hand
    """
    from kiosk_admin.operations.search import search_people
    from kiosk_admin.site.exporting import summarise
    from kiosk_admin.site.removal import describe_waiting_erasures

    with opened(context) as site:
        listed = search_people(site, " ".join(text or ()), only or (), group, limit=None).people
        waiting = describe_waiting_erasures(site)
    if as_json:
        for each in listed:
            print_json(summarise(each.person))
    elif listed:
        headings = ("NAME", "STATUS", "HANDS", "CARDS", "PIN", "GROUPS")
        say_table([headings, *map(_row, listed)])
    elif text or only or group:
        say("Nobody matches.")
    else:
        say("Nobody is here yet; `enroll`, `add` and `import` bring people in.")
    for line in waiting:
        print(line, file=sys.stderr if as_json else sys.stdout)


def _row(listed: "Listed") -> tuple[str, ...]:
    person = listed.person
    counts = str(len(person.hand_ids)), str(len(person.cards)), "yes" if person.pin_hash else "no"
    return person.name, listed.standing, *counts, ", ".join(person.groups) or "none"


@app.command()
def show(context: typer.Context, name: Name, as_json: Json = False) -> None:
    """Show one person's details, hands, rights, last entry and refusals.

    Example: kiosk-admin show "Ada Byron"
    """
    from kiosk.events.causes import cause_of
    from kiosk_admin.operations.events import activity
    from kiosk_admin.operations.people import profile
    from kiosk_admin.site.details import Details, describe
    from kiosk_admin.site.exporting import summarise

    with opened(context) as site:
        found = profile(site, name)
        seen = activity(site, found.person.id)
    person, hands, entry = found.person, found.hands, seen.last_entry
    if as_json:
        lately = {"last_entry": entry, "refusals": seen.refusals}
        print_json({**summarise(person), "may_use": found.may_use, **lately})
        return
    say_table(
        [
            ("name", person.name),
            ("id", person.id),
            ("status", found.standing),
            *dict(describe(person, key) for key in (*Details.__annotations__, "consent")).items(),
            describe(person, "consent_until"),
            *((f"hand {hand.id}", _describe_hand(hand)) for hand in hands),
            ("may use", "; ".join(found.may_use) or "no door"),
            ("last entry", f"{entry.time:%a %F %R} at {entry.door}" if entry else "none on record"),
            *(("refused", f"{e.time:%a %F %R} at {e.door}. {cause_of(e)}.") for e in seen.refusals),
        ]
    )
    say_if_shut_out(person)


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
    no_fist: NoFist = None,
    different_person: DifferentPerson = False,
) -> None:
    """Change a person's details. The word "none" clears one.

    Example: kiosk-admin set "Ada Byron" --valid-until none --unlock-seconds 20
    """
    from kiosk_admin.operations import people

    texts = {
        "staff_number": staff_number,
        "groups": groups,
        "valid_from": valid_from,
        "valid_until": valid_until,
        "unlock_seconds": unlock_seconds,
    }
    adding = context.info_name == "add"
    if not adding and no_fist is None and all(text is None for text in texts.values()):
        raise typer.BadParameter("give at least one detail to change")
    if any(text is not None and not text.strip() for text in texts.values()):
        raise typer.BadParameter('a detail is empty; the word "none" clears one')
    with opened(context) as site:
        details = people.read_details(site, texts, no_fist)
        if adding:
            done = asking_about_name(
                lambda sure: people.add(site, name, details, different_person=sure),
                different_person,
            )
        else:
            done = people.change(site, name, details)
    say(f"{done.person.name}: {'; '.join(['added'] * adding + done.changes) or 'no change'}.")
    if adding:
        say(describe_newcomer(done.person.name, done.may_use))
    say_if_shut_out(done.person)
    say_changed()


def asking_about_name[Result](act: Callable[[bool], Result], different_person: bool) -> Result:
    """Act. If the name is like a known one, act again once told that it is someone else's."""
    from kiosk_admin.site.newcomers import SimilarName

    try:
        return act(different_person)
    except SimilarName as doubt:
        if not ask(doubt.question):
            raise
    return act(True)


def _describe_hand(hand: "HandRecord") -> str:
    disputed = "; opens no door, because it was also given for someone else"
    return f"{hand.label} (pictures: {hand.pictures}){disputed if hand.withheld else ''}"


def describe_newcomer(name: str, may_use: list[str]) -> str:
    doors = "; ".join(may_use) or "no door until you put them in a group with `group join`"
    return f"{name} is a new person, and may use {doors}."


def say_if_shut_out(person: "PersonRecord") -> None:
    from kiosk_admin.site.details import describe_no_fist

    if person.lacks_second_factor and person.status != "revoked":
        say(f"{person.name} cannot get in. They {describe_no_fist(person)}.")


@app.command()
def rename(
    context: typer.Context, name: Name, new_name: str, different_person: DifferentPerson = False
) -> None:
    """Give a person another name. They keep their hands and rights.

    Example: kiosk-admin rename "Ada Byron" "Ada Lovelace"
    """
    from kiosk_admin.operations import people

    with opened(context) as site:
        person = asking_about_name(
            lambda sure: people.rename(site, name, new_name, different_person=sure),
            different_person,
        )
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
def suspend(
    context: typer.Context,
    name: Name,
    until: Annotated[
        str, typer.Option(metavar="TIME", help="Its last day, or a time.", show_default=False)
    ] = "",
) -> None:
    """Shut a person out until a time, or until you resume them.

    Example: kiosk-admin suspend "Ada Byron" --until 2031-05-30
    """
    from kiosk_admin.operations import people

    with opened(context) as site:
        person = people.suspend(site, name, until)
    end = person.suspended_until
    say_changed(f"{person.name} is suspended{f' until {end:%a %F %R}' if end else ''}.")


@app.command()
def resume(context: typer.Context, name: Name) -> None:
    """Let a suspended person in again.

    Example: kiosk-admin resume "Ada Byron"
    """
    from kiosk_admin.operations.people import set_status

    with opened(context) as site:
        person = set_status(site, name, "active")
    say_changed(f"{person.name} is active.")


@app.command()
def revoke(context: typer.Context, name: Name, yes: Yes = False) -> None:
    """Shut a person out for good. Nothing lifts this, not even a restored backup.

    Example: kiosk-admin revoke "Ada Byron"
    """
    from kiosk_admin.operations import people
    from kiosk_admin.site.people import get_person

    with opened(context) as site:
        person = get_person(site, name)
        leavers = "For someone who has left and might come back, use `suspend`."
        confirm_at_terminal(f"{leavers} Revoke {person.name} for good?", yes)
        people.revoke(site, person.id)
    say_changed(f"{person.name} is revoked for good.")
