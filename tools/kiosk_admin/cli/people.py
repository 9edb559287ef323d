"""Commands that list people and change them."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json
from kiosk_admin.cli.site_access import (
    ask,
    confirm_at_terminal,
    json_option,
    name_argument,
    opened,
    say,
    say_changed,
    say_table,
    yes_option,
)

if TYPE_CHECKING:
    from kiosk_admin.operations.people import Listed
    from kiosk_admin.site.hands import HandRecord
    from kiosk_admin.site.people import PersonRecord

app = click.Group()

different_person_option = click.option(
    "--different-person", is_flag=True, help="They are not the person with a similar name."
)


@app.command("list")
@click.argument(
    "text", nargs=-1, metavar="[SEARCH]", help="Part of a name, a staff number or a card."
)
@click.option("--group", help="Only this group's members.")
@click.option(
    "--only",
    multiple=True,
    metavar="FILTER",
    help="no-hand, no-card, no-group, visitors, suspended, revoked, expired, expiring "
    "or absent. Repeat for more.",
)
@json_option
@click.pass_context
def list_people(
    context: click.Context,
    text: Sequence[str],
    group: str | None,
    only: Sequence[str],
    as_json: bool,
) -> None:
    """List or search people, and the doors that still wait for an erasure.

    Example: kiosk-admin list byron --only no-hand
    """
    from kiosk_admin.operations.search import search_people
    from kiosk_admin.site.exporting import summarise
    from kiosk_admin.site.removal import describe_waiting_erasures

    with opened(context) as site:
        listed = search_people(site, " ".join(text), only, group, limit=None).people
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
@name_argument
@json_option
@click.pass_context
def show(context: click.Context, name: str, as_json: bool) -> None:
    """Show one person's details, hands, rights, last entry and refusals.

    Example: kiosk-admin show "Ada Byron"
    """
    from kiosk.events.causes import cause_of
    from kiosk_admin.operations.logs.events import activity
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
@name_argument
@click.option("--staff-number", help="Identifies them in a staff list.")
@click.option("--groups", help="All their groups, separated by commas.")
@click.option("--valid-from", metavar="DATE", help="Their first day, or a time.")
@click.option("--valid-until", metavar="DATE", help="Their last day, or a time.")
@click.option("--unlock-seconds", help="Keep doors unlocked this long for them.")
@click.option(
    "--no-fist/--fist",
    default=None,
    help="They cannot make a fist, and show a card or PIN with their hand instead.",
)
@different_person_option
@click.pass_context
def set_details(
    context: click.Context,
    name: str,
    staff_number: str | None,
    groups: str | None,
    valid_from: str | None,
    valid_until: str | None,
    unlock_seconds: str | None,
    no_fist: bool | None,
    different_person: bool,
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
        raise click.BadParameter("give at least one detail to change")
    if any(text is not None and not text.strip() for text in texts.values()):
        raise click.BadParameter('a detail is empty; the word "none" clears one')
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


# `add` takes all that `set` takes.
app.commands["add"] = click.Command(
    "add",
    callback=set_details.callback,
    params=set_details.params,
    help="""Add a person with no hand yet, such as a card holder.

    Example: kiosk-admin add "Ada Byron" --groups visitors --valid-until 2031-05-30
    """,
)


def asking_about_name[Result](act: Callable[[bool], Result], different_person: bool) -> Result:
    """Act. If the name is like a known one, act again once told that it is someone else's."""
    from kiosk_admin.site.names.newcomers import SimilarName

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
@name_argument
@click.argument("new_name")
@different_person_option
@click.pass_context
def rename(context: click.Context, name: str, new_name: str, different_person: bool) -> None:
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
@name_argument
@click.argument("hand", type=int)
@yes_option
@click.pass_context
def remove_hand(context: click.Context, name: str, hand: int, yes: bool) -> None:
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
@name_argument
@click.option("--until", default="", metavar="TIME", help="Its last day, or a time.")
@click.pass_context
def suspend(context: click.Context, name: str, until: str) -> None:
    """Shut a person out until a time, or until you resume them.

    Example: kiosk-admin suspend "Ada Byron" --until 2031-05-30
    """
    from kiosk_admin.operations import people

    with opened(context) as site:
        person = people.suspend(site, name, until)
    end = person.suspended_until
    say_changed(f"{person.name} is suspended{f' until {end:%a %F %R}' if end else ''}.")


@app.command()
@name_argument
@click.pass_context
def resume(context: click.Context, name: str) -> None:
    """Let a suspended person in again.

    Example: kiosk-admin resume "Ada Byron"
    """
    from kiosk_admin.operations.people import set_status

    with opened(context) as site:
        person = set_status(site, name, "active")
    say_changed(f"{person.name} is active.")


@app.command()
@name_argument
@yes_option
@click.pass_context
def revoke(context: click.Context, name: str, yes: bool) -> None:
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
