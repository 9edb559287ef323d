"""Enrol hands, and ask whose a picture is."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import print_json, printable
from kiosk_admin.cli.people import DifferentPerson, asking_about_name, describe_newcomer
from kiosk_admin.cli.site_access import Json, ask, opened, say

if TYPE_CHECKING:
    from kiosk_admin.enrolment.enrol import Outcome

app = typer.Typer()


@app.command()
def enroll(
    context: typer.Context,
    consent: Annotated[str, typer.Option(help="How consent was given. It is recorded.")],
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", readable=False)] = None,
    folder: Annotated[
        Path | None, typer.Option(help="Many people: a subfolder for each, named for them.")
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="N", help="Coach NAME at this webcam; the first is 0.")
    ] = None,
    door: Annotated[
        str | None, typer.Option(help="Coach NAME at this door's camera, over SSH.")
    ] = None,
    consent_until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day of the consent.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the person's earlier hands.")
    ] = False,
    replace_hand: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Drop this hand; `show` gives its id.")
    ] = None,
    add_hand: Annotated[
        bool, typer.Option("--add-hand", help="Accept a hand that matches none of the person's.")
    ] = False,
    different_person: DifferentPerson = False,
) -> None:
    """Enrol a person's hands from pictures, videos or a camera.

    It exits 1 if it refused any file, and keeps the rest.

    Example: kiosk-admin enroll --consent "form signed 3 May" "Ada Byron" left.jpg right.mp4
    """
    if [bool(files), folder is not None, camera is not None, door is not None].count(True) != 1:
        context.fail("give one of NAME FILE..., --folder, NAME --camera, or NAME --door")
    if (name is None) == (folder is None):
        context.fail("give NAME, except with --folder, which takes the names of its subfolders")
    if folder and (replace_hand or different_person):
        context.fail("--replace-hand and --different-person need NAME, and not --folder")
    if not consent.strip():
        context.fail("--consent must say how consent was given")

    from kiosk.times import parse_date
    from kiosk_admin.enrolment.enrol import Terms
    from kiosk_admin.operations import enrolment
    from kiosk_admin.progress import with_progress

    with opened(context) as site:
        until = None if consent_until is None else parse_date(consent_until, site.today())

        def enrol(sure_of_name: bool) -> "Outcome":
            terms = Terms(consent, until, replace, replace_hand or (), add_hand, sure_of_name)
            if folder:
                return enrolment.enrol_folder(site, folder, terms, with_progress, ask)
            assert name is not None
            if files:
                return enrolment.enrol_person(site, name, files, terms, with_progress, ask)
            if camera:
                return enrolment.enrol_at_webcam(site, name, camera, terms, say, ask)
            return enrolment.enrol_at_door(site, name, door or "", terms, say, ask)

        outcome = asking_about_name(enrol, different_person)
    report_outcome(outcome)
    raise typer.Exit(bool(outcome.refusals))


def report_outcome(outcome: "Outcome") -> None:
    for person in outcome.enrolled:
        hands = ", ".join(
            f"{hand.label} ({_count(hand.pictures, 'picture')})" for hand in person.hands
        )
        added = f"Added {_count(person.added, 'picture')} to {person.name}, who now has"
        known = added if person.added else f"No new pictures of {person.name}, who has"
        say(f"{f'Enrolled {person.name}:' if person.is_new else known} {hands}")
        if person.is_new:
            say(describe_newcomer(person.name, person.may_use))
        for warning in person.warnings:
            typer.echo(printable(f"warning: {person.name} has {warning}"), err=True)
    for refusal in outcome.refusals:
        typer.echo(printable(f"refused {refusal.source}: {refusal.reason}"), err=True)
    if outcome.refusals or len(outcome.enrolled) > 1:
        say(f"People enrolled: {len(outcome.enrolled)}. Refusals: {len(outcome.refusals)}.")
    if outcome.enrolled:
        say("The doors learn of it at the next `push` or `build`.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@app.command()
def identify(
    context: typer.Context,
    pictures: Annotated[list[Path], typer.Argument(metavar="PICTURE...", readable=False)],
    door: Annotated[
        str | None, typer.Option(help="Answer as this door. Otherwise, as one with no name.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whom a door would let in on each picture, liveness aside.

    Example: kiosk-admin identify --json hand.jpg
    """
    from kiosk_admin.enrolment.identify import Identifier

    with opened(context) as site:
        identifier = Identifier(site, door)
    for answer in map(identifier.identify, pictures):
        if as_json:
            print_json(answer)
            continue
        verdict = answer.person or f"refused, {answer.reason}"
        score = f"score {answer.score:.1f}" if answer.score else ""
        notes = "; ".join(filter(None, [answer.detail, score]))
        say(f"{answer.file}: {verdict}" + (f" ({notes})" if notes else ""))
