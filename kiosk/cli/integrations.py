"""Commands that link the door to other systems."""

import importlib.util
import signal
import sys
from pathlib import Path

import click

from kiosk.config import Config, OsdpConfig, load_config
from kiosk.errors import KioskError

app = click.Group()


def _prepare(extra: str, *modules: str) -> None:
    if not all(map(importlib.util.find_spec, modules)):
        raise KioskError(f"this needs the extra `{extra}`: pip install 'hand-kiosk[{extra}]'")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _prepare_osdp(path: Path) -> tuple[Config, OsdpConfig]:
    config = load_config(path)
    if config.osdp is None:
        raise KioskError(f"OSDP is off: {path} has no [osdp] table")
    if config.door.decided_by != "panel":
        raise KioskError(f'OSDP needs decided_by = "panel" under [door] in {path}')
    _prepare("osdp", "osdp", "serial")
    return config, config.osdp


@app.command()
@click.option(
    "--state-dir",
    type=click.Path(path_type=Path),
    help="Where to note the last event sent, in place of the door's `state_dir`.",
)
@click.pass_context
def mqtt(context: click.Context, state_dir: Path | None) -> None:
    """Publish the door to an MQTT broker, and so to Home Assistant.

    Example: kiosk mqtt
    """
    config = load_config(context.obj)
    if config.mqtt is None:
        raise KioskError(f"MQTT is off: {context.obj} has no [mqtt] table")
    _prepare("mqtt", "paho")
    from kiosk.integrations.mqtt.bridge import Bridge
    from kiosk.privileges import become_owner_of

    state_dir = state_dir or config.state_dir
    become_owner_of(state_dir)
    Bridge(config, config.mqtt, state_dir).run()


@app.command()
@click.pass_context
def osdp(context: click.Context) -> None:
    """Act as a card reader for an access panel, over OSDP's secure channel.

    Example: kiosk osdp
    """
    config, settings = _prepare_osdp(context.obj)
    from kiosk.integrations.osdp_reader import Reader

    Reader(config, settings).run()


@app.command()
@click.option("--minutes", type=click.IntRange(min=1, max=15), default=5, help="How long to wait.")
@click.pass_context
def osdp_pair(context: click.Context, minutes: int) -> None:
    """Open OSDP's install mode for a few minutes, so that the panel can set the key.

    Example: sudo kiosk osdp-pair
    """
    _, settings = _prepare_osdp(context.obj)
    from kiosk.integrations.osdp_pairing import pair_with_panel

    pair_with_panel(settings, 60 * minutes)
    print(f"Saved the panel's key in {settings.key_file}. Now: sudo systemctl start kiosk-osdp")
