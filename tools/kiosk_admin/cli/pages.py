"""Commands for the office's pages: serving them, and their logins."""

import signal
import threading
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

import click

from kiosk.command_line import CommandList, ValueChoice, print_json
from kiosk_admin.cli.site_access import json_option, opened, say, say_table

app = click.Group()
logins = CommandList(help="Choose who may use the office's pages.")
app.add_command(logins, "login")

login_name_argument = click.argument("name", metavar="NAME", help="The name that they log in with.")


class Role(StrEnum):
    administrator = "administrator"
    receptionist = "receptionist"


@app.command()
@click.option(
    "--port", type=click.IntRange(min=0, max=65535), help="Default: 8470. 0 takes a free one."
)
@click.option(
    "--listen", default="127.0.0.1", metavar="ADDRESS", help="Any other needs --certificate."
)
@click.option(
    "--certificate",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Serve HTTPS. A PEM file.",
)
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The certificate's key.",
)
@click.pass_context
def serve(
    context: click.Context,
    port: int | None,
    listen: str,
    certificate: Path | None,
    key: Path | None,
) -> None:
    """Serve the office's pages, and keep the doors up to date.

    It prints their address. The first start also prints a link for the first login.

    Example: kiosk-admin serve --port 8470
    """
    from kiosk_admin.logins.accounts import DEFAULT_PORT
    from kiosk_admin.sync.loop import syncing
    from kiosk_admin.web.server import load_certificate, serving

    if key and not certificate:
        context.fail("--key needs --certificate")
    loaded = load_certificate(certificate, key) if certificate else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serving(context.obj, DEFAULT_PORT if port is None else port, listen, loaded) as served,
        syncing(context.obj, say),
    ):
        if served.first_link:
            say("Open this one-time link to make the first login:", served.first_link)
        say(f"The office is at {served.url}", "Press Ctrl-C to stop.")
        threading.Event().wait()


@logins.command("add")
@login_name_argument
@click.option(
    "--role",
    type=ValueChoice(Role),
    required=True,
    help="A receptionist looks, enrols and adds visitors.",
)
@click.pass_context
def add_login(context: click.Context, name: str, role: Role) -> None:
    """Add a login, and print the link at which they choose a password.

    Example: kiosk-admin login add maria --role receptionist
    """
    from kiosk_admin.operations.logins import add

    with opened(context) as site:
        _say_link(name, add(site, name, role.value))


@logins.command("reset")
@login_name_argument
@click.pass_context
def reset_login(context: click.Context, name: str) -> None:
    """End a forgotten or leaked password, and print a link for a new one.

    Example: kiosk-admin login reset maria
    """
    from kiosk_admin.operations.logins import reset

    with opened(context) as site:
        _say_link(name, reset(site, name))


@logins.command("remove")
@login_name_argument
@click.pass_context
def remove_login(context: click.Context, name: str) -> None:
    """Remove a login, and log it out everywhere.

    Example: kiosk-admin login remove maria
    """
    from kiosk_admin.operations.logins import remove

    with opened(context) as site:
        say(f"Removed the login {remove(site, name).name}.")


@logins.command("list")
@json_option
@click.pass_context
def list_logins(context: click.Context, as_json: bool) -> None:
    """List the logins and their roles.

    Example: kiosk-admin login list
    """
    from kiosk_admin.logins import accounts
    from kiosk_admin.logins.store import Logins

    with opened(context) as site:
        found = accounts.list_logins(Logins(site.folder))
    if as_json:
        for login in found:
            print_json(login)
    elif found:
        rows = [(each.name, each.role, "set" if each.has_password else "not set") for each in found]
        say_table([("NAME", "ROLE", "PASSWORD"), *rows])
    else:
        say("There are no logins yet; `serve` prints a link for the first.")


def _say_link(name: str, link: str) -> None:
    from kiosk_admin.logins.accounts import LINK_HOURS

    say(
        f"Give this link to {name}. It works once, within {LINK_HOURS} hours, while `serve` runs:",
        link,
    )
