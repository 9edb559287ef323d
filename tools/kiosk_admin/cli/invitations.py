"""Invite people to enrol themselves at a door, and approve what comes back."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json
from kiosk_admin.cli.enrolment import report_outcome
from kiosk_admin.cli.people import asking_about_name, different_person_option
from kiosk_admin.cli.site_access import (
    ask,
    json_option,
    opened,
    out_option,
    say,
    say_changed,
    say_table,
)

if TYPE_CHECKING:
    from kiosk_admin.operations.invitations import Invited
    from kiosk_admin.site.self_enrolment.queue import Waiting

app = click.Group()

names_argument = click.argument("names", nargs=-1, metavar="[NAME]...")
TIME_FORMAT = "%Y-%m-%d %H:%M"


@app.command()
@names_argument
@click.option("--group", help="Invite this group's members who have no hand.")
@click.option("--all", "everyone", is_flag=True, help="Invite everyone with no hand.")
@click.option("--for", "lasts", metavar="LENGTH", help="Such as 3d. Otherwise 14 days.")
@click.option("--consent", help="How consent was given. A door with no screen needs it.")
@click.option("--code", is_flag=True, help="Give a code even to those with a card or PIN.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write slips to print, with QR codes, as HTML.",
)
@click.option("--list", "listing", is_flag=True, help="List the open invitations.")
@click.option("--cancel", is_flag=True, help="Cancel NAME's invitation.")
@different_person_option
@json_option
@click.pass_context
def invite(
    context: click.Context,
    names: Sequence[str],
    group: str | None,
    everyone: bool,
    lasts: str | None,
    consent: str | None,
    code: bool,
    out: Path | None,
    listing: bool,
    cancel: bool,
    different_person: bool,
    as_json: bool,
) -> None:
    """Let people enrol themselves at a door, or renew a hand there.

    Example: kiosk-admin invite --group members --out slips.html
    """
    if [bool(names), group is not None, everyone, listing].count(True) != 1:
        context.fail("give one of NAME..., --group, --all or --list")
    if cancel and not names:
        context.fail("--cancel needs NAME")

    from kiosk.files import write_private
    from kiosk.times import parse_length
    from kiosk_admin.operations import invitations

    length = invitations.USUAL_LENGTH if lasts is None else parse_length(lasts)
    offer = invitations.Offer(length, consent, code)
    with opened(context, out) as site:
        if cancel:
            with site.transaction():
                cancelled = [invitations.cancel(site, name) for name in names]
            say_changed(*(f"Cancelled the invitation of {name}." for name in cancelled))
            return

        def make(sure_of_name: bool) -> list["Invited"]:
            return invitations.invite(
                site,
                names,
                offer,
                group=group,
                everyone_without_hand=everyone,
                different_person=sure_of_name,
            )

        if listing:
            invited = invitations.list_invitations(site)
        else:
            invited = asking_about_name(make, different_person)
        if out:
            write_private(out, invitations.slips_page(site, invited).encode())
    if as_json:
        for each in invited:
            print_json(each)
    elif not invited:
        say("No invitation is open." if listing else "There is nobody to invite.")
    else:
        _describe_invited(invited, out, is_news=not listing)


def _describe_invited(invited: list["Invited"], out: Path | None, is_news: bool) -> None:
    from kiosk_admin.printing.slips import spaced

    def row(each: "Invited") -> tuple[str, ...]:
        proof = f"code {spaced(each.code)}" if each.code else "their card or PIN"
        note = "a new person" if each.is_new else "renews a hand" if each.renews else ""
        return each.name, proof, each.expires.strftime(TIME_FORMAT), note

    say_table([("NAME", "ENROLS WITH", "UNTIL", ""), *map(row, invited)])
    if out:
        say(f"Print {out}, and give each person their slip.")
    elif any(each.code for each in invited):
        say("For slips with QR codes, run `invite --list --out slips.html`.")
    if not all(each.consent_recorded for each in invited):
        say("The door's screen asks for consent. For a door with no screen, give --consent.")
    if is_news:
        say("The doors learn of it at the next `push` or `build`.")


@app.command()
@click.argument("text", required=False, metavar="[TEXT]")
@click.pass_context
def consent_text(context: click.Context, text: str | None) -> None:
    """Show or set the text that people agree to when they enrol at a door.

    Example: kiosk-admin consent-text "I agree that the club stores pictures of my hand."
    """
    from kiosk_admin.operations.invitations import set_consent_text
    from kiosk_admin.site.self_enrolment import invitations

    with opened(context) as site:
        if text is not None:
            set_consent_text(site, text)
        (say if text is None else say_changed)(invitations.consent_text(site))


@app.command()
@out_option
def sign(out: Path) -> None:
    """Write a one-page sign, as HTML, that explains the lights and buzzer of a door.

    Example: kiosk-admin sign --out sign.html
    """
    from kiosk_admin.printing.sign import render_sign

    out.write_text(render_sign(), encoding="utf-8")
    say(f"Open {out} in a browser, and print it.")


@app.command()
@names_argument
@click.option("--all", "everyone", is_flag=True, help="All that wait.")
@click.option("--id", "number", type=int, multiple=True, metavar="ID", help="The one with this id.")
@click.option("--list", "listing", is_flag=True, help="Only list what waits.")
@click.option("--reject", is_flag=True, help="Delete them instead.")
@click.option("--replace", is_flag=True, help="Drop the person's earlier hands.")
@click.option("--add-hand", is_flag=True, help="Accept a hand that matches none of the person's.")
@click.option("--consent-until", metavar="DATE", help="The last day of the consent.")
@json_option
@click.pass_context
def approve(
    context: click.Context,
    names: Sequence[str],
    everyone: bool,
    number: Sequence[int],
    listing: bool,
    reject: bool,
    replace: bool,
    add_hand: bool,
    consent_until: str | None,
    as_json: bool,
) -> None:
    """Approve enrolments that were made at a door or at reception, or list those that wait.

    It runs the checks of `enroll`, and exits 1 if they refuse any. Those go on waiting.

    Example: kiosk-admin approve "Ada Byron"
    """
    is_chosen = bool(names or number or everyone)
    if is_chosen and listing:
        context.fail("--list takes no NAME, --id or --all")
    if not is_chosen and (reject or replace or add_hand or consent_until):
        context.fail("give NAME..., --id or --all")

    from kiosk.times import parse_date
    from kiosk_admin.operations import waiting
    from kiosk_admin.progress import with_progress
    from kiosk_admin.site.self_enrolment.queue import list_waiting

    with opened(context) as site:
        if not is_chosen:
            _describe_waiting(waiting.with_picture_files(site), as_json)
            return
        named = [each for name in names for each in waiting.waiting_for(site, name)]
        ids = {*(number), *(each.id for each in (list_waiting(site) if everyone else named))}
        if reject:
            waiting.reject(site, *ids)
            print(f"Enrolments deleted: {len(ids)}.", file=sys.stderr if as_json else sys.stdout)
            return
        from kiosk_admin.operations import approvals  # which loads the models

        until = None if consent_until is None else parse_date(consent_until, site.today())
        approval = approvals.Approval(replace, add_hand, until)
        outcome = approvals.approve(site, ids, approval, with_progress, ask)
    if as_json:
        for each in (*outcome.enrolled, *outcome.refusals):
            print_json(each)
    elif ids:
        report_outcome(outcome)
    else:
        _describe_waiting([], as_json)
    raise SystemExit(bool(outcome.refusals))


def _describe_waiting(listed: list[tuple["Waiting", Path]], as_json: bool) -> None:
    if as_json:
        for each, path in listed:
            print_json({**vars(each), "picture": str(path)})
    elif listed:
        rows = (
            (str(each.id), each.name, each.source, each.time.strftime(TIME_FORMAT), str(path))
            for each, path in listed
        )
        say_table([("ID", "NAME", "FROM", "TIME", "PICTURE"), *rows])
        say("Approve them with `approve NAME...` or `approve --all`.")
    else:
        say("No enrolment waits for approval. `push` collects them from the doors.")
