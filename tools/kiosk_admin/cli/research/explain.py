"""Show how the door sees a hand."""

from pathlib import Path

import click

from kiosk.command_line import printable
from kiosk.files import exists
from kiosk_admin.cli.site_access import opened, output_option, say

app = click.Group()


@app.command()
@click.argument("picture", type=click.Path(path_type=Path))
@click.option("--against", type=click.Path(path_type=Path), help="Compare with this picture.")
@click.option("--person", help="Compare with this person's hands.")
@click.option("--one-finger", is_flag=True, help="It shows the back of one finger.")
@output_option("--out", "The .png file to write.", default="explained.png")
@click.pass_context
def explain(
    context: click.Context,
    picture: Path,
    against: Path | None,
    person: str | None,
    one_finger: bool,
    out: Path,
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
