"""Enrol hands, and ask whose a picture is."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json, printable
from kiosk_admin.cli.people import asking_about_name, describe_newcomer, different_person_option
from kiosk_admin.cli.site_access import ask, json_option, opened, say

if TYPE_CHECKING:
    from kiosk_admin.enrolment.enrol import Outcome

app = click.Group()


@app.command()
@click.option("--consent", required=True, help="How consent was given. It is recorded.")
@click.argument("name", required=False, metavar="[NAME]")
@click.argument(
    "files", type=click.Path(readable=False, path_type=Path), nargs=-1, metavar="[FILE]..."
)
@click.option(
    "--folder",
    type=click.Path(path_type=Path),
    help="Many people: a subfolder for each, named for them.",
)
@click.option("--camera", metavar="N", help="Coach NAME at this webcam; the first is 0.")
@click.option("--door", help="Coach NAME at this door's camera, over SSH.")
@click.option("--consent-until", metavar="DATE", help="The last day of the consent.")
@click.option("--replace", is_flag=True, help="Drop the person's earlier hands.")
@click.option(
    "--replace-hand",
    type=int,
    multiple=True,
    metavar="ID",
    help="Drop this hand; `show` gives its id.",
)
@click.option("--add-hand", is_flag=True, help="Accept a hand that matches none of the person's.")
@different_person_option
@click.pass_context
def enroll(
    context: click.Context,
    consent: str,
    name: str | None,
    files: Sequence[Path],
    folder: Path | None,
    camera: str | None,
    door: str | None,
    consent_until: str | None,
    replace: bool,
    replace_hand: Sequence[int],
    add_hand: bool,
    different_person: bool,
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
            terms = Terms(consent, until, replace, replace_hand, add_hand, sure_of_name)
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
    raise SystemExit(bool(outcome.refusals))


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
            click.echo(printable(f"warning: {person.name} has {warning}"), err=True)
    for refusal in outcome.refusals:
        click.echo(printable(f"refused {refusal.source}: {refusal.reason}"), err=True)
    if outcome.refusals or len(outcome.enrolled) > 1:
        say(f"People enrolled: {len(outcome.enrolled)}. Refusals: {len(outcome.refusals)}.")
    if outcome.enrolled:
        say("The doors learn of it at the next `push` or `build`.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@app.command()
@click.argument(
    "pictures",
    type=click.Path(readable=False, path_type=Path),
    nargs=-1,
    required=True,
    metavar="PICTURE...",
)
@click.option("--door", help="Answer as this door. Otherwise, as one with no name.")
@json_option
@click.pass_context
def identify(
    context: click.Context, pictures: Sequence[Path], door: str | None, as_json: bool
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
