"""The clients that follow the door. Sending to one never waits."""

import asyncio
from collections.abc import Callable

from kiosk.control import Credential, Logged, Status, Update
from kiosk.events.record import Event
from kiosk.ipc.messages import encode_line

BACKLOG_BYTES = 256 * 1024


class Followers:
    def __init__(self) -> None:
        self._takes_credentials: dict[asyncio.WriteTransport, bool] = {}
        self._status: Status | None = None

    def add(self, client: asyncio.WriteTransport, credentials: bool, status: Status) -> None:
        self._show(status)
        self._takes_credentials[client] = credentials
        client.write(encode_line(status) + encode_line(status.display))

    def remove(self, client: asyncio.WriteTransport) -> None:
        del self._takes_credentials[client]

    def publish(self, read_status: Callable[[], Status]) -> None:
        if self._takes_credentials:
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
        line = encode_line(update)
        for client, takes_credentials in self._takes_credentials.items():
            if client.get_write_buffer_size() > BACKLOG_BYTES:
                client.abort()
            elif not client.is_closing() and (
                takes_credentials or not isinstance(update, Credential)
            ):
                client.write(line)
