"""The kiosk as a card reader on an access panel's OSDP bus. The panel decides, and unlocks."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import osdp
from osdp import Capability, LEDColor, commands, events

from kiosk import control
from kiosk.config import Config, OsdpConfig
from kiosk.control_client import DoorClient
from kiosk.errors import KioskError
from kiosk.hardware.wiegand import card_bits
from kiosk.integrations.link import Condition, follow_door, read_secret, say

KEY_BYTES = 16
INSTALL_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard publishes
COLLECT_SECONDS = 1.0  # a card that the panel takes any later could open for someone else
ANSWER_SECONDS = 3.0
CAPABILITIES = osdp.PDCapabilities(
    [(Capability.CardDataFormat, 1, 0), (Capability.LEDControl, 4, 1), (Capability.Readers, 0, 1)]
)


def is_well_known(key: bytes) -> bool:
    return key == INSTALL_KEY or len(set(key)) == 1


def read_key(path: Path) -> bytes:
    with suppress(ValueError):
        key = bytes.fromhex(read_secret(path))
        if is_well_known(key):
            raise KioskError(f"{path} holds a well-known key: make one with `openssl rand -hex 16`")
        if len(key) == KEY_BYTES:
            return key
    raise KioskError(f"{path} must hold the secure channel's key as 32 hexadecimal digits")


def panel_answer(led: commands.LED) -> bool | None:
    """OSDP has no verdict: a panel answers with the light. A steady red is only its idle state."""
    for block in (led.temporary, led.permanent):
        if block is None or block.control_code.name != "Set":
            continue
        phases = [(block.on_color, block.on_count), (block.off_color, block.off_count)]
        shown = {colour for colour, count in phases if count}
        if LEDColor.Red in shown:
            return False if block is led.temporary else None
        if LEDColor.Green in shown:
            return True
    return None


class Port(osdp.SerialChannel):
    """Remembers a failure, since libosdp takes an exception for a quiet line."""

    def __init__(self, settings: OsdpConfig, is_paused: Callable[[], bool]) -> None:
        super().__init__(str(settings.device), settings.baud_rate)
        try:
            self.port.exclusive = True
        except OSError as error:
            self.close()
            remedy = "stop the link with `sudo systemctl stop kiosk-osdp`, or let the pairing end"
            raise KioskError(f"{settings.device} is in use", remedy) from error
        self.failure: OSError | None = None
        self._is_paused = is_paused

    def read(self, max_bytes: int) -> bytes:
        if self._is_paused():
            return b""
        try:
            return super().read(max_bytes)
        except OSError as error:
            self.failure = error
            return b""


@dataclass
class Asked:
    request_id: int
    asked_at: float
    collected: bool = False


class Reader:
    def __init__(self, config: Config, settings: OsdpConfig) -> None:
        self._settings = settings
        self._door = DoorClient(config)
        self._inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._asked: Asked | None = None
        self._tampered = False
        key = read_key(settings.key_file)
        # After a freeze the bus's thread may wake first, and would answer a poll with an old card.
        self._port = Port(settings, is_paused=self._is_overdue)
        info = osdp.PDInfo(
            settings.address,
            self._port,
            scbk=key,
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=settings.baud_rate,
        )
        self._device = osdp.PeripheralDevice(
            info, CAPABILITIES, osdp.LogLevel.Critical, self._on_command, self._on_completion
        )

    def run(self) -> NoReturn:
        threading.Thread(target=self._watch_door, daemon=True).start()
        self._device.start()
        panel = Condition("panel")
        try:
            while not self._port.failure:
                secure = self._device.is_sc_active()
                panel.is_now("connected" if secure else "no secure channel: check address and key")
                with suppress(queue.Empty):
                    self._handle(self._inbox.get(timeout=0.05))
                self._expire()
                while self._device.get_command(timeout=-1):  # its own copy would grow for ever
                    pass
        finally:
            self._device.teardown()
        raise KioskError(f"lost {self._settings.device}: {self._port.failure}")

    def _watch_door(self) -> None:
        for update in follow_door(self._door, credentials=True):
            if isinstance(update, control.Credential | control.Status):
                self._inbox.put(update)

    def _on_command(self, command: osdp.Command) -> osdp.Command | None:
        """Runs on the bus's thread, which must not wait."""
        match command:
            case commands.LED():
                self._inbox.put(command)
            case commands.Status(type=osdp.StatusReportType.Local):
                return commands.Status(type=command.type, report=bytes([self._tampered, False]))
            case _:  # the key and the address, too, are the configuration's to set
                raise osdp.NakError(osdp.NakCode.Record)
        return None

    def _on_completion(self, event: osdp.Event, status: osdp.CompletionStatus) -> None:
        if isinstance(event, events.CardRead) and status is osdp.CompletionStatus.Ok:
            self._inbox.put(event)

    def _handle(self, news: object) -> None:
        match news:
            case control.Credential():
                self._present(news)
            case control.Status() if self._tampered != ("tamper" in news.alarms):
                self._tampered = not self._tampered
                self._report_tamper()
            case events.CardRead() if self._asked:
                self._asked.collected = True
            case commands.LED() if self._asked and self._asked.collected:
                if (granted := panel_answer(news)) is not None:
                    self._answer(granted)

    def _present(self, credential: control.Credential) -> None:
        if self._asked:  # the door has given up on it
            self._device.flush_events()
        self._asked = Asked(credential.request_id, credential.asked_at)
        bits = self._settings.card_bits
        fresh = time.monotonic() - credential.asked_at < COLLECT_SECONDS
        if credential.card >> (bits - 2):
            say(f"a card number does not fit in {bits} bits: check `osdp.card_bits`")
        elif fresh and self._device.is_sc_active():
            length = (bits + 7) // 8
            frame = int(card_bits(credential.card, bits), 2) << (8 * length - bits)
            self._device.submit_event(events.CardRead(data=frame.to_bytes(length), bits=bits))

    def _report_tamper(self) -> None:
        if self._device.is_sc_active():
            report = bytes([self._tampered, False])
            self._device.submit_event(
                events.Status(type=osdp.StatusReportType.Local, report=report)
            )

    def _is_overdue(self) -> bool:
        asked = self._asked
        allowed = ANSWER_SECONDS if asked and asked.collected else COLLECT_SECONDS
        return asked is not None and time.monotonic() - asked.asked_at > allowed

    def _expire(self) -> None:
        """With no answer from here, the door tells the person that the panel did not reply."""
        if self._is_overdue():
            self._device.flush_events()
            self._asked = None

    def _answer(self, granted: bool) -> None:
        asked, self._asked = self._asked, None
        if asked:
            try:
                self._door.act(
                    control.PanelAnswer(request_id=asked.request_id, granted=granted, via="osdp")
                )
            except KioskError as error:
                say(f"door: {error}")
