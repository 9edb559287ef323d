"""Commands that find out why a door does not work."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.command_line import print_json
from kiosk.config import load_config

if TYPE_CHECKING:
    from kiosk.diagnostics.finding import Finding

app = click.Group()

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class TerminalTechnician:
    """Talks on stderr, so that stdout holds only the results."""

    def tell(self, text: str) -> None:
        click.echo(text, err=True)

    def ask(self, question: str) -> bool:
        while True:
            click.echo(f"{question} [y/n] ", nl=False, err=True)
            if not (line := sys.stdin.readline()):
                raise click.Abort
            if (answer := line.strip().lower()) in ("y", "yes", "n", "no"):
                return answer.startswith("y")


def _conclude(checks: Iterable["Finding"], as_json: bool) -> None:
    from kiosk.diagnostics.finding import finding_text, healthy, verdict_text

    findings = []
    for finding in checks:
        findings.append(finding)
        if not as_json:
            click.echo(finding_text(finding))
    if as_json:
        print_json({"healthy": healthy(findings), "findings": findings})
    else:
        click.echo(f"\nResult: {verdict_text(findings)}")
    raise SystemExit(0 if healthy(findings) else 1)


@app.command()
@json_option
@click.pass_context
def status(context: click.Context, as_json: bool) -> None:
    """Show the door on one screen. Exits 1 if it is unhealthy.

    Example: kiosk status
    """
    from kiosk.diagnostics.checks.status import gather_overview, overview_lines

    overview = gather_overview(context.obj)
    if as_json:
        print_json(overview)
    else:
        click.echo("\n".join(overview_lines(overview)))
    raise SystemExit(0 if overview.healthy else 1)


@app.command()
@json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Check each part, and name each fault's cause and remedy. Exits 1 on a fault.

    It works with the daemon up or down, and never moves the relay.

    Example: sudo kiosk doctor
    """
    from kiosk.diagnostics.checks.doctor import examine

    _conclude(examine(context.obj), as_json)


@app.command()
@click.argument("parts", nargs=-1, help="By default, all that are wired.")
@click.option(
    "--wait",
    type=click.FloatRange(min=0.1, max=600),
    default=30,
    metavar="SECONDS",
    help="For each input to change.",
)
@json_option
@click.pass_context
def wiring_test(context: click.Context, parts: Sequence[str], wait: float, as_json: bool) -> None:
    """Try each output and input in turn. It asks before it unlocks.

    The daemon must be running. It needs no bundle, and a camera only to measure the lamp.

    Example: kiosk wiring-test relay exit_button
    """
    from kiosk.diagnostics.wiring_test import WiringTest, wired_parts

    config = load_config(context.obj)
    wired = wired_parts(config)
    chosen = [part.lower().replace("-", "_") for part in parts or wired]
    if unknown := [part for part in chosen if part not in wired]:
        raise click.BadParameter(f"{unknown[0]!r} is not wired: choose from {', '.join(wired)}")
    _conclude(WiringTest(config, TerminalTechnician(), wait).run(chosen), as_json)


@app.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default=Path("kiosk-report.json"),
    metavar="FILE",
    help="Or - for standard output.",
)
@click.pass_context
def report(context: click.Context, out: Path) -> None:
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
        click.echo(f"Wrote {out}. It is plain text, so you can read it before you send it.")
