"""The door's end of its link with the office."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import new_app, printable
from kiosk.config import Config, load_config

app = new_app("The door's end of its link with the office.")

Incoming = Annotated[Path, typer.Argument(metavar="FILE", help="A file, or - for standard input.")]

LogId = Annotated[str, typer.Option(help="The log that --after counts in.")]
After = Annotated[int, typer.Option(min=0, help="The last event that the office has.")]
OfficeTime = Annotated[
    float | None, typer.Option(help="The office's Unix time, to check this clock against.")
]


def _config_as_its_owner(context: typer.Context) -> Config:
    from kiosk.privileges import become_owner_of

    config = load_config(context.obj)
    become_owner_of(config.state_dir)
    return config


@app.command()
def pair(
    context: typer.Context,
    file: Incoming,
    reset: Annotated[
        bool, typer.Option("--reset", help="First drop the bundle and all remembered revocations.")
    ] = False,
) -> None:
    """Trust a site's bundles. The file is a secret: delete it afterwards.

    Example: kiosk pair front.pairing
    """
    from kiosk.bundle.incoming import open_incoming
    from kiosk.bundle.pairing import read_pairing
    from kiosk.bundle.state import pair as pair_door

    with open_incoming(file) as incoming:
        pairing = read_pairing(incoming, file)
    changed = pair_door(_config_as_its_owner(context).state_dir, pairing, reset)
    role = f"the door {printable(pairing.door_name)}" if pairing.door_name else "an unnamed door"
    print(f"{'Paired' if changed else 'Already paired'} with site {pairing.site_id} as {role}.")


@app.command()
def install(context: typer.Context, file: Incoming) -> None:
    """Take a bundle, whether the daemon runs or not.

    Example: kiosk install /media/stick/site.bundle
    """
    from kiosk.bundle.incoming import open_incoming
    from kiosk.bundle.install import install as install_bundle

    with open_incoming(file) as incoming:
        done = install_bundle(_config_as_its_owner(context).state_dir, incoming)
    if done.number is None:
        print("Took this file's revocations, suspensions and removed cards and PINs.")
        return
    print(f"Installed bundle {done.number}. People: {done.people}.")
    if done.forgotten:
        print(
            f"Its site has forgotten {done.forgotten} of the revocations, erasures and key changes "
            "that this door remembers. To tell it, push, or carry `kiosk check-in` to the office."
        )


@app.command()
def check_bundle(context: typer.Context) -> None:
    """Check that this release can load the installed bundle, if there is one.

    Example: kiosk check-bundle
    """
    from kiosk.bundle.installed import load_installed
    from kiosk.bundle.trial import try_bundle

    if bundle := load_installed(_config_as_its_owner(context).state_dir):
        try_bundle(bundle)
    print(f"Bundle {bundle.number} is whole, and loads." if bundle else "No bundle is installed.")


@app.command()
def check_in(
    context: typer.Context,
    events: Annotated[bool, typer.Option(help="Include the event log.")] = True,
    log_id: LogId = "",
    after: After = 0,
    office_time: OfficeTime = None,
) -> None:
    """Print this door's state for the office: bundle, configuration and events.

    Example: kiosk check-in > /media/stick/front.check-in
    """
    from kiosk.bundle.records import encode_record
    from kiosk.diagnostics.check_in import gather_check_in

    cursor = (log_id, after) if events else None
    record = gather_check_in(context.obj, cursor, office_time)
    sys.stdout.buffer.write(encode_record(record))


@app.command()
def office_link(
    context: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Report once, with no events.")] = False,
    log_id: LogId = "",
    after: After = 0,
    office_time: OfficeTime = None,
) -> None:
    """Print health and events as they change, until the input closes. The office runs this.

    Example: kiosk office-link --once
    """
    from kiosk.bundle.records import encode_record
    from kiosk.diagnostics.office_link import live_reports

    for report in live_reports(context.obj, None if once else (log_id, after), office_time):
        sys.stdout.buffer.write(encode_record(report))
        sys.stdout.flush()
