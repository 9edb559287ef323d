"""OSDP's install mode, for a panel that will give a reader its key only under the default key.

It runs apart from the link, so no card is sent while it is open, and nothing stored can reopen it.
"""

import grp
import os
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import osdp
from osdp import commands

from kiosk.config import OsdpConfig
from kiosk.errors import KioskError
from kiosk.files import exists, replacing
from kiosk.integrations.link import say
from kiosk.integrations.osdp_reader import CAPABILITIES, KEY_BYTES, Port, is_well_known

LINK_GROUP = "kiosk-osdp"
# The panel must still hear that its key was taken. It then tries the key.
FAREWELL_SECONDS = 1.0


def save_key(path: Path, key: bytes) -> None:
    """Readable by the group of the file that it replaces, or else by the link's."""
    with replacing(path) as file:
        file.write(f"{key.hex()}\n".encode())
        with suppress(KeyError):  # no such group, so the link is not a service
            group = path.stat().st_gid if exists(path) else grp.getgrnam(LINK_GROUP).gr_gid
            os.fchown(file.fileno(), -1, group)
            os.fchmod(file.fileno(), 0o640)


def pair_with_panel(settings: OsdpConfig, seconds: float) -> None:
    """Wait for the panel to set a key, and save it. Without one, the old key stays."""
    if not os.access(settings.key_file.parent, os.W_OK):
        raise KioskError(f"cannot write {settings.key_file}", "use sudo, and check its folder")
    paired = threading.Event()

    def on_command(command: osdp.Command) -> None:
        if isinstance(command, commands.LED):
            return
        if paired.is_set() or not isinstance(command, commands.Keyset):
            raise osdp.NakError(osdp.NakCode.Record)
        if len(command.data) != KEY_BYTES or is_well_known(command.data):
            say("the panel offered a well-known key: have it make a random one")
            raise osdp.NakError(osdp.NakCode.Record)
        try:
            save_key(settings.key_file, command.data)  # before the panel is told that it is kept
        except OSError as error:
            say(f"cannot write {settings.key_file}: {error.strerror}")
            raise osdp.NakError(osdp.NakCode.Record) from error
        paired.set()

    with closing(Port(settings, is_paused=lambda: False)) as port:
        flags = [osdp.LibFlag.InstallMode]
        info = osdp.PDInfo(settings.address, port, flags=flags, baud_rate=settings.baud_rate)
        device = osdp.PeripheralDevice(info, CAPABILITIES, osdp.LogLevel.Critical, on_command)
        device.start()
        try:
            say(f"Install mode is open for {seconds:g} s. Pair the reader at the panel now.")
            deadline = time.monotonic() + seconds
            while not (paired.wait(0.05) or port.failure or time.monotonic() > deadline):
                pass
            if paired.is_set():
                time.sleep(FAREWELL_SECONDS)
        finally:
            device.teardown()
    if not paired.is_set():
        cause = f"lost {settings.device}" if port.failure else "the panel set no key in time"
        raise KioskError(
            f"{cause}, so nothing was changed", "check the wiring, `osdp.address` and `baud_rate`"
        )
