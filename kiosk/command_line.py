"""What `kiosk` and `kiosk-admin` share: how a command prints, and how it fails."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

import click
import msgspec

from kiosk.errors import KioskError

SHELL_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


class CommandList(click.Group):
    """Lists commands with their whole summaries, under the titles that a subclass gives."""

    sections: ClassVar[Mapping[str, str]] = {}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        for title, names in {**self.sections, "Commands": ""}.items():
            chosen = names.split() or list(left)
            rows = [(name, left.pop(name).get_short_help_str(sys.maxsize)) for name in chosen]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class ValueChoice[Member: StrEnum](click.Choice[Member]):
    """A choice of an enum's values. Click's own offers the members' names."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice)


def program(listing: type[CommandList] = CommandList) -> Callable[..., CommandList]:
    """Make a function the top of a program, with the options that both programs have."""

    def decorate(function: Callable[..., None]) -> CommandList:
        settings = {"show_default": True}
        app = click.group(cls=listing, context_settings=settings)(function)
        click.version_option(
            package_name="hand-kiosk", message="%(package)s %(version)s", help="Show the release."
        )(app)
        return click.option(
            "--install-completion",
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_install_completion,
            help="Let your shell complete commands and options.",
        )(app)

    return decorate


def _install_completion(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if not asked or context.resilient_parsing:
        return
    shell = Path(os.environ.get("SHELL", "")).name
    if shell not in SHELL_FILES:
        raise KioskError(f"completion is for {', '.join(SHELL_FILES)}, and SHELL names none")
    name = str(context.info_name)
    script = f"_{name.upper().replace('-', '_')}_COMPLETE={shell}_source {name}"
    load = f"{script} | source" if shell == "fish" else f'eval "$({script})"'
    path = Path.home() / SHELL_FILES[shell]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        if load.encode() not in file.read():
            file.write(f"\ncommand -v {name} >/dev/null && {load}\n".encode())
    print(f"Completion is in {path}, and works in each new terminal.")
    context.exit()


@contextmanager
def as_wrong_usage(option: str | None = None) -> Iterator[None]:
    """Report a fault in an option's value as wrong usage, which exits 2."""
    try:
        yield
    except KioskError as error:
        raise click.BadParameter(str(error), param_hint=option) from error


def printable(text: str) -> str:
    """Show control characters as escapes, so that a name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_json(record: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")
    sys.stdout.flush()


def run_app(app: click.Group) -> None:
    """Run a command with private files, and turn a fault that a user can mend into one line."""
    os.umask(0o077)
    # Our matrices are small. More threads gain nothing, and stall each other on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the locale
    try:
        app()
    except KioskError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
