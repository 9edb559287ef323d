"""The door's end of its link with the office."""

import sys
from pathlib import Path

import click

from kiosk.command_line import printable
from kiosk.config import Config, load_config

app = click.Group()

incoming_argument = click.argument(
    "file", type=click.Path(path_type=Path), metavar="FILE", help="A file, or - for standard input."
)

log_id_option = click.option("--log-id", default="", help="The log that --after counts in.")
after_option = click.option(
    "--after", type=click.IntRange(min=0), default=0, help="The last event that the office has."
)
office_time_option = click.option(
    "--office-time", type=float, help="The office's Unix time, to check this clock against."
)


def _config_as_its_owner(context: click.Context) -> Config:
    from kiosk.privileges import become_owner_of

    config = load_config(context.obj)
    become_owner_of(config.state_dir)
    return config


@app.command()
@incoming_argument
@click.option("--reset", is_flag=True, help="First drop the bundle and all remembered revocations.")
@click.pass_context
def pair(context: click.Context, file: Path, reset: bool) -> None:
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
@incoming_argument
@click.pass_context
def install(context: click.Context, file: Path) -> None:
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
@click.pass_context
def check_bundle(context: click.Context) -> None:
    """Check that this release can load the installed bundle, if there is one.

    Example: kiosk check-bundle
    """
    from kiosk.bundle.installed import load_installed
    from kiosk.bundle.trial import try_bundle

    if bundle := load_installed(_config_as_its_owner(context).state_dir):
        try_bundle(bundle)
    print(f"Bundle {bundle.number} is whole, and loads." if bundle else "No bundle is installed.")


@app.command()
@click.option("--events/--no-events", default=True, help="Include the event log.")
@log_id_option
@after_option
@office_time_option
@click.pass_context
def check_in(
    context: click.Context, events: bool, log_id: str, after: int, office_time: float | None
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
@click.option("--once", is_flag=True, help="Report once, with no events.")
@log_id_option
@after_option
@office_time_option
@click.pass_context
def office_link(
    context: click.Context, once: bool, log_id: str, after: int, office_time: float | None
) -> None:
    """Print health and events as they change, until the input closes. The office runs this.

    Example: kiosk office-link --once
    """
    from kiosk.bundle.records import encode_record
    from kiosk.diagnostics.office_link import live_reports

    for report in live_reports(context.obj, None if once else (log_id, after), office_time):
        sys.stdout.buffer.write(encode_record(report))
        sys.stdout.flush()
