"""The clients that follow the door. Sending to one never waits."""

import asyncio
from collections.abc import Callable
from typing import Literal

from kiosk.control import Credential, Logged, Status, Update
from kiosk.events.record import Event
from kiosk.ipc.messages import encode_line

BACKLOG_BYTES = 256 * 1024

type Audience = Literal["screen", "watcher", "panel"]


class Followers:
    def __init__(self) -> None:
        self._audiences: dict[asyncio.WriteTransport, Audience] = {}
        self._status: Status | None = None

    def add(self, client: asyncio.WriteTransport, audience: Audience, status: Status) -> None:
        self._show(status)
        self._audiences[client] = audience
        client.write(_line_for(audience, status) + _line_for(audience, status.display))

    def remove(self, client: asyncio.WriteTransport) -> None:
        del self._audiences[client]

    def has_screen(self) -> bool:
        return "screen" in self._audiences.values()

    def publish(self, read_status: Callable[[], Status]) -> None:
        if self._audiences:
            self._show(read_status())

    def _show(self, status: Status) -> None:
        if self._status is None or status.display != self._status.display:
            self.send(status.display)
        if status != self._status:
            self.send(status)
        self._status = status

    def tell(self, event: Event) -> None:
        self.send(Logged(event))

    def send(self, update: Update) -> None:
        lines = {each: _line_for(each, update) for each in set(self._audiences.values())}
        for client, audience in self._audiences.items():
            if client.get_write_buffer_size() > BACKLOG_BYTES:
                client.abort()
            elif not client.is_closing():
                client.write(lines[audience])


def _line_for(audience: Audience, update: Update) -> bytes:
    match audience, update:
        case "screen", Status():  # so that the screen can tell a quiet door from a frozen one
            return encode_line(update.display)
        case ("screen", Logged()) | ("screen" | "watcher", Credential()):
            return b""
    return encode_line(update)
