"""Commands for the site as a whole: making it, its time zone, and backups."""

import sys
from pathlib import Path

import click

from kiosk.errors import KioskError
from kiosk_admin.cli.site_access import changing, opened, out_option, say, say_changed

app = click.Group()

passphrase_file_option = click.option(
    "--passphrase-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read the passphrase here, and do not ask.",
)


@app.command()
@click.option("--timezone", help="The building's time zone. Default: this computer's.")
@click.pass_context
def init(context: click.Context, timezone: str | None) -> None:
    """Make a new, empty site.

    Example: kiosk-admin --site office init --timezone Europe/London
    """
    from kiosk_admin.site.store import create_site
    from kiosk_admin.site.timezones import find_timezone, local_timezone

    zone = local_timezone() if timezone is None else find_timezone(timezone)
    with create_site(context.obj, zone) as site:
        say(f"Made a site in {site.folder}, in the time zone {zone}.")


@app.command()
@click.argument("zone")
@click.pass_context
def timezone(context: click.Context, zone: str) -> None:
    """Set the time zone that dates and schedules are read in.

    Example: kiosk-admin timezone America/Chicago
    """
    from kiosk_admin.site.timezones import find_timezone

    zone = find_timezone(zone)
    with changing(context) as site:
        site.set_setting("timezone", zone)
    say_changed(f"The time zone is {zone}.")


@app.command()
@out_option
@passphrase_file_option
@click.pass_context
def backup(context: click.Context, out: Path, passphrase_file: Path | None) -> None:
    """Write the site and its keys to one file, under a passphrase.

    Example: kiosk-admin backup --out office.backup
    """
    from kiosk_admin.operations.backup import back_up

    with opened(context, out) as site:
        back_up(site, out, _passphrase(passphrase_file, twice=True))
    say(f"Wrote {out}. Nothing can open it without the passphrase.")


@app.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@passphrase_file_option
@click.option("--replace", is_flag=True, help="Go back in time over the site that is there.")
@click.pass_context
def restore(
    context: click.Context, file: Path, passphrase_file: Path | None, replace: bool
) -> None:
    """Bring a site back from a backup. Revocations and erasures made since stay in force.

    Example: kiosk-admin --site office restore office.backup
    """
    from kiosk_admin.operations import backup as backups

    backups.restore(file, context.obj, _passphrase(passphrase_file, twice=False), replace=replace)
    say(
        f"Restored {context.obj}. Next, `push` to all doors, or take in a `door check-in`: "
        "the doors know what has been taken away since the backup."
    )


def _passphrase(file: Path | None, *, twice: bool) -> str:
    if file is not None:
        try:
            return file.read_text(encoding="utf-8-sig")
        except UnicodeError as error:
            raise KioskError(f"{file} is not UTF-8 text") from error
    if not sys.stdin.isatty():
        raise click.BadParameter("with no terminal to ask on, give --passphrase-file")
    return click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice)
