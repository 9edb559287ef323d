"""Show how the door sees a hand."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import printable
from kiosk.files import exists
from kiosk_admin.cli.site_access import opened, output_option, say

app = typer.Typer()


@app.command()
def explain(
    context: typer.Context,
    picture: Path,
    against: Annotated[Path | None, typer.Option(help="Compare with this picture.")] = None,
    person: Annotated[str | None, typer.Option(help="Compare with this person's hands.")] = None,
    one_finger: Annotated[
        bool, typer.Option("--one-finger", help="It shows the back of one finger.")
    ] = False,
    out: Annotated[Path, output_option("The .png file to write.")] = Path("explained.png"),
) -> None:
    """Draw each stage that a picture goes through.

    The stages are landmarks, regions, edges, codes, and the blocks that matched. By
    default the picture is compared with whomever the site takes it for.

    Example: kiosk-admin explain refused.jpg --person "Ada Byron"
    """
    if [against is not None, person is not None, one_finger].count(True) > 1:
        context.fail("give only one of --against, --person and --one-finger")
    if out.suffix.lower() != ".png" or out.resolve() in (
        picture.resolve(),
        (against or picture).resolve(),
    ):
        context.fail("--out must be a .png file, and not one of the pictures")

    from kiosk_admin.evaluation.door import template_in
    from kiosk_admin.evaluation.explain import Other, enrolled_as, explain_finger, explain_hand
    from kiosk_admin.site.store import STORE_NAME

    other = None
    if against:
        other = Other(printable(against.name), [template_in(against)])
    elif person is not None or (not one_finger and exists(context.obj / STORE_NAME)):
        with opened(context) as site:
            other = enrolled_as(site, person, picture)
    figure, verdict = explain_finger(picture) if one_finger else explain_hand(picture, other)
    figure.savefig(out, dpi=100)
    say(verdict, f"Wrote {out}")
