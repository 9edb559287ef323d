"""Commands for the other ways in: cards and PINs."""

import sys

import click

from kiosk.command_line import CommandList
from kiosk_admin.cli.people import say_if_shut_out
from kiosk_admin.cli.site_access import name_argument, opened, say_changed

cards = CommandList(help="Give out Wiegand 26 and 34 cards, and take them back.")
pins = CommandList(help="Set and remove keypad PINs.")

card_argument = click.argument("card", help="FACILITY:NUMBER, or the one long number on the card.")


@cards.command("add")
@name_argument
@card_argument
@click.pass_context
def add_card(context: click.Context, name: str, card: str) -> None:
    """Give a person a card.

    Example: kiosk-admin card add "Ada Byron" 123:45678
    """
    from kiosk_admin.operations import credentials

    with opened(context) as site:
        added = credentials.add_card(site, name, card)
    say_changed(f"{added.holder_name} has card {added.card}.")


@cards.command("remove")
@card_argument
@click.pass_context
def remove_card(context: click.Context, card: str) -> None:
    """Make a lost or returned card open nothing.

    Example: kiosk-admin card remove 123:45678
    """
    from kiosk_admin.operations import credentials

    with opened(context) as site:
        removed = credentials.remove_card(site, card)
    say_changed(f"{removed.holder_name} no longer has card {removed.card}.")
    if removed.holder:
        say_if_shut_out(removed.holder)


@pins.command("set")
@name_argument
@click.option("--choose", is_flag=True, help="Type the PIN, or give it on standard input.")
@click.pass_context
def set_pin(context: click.Context, name: str, choose: bool) -> None:
    """Give a person a new, random PIN, which is shown once.

    Example: kiosk-admin pin set "Ada Byron"
    """
    from kiosk_admin.operations import credentials

    chosen = _ask_for_pin() if choose else None
    with opened(context) as site:
        new = credentials.set_pin(site, name, chosen)
    say_changed(f"The PIN of {new.holder.name} is {'set' if choose else new.pin}.")


def _ask_for_pin() -> str:
    if sys.stdin.isatty():
        return click.prompt("PIN", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline()


@pins.command("remove")
@name_argument
@click.pass_context
def remove_pin(context: click.Context, name: str) -> None:
    """Take a person's PIN away.

    Example: kiosk-admin pin remove "Ada Byron"
    """
    from kiosk_admin.operations import credentials

    with opened(context) as site:
        person = credentials.remove_pin(site, name)
    say_changed(f"{person.name} no longer has a PIN.")
    say_if_shut_out(person)
