"""Commands for the office's pages: serving them, and their logins."""

import signal
import threading
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import new_app, print_json
from kiosk_admin.cli.site_access import Json, opened, say, say_table

app = new_app("Pages.")
logins = new_app("Choose who may use the office's pages.")
app.add_typer(logins, name="login")

LoginName = Annotated[str, typer.Argument(metavar="NAME", help="The name that they log in with.")]


class Role(StrEnum):
    administrator = "administrator"
    receptionist = "receptionist"


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8470. 0 takes a free one.")
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any other needs --certificate.")
    ] = "127.0.0.1",
    certificate: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Serve HTTPS. A PEM file.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The certificate's key.")
    ] = None,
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
def add_login(
    context: typer.Context,
    name: LoginName,
    role: Annotated[Role, typer.Option(help="A receptionist looks, enrols and adds visitors.")],
) -> None:
    """Add a login, and print the link at which they choose a password.

    Example: kiosk-admin login add maria --role receptionist
    """
    from kiosk_admin.operations.logins import add

    with opened(context) as site:
        _say_link(name, add(site, name, role.value))


@logins.command("reset")
def reset_login(context: typer.Context, name: LoginName) -> None:
    """End a forgotten or leaked password, and print a link for a new one.

    Example: kiosk-admin login reset maria
    """
    from kiosk_admin.operations.logins import reset

    with opened(context) as site:
        _say_link(name, reset(site, name))


@logins.command("remove")
def remove_login(context: typer.Context, name: LoginName) -> None:
    """Remove a login, and log it out everywhere.

    Example: kiosk-admin login remove maria
    """
    from kiosk_admin.operations.logins import remove

    with opened(context) as site:
        say(f"Removed the login {remove(site, name).name}.")


@logins.command("list")
def list_logins(context: typer.Context, as_json: Json = False) -> None:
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
