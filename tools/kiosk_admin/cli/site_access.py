"""What the commands share: opening the site, asking first, and reporting."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.decorators import FC

from kiosk.command_line import printable
from kiosk.files import is_folder

if TYPE_CHECKING:
    from msgspec import Struct

    from kiosk_admin.site.store import Site

name_argument = click.argument("name", metavar="NAME", help="A person's name, or their id.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
out_option = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write.",
)


def output_option(name: str, summary: str, **settings: Any) -> Callable[[FC], FC]:
    """For a command with no site, so that a missing folder shows before the long work."""

    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and not is_folder(path.parent):
            raise click.BadParameter(f"there is no folder {path.parent}")
        return path

    file = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, type=file, callback=check, help=summary, **settings)


@contextmanager
def opened(context: click.Context, out: Path | None = None) -> Iterator["Site"]:
    """The site, with no transaction begun. `out` is a file that the command means to write."""
    from kiosk_admin.site.store import open_site

    with open_site(context.obj) as site:
        if out is not None:
            site.check_output(out)
        yield site


@contextmanager
def changing(context: click.Context) -> Iterator["Site"]:
    """One transaction, so that no other command comes between a look-up and its change."""
    with opened(context) as site, site.transaction():
        yield site


def confirm(question: str, yes: bool) -> None:
    """For an erasure, which even a script must ask for with --yes."""
    if not yes and not sys.stdin.isatty():
        raise click.BadParameter("this cannot be undone; give --yes")
    confirm_at_terminal(question, yes)


def confirm_at_terminal(question: str, yes: bool) -> None:
    if not yes and sys.stdin.isatty():
        click.confirm(f"{printable(question)} This cannot be undone.", abort=True)


def ask(question: str) -> bool:
    """Whether the administrator says yes. With no terminal to ask at, the answer is no."""
    return sys.stdin.isatty() and click.confirm(printable(question))


def say(*lines: str) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def say_changed(*lines: str) -> None:
    say(*lines, "The doors follow at once if `sync` or `serve` runs, or else at the next `push`.")


def say_table(rows: Iterable[tuple[str, ...]]) -> None:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))


def say_records[Record: "Struct"](
    site: "Site", kind: type[Record], records: Iterable[Record], as_csv: bool
) -> None:
    """As CSV, or else as JSON. A fault in finding the first record comes before any output."""
    from kiosk.diagnostics.events.text import write_csv
    from kiosk.ipc.messages import encode_line

    rest = iter(records)
    records = chain(list(islice(rest, 1)), rest)
    if as_csv:
        write_csv(records, sys.stdout, kind, site.timezone)
    else:
        sys.stdout.buffer.writelines(map(encode_line, records))
    sys.stdout.flush()
