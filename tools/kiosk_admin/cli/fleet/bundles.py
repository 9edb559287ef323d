"""Commands that bring the site to its doors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json, printable
from kiosk.errors import KioskError
from kiosk_admin.cli.site_access import (
    confirm_at_terminal,
    json_option,
    opened,
    out_option,
    say,
    yes_option,
)

if TYPE_CHECKING:
    from kiosk_admin.operations.fleet.doors import Keyholders
    from kiosk_admin.operations.fleet.push import Result

app = click.Group()

WITHDRAWALS = "revocations, suspensions and removed cards and PINs"

door_names_argument = click.argument("names", nargs=-1, metavar="[DOOR]...")
grant_again_option = click.option(
    "--grant-again", is_flag=True, help="After a restore: go ahead, and undo later changes."
)


@app.command()
@out_option
@click.option("--door", help="The door's name. Default: unnamed.")
@click.pass_context
def pairing(context: click.Context, out: Path, door: str | None) -> None:
    """Write the file with which a door comes to trust this site. It is a secret.

    Example: kiosk-admin pairing --door front --out front.pairing
    """
    from kiosk.bundle.records import write_record
    from kiosk_admin.doors.keys import pairing_for

    with opened(context, out) as site:
        write_record(out, pairing_for(site, door))
    say(f"Wrote {out}. Run `kiosk pair` on it at the door, then delete it: it unlocks bundles.")


@app.command()
@out_option
@grant_again_option
@click.pass_context
def build(context: click.Context, out: Path, grant_again: bool) -> None:
    """Write a bundle, for `kiosk install` at any of the site's doors.

    Example: kiosk-admin build --out /media/stick/site.bundle
    """
    from kiosk_admin.backup.lost_builds import WouldUndo
    from kiosk_admin.doors.build import build_bundle

    with opened(context, out) as site:
        try:
            number = build_bundle(site, out, grant_again=grant_again)
        except WouldUndo:
            say(f"Wrote only {WITHDRAWALS} to {out}. `kiosk install` takes them.")
            raise
    say(f"Wrote bundle {number} to {out} ({out.stat().st_size / 1e6:.1f} MB).")


@app.command()
@door_names_argument
@json_option
@grant_again_option
@click.pass_context
def push(context: click.Context, names: Sequence[str], as_json: bool, grant_again: bool) -> None:
    """Send a new bundle to these doors, or to all, and bring back their events.

    Exits 1 if a door did not get it. Set KIOSK_SSH to change the ssh command.

    Example: kiosk-admin push front back
    """
    from kiosk_admin.doors.registry import list_doors
    from kiosk_admin.operations.fleet.push import doors_to_push
    from kiosk_admin.operations.fleet.push import push as push_to

    def tell(text: str) -> None:
        click.echo(printable(text), err=True)

    with opened(context) as site:
        by_stick = [door.name for door in list_doors(site) if not door.address]
        if by_stick and not names:
            tell(f"No address, so carry a bundle to: {', '.join(by_stick)}.")
        doors, failed = doors_to_push(site, names), []
        for result in push_to(site, doors, tell, grant_again=grant_again):
            (print_json if as_json else _print_result)(result)
            failed += [result] if result.error else []
    if failed:
        raise KioskError(
            f"{len(failed)} of {len(doors)} doors did not get the bundle",
            ""
            if all(result.withdrawals for result in failed)
            else "until they do, only `kiosk block NAME` there shuts a person out",
        )


def _print_result(result: "Result") -> None:
    done = f"has bundle {result.bundle}; new events: {result.new_events}"
    say(f"{result.door}: {f'FAILED: {result.error}' if result.error else done}")
    if result.error and result.withdrawals:
        say(f"{result.door}: has all {WITHDRAWALS}")
    if result.new_enrolments:
        say(f"{result.door}: new enrolments: {result.new_enrolments}; `approve` lists them")
    for warning in result.warnings:
        say(f"{result.door}: warning: {warning}")


@app.command()
@door_names_argument
@click.option("--unnamed", is_flag=True, help="The key that all unnamed doors share.")
@yes_option
@click.pass_context
def rekey(context: click.Context, names: Sequence[str], unnamed: bool, yes: bool) -> None:
    """Shut out a stolen door or pairing file: its key reads no later bundle.

    With no door named, every key changes, and every door must be paired again.

    Example: kiosk-admin rekey front
    """
    from kiosk_admin.operations.fleet.doors import change_keys

    def confirm(chosen: "Keyholders") -> None:
        confirm_at_terminal(f"Shut out {_listed(chosen)}, until paired again?", yes)

    with opened(context) as site:
        changed = change_keys(site, names, unnamed, confirm)
    say(f"Changed the key of: {_listed(changed)}.")
    say("Pair again those that you still have (`door pair`, or `pairing`), then push or build.")


def _listed(holders: "Keyholders") -> str:
    return ", ".join([*holders.doors, *(["all unnamed doors"] if holders.unnamed else [])])
