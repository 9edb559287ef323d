"""Commands that find out why a door does not work."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kiosk.command_line import print_json
from kiosk.config import load_config

if TYPE_CHECKING:
    from kiosk.diagnostics.finding import Finding

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


class TerminalTechnician:
    """Talks on stderr, so that stdout holds only the results."""

    def tell(self, text: str) -> None:
        typer.echo(text, err=True)

    def ask(self, question: str) -> bool:
        while True:
            typer.echo(f"{question} [y/n] ", nl=False, err=True)
            if not (line := sys.stdin.readline()):
                raise typer.Abort
            if (answer := line.strip().lower()) in ("y", "yes", "n", "no"):
                return answer.startswith("y")


def _conclude(checks: Iterable["Finding"], as_json: bool) -> None:
    from kiosk.diagnostics.finding import finding_text, healthy, verdict_text

    findings = []
    for finding in checks:
        findings.append(finding)
        if not as_json:
            typer.echo(finding_text(finding))
    if as_json:
        print_json({"healthy": healthy(findings), "findings": findings})
    else:
        typer.echo(f"\nResult: {verdict_text(findings)}")
    raise typer.Exit(0 if healthy(findings) else 1)


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the door on one screen. Exits 1 if it is unhealthy.

    Example: kiosk status
    """
    from kiosk.diagnostics.checks.status import gather_overview, overview_lines

    overview = gather_overview(context.obj)
    if as_json:
        print_json(overview)
    else:
        typer.echo("\n".join(overview_lines(overview)))
    raise typer.Exit(0 if overview.healthy else 1)


@app.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check each part, and name each fault's cause and remedy. Exits 1 on a fault.

    It works with the daemon up or down, and never moves the relay.

    Example: sudo kiosk doctor
    """
    from kiosk.diagnostics.checks.doctor import examine

    _conclude(examine(context.obj), as_json)


@app.command()
def wiring_test(
    context: typer.Context,
    parts: Annotated[
        list[str] | None, typer.Argument(help="By default, all that are wired.")
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0.1, max=600, metavar="SECONDS", help="For each input to change.")
    ] = 30,
    as_json: AsJson = False,
) -> None:
    """Try each output and input in turn. It asks before it unlocks.

    The daemon must be running. It needs no bundle, and a camera only to measure the lamp.

    Example: kiosk wiring-test relay exit_button
    """
    from kiosk.diagnostics.wiring_test import WiringTest, wired_parts

    config = load_config(context.obj)
    wired = wired_parts(config)
    chosen = [part.lower().replace("-", "_") for part in parts or wired]
    if unknown := [part for part in chosen if part not in wired]:
        raise typer.BadParameter(f"{unknown[0]!r} is not wired: choose from {', '.join(wired)}")
    _conclude(WiringTest(config, TerminalTechnician(), wait).run(chosen), as_json)


@app.command()
def report(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Or - for standard output.")] = Path(
        "kiosk-report.json"
    ),
) -> None:
    """Write one JSON file to send for support, with no pictures, keys or names.

    Example: sudo kiosk report --out door.json
    """
    from kiosk.diagnostics.output_file import open_output
    from kiosk.diagnostics.report import make_report

    if str(out) == "-":
        sys.stdout.buffer.write(make_report(context.obj))
    else:
        with open_output(out) as file:  # first, because the checks give up root
            file.write(make_report(context.obj))
        typer.echo(f"Wrote {out}. It is plain text, so you can read it before you send it.")
