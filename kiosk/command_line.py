"""What `kiosk` and `kiosk-admin` share: how a command prints, and how it fails."""

import io
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar

import msgspec
import typer
from typer.core import TyperGroup

from kiosk.errors import KioskError


class CommandList(TyperGroup):
    """Lists commands with their whole summaries, under the titles that a subclass gives."""

    sections: ClassVar[Mapping[str, str]] = {}

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        for title, names in {**self.sections, "Commands": ""}.items():
            chosen = names.split() or list(left)
            rows = [(name, left.pop(name).get_short_help_str(sys.maxsize)) for name in chosen]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def new_app(summary: str, listing: type[CommandList] = CommandList) -> typer.Typer:
    # Plain help: Rich's takes longer to import than most commands take to run.
    return typer.Typer(
        cls=listing,
        help=summary,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hand-kiosk {version('hand-kiosk')}")
        raise typer.Exit


Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Show the release."),
]


@contextmanager
def as_wrong_usage(option: str | None = None) -> Iterator[None]:
    """Report a fault in an option's value as wrong usage, which exits 2."""
    try:
        yield
    except KioskError as error:
        raise typer.BadParameter(str(error), param_hint=option) from error


def printable(text: str) -> str:
    """Show control characters as escapes, so that a name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_json(record: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")
    sys.stdout.flush()


def run_app(app: typer.Typer) -> None:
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
