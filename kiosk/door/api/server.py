"""The control sockets. Their permissions alone decide who may look and who may act."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from kiosk import control
from kiosk.config import Config
from kiosk.control import sockets
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.api.actions import Actions
from kiosk.door.api.followers import Audience, Followers
from kiosk.door.api.peers import describe_peer, peer_of
from kiosk.door.async_utils import Worker, next_client
from kiosk.door.event_queue import EventQueue
from kiosk.door.reporter import Reporter
from kiosk.errors import KioskError
from kiosk.events.log import is_damage
from kiosk.events.queries import read_pages
from kiosk.events.record import EventQuery
from kiosk.files import exists, make_private_folder
from kiosk.ipc.messages import encode_line

MOST_CLIENTS = 64  # on each socket, so that those who look cannot crowd out those who act
REQUEST_BYTES = 4096
REQUEST_SECONDS = 5.0
CHECK_SECONDS = 2.0


def make_socket_folder(config: Config) -> None:
    """A folder of their own is open to all, since each socket has its own permissions."""
    folder = config.socket_dir
    if folder and folder != config.state_dir and not exists(folder):
        folder.mkdir(parents=True)
        folder.chmod(0o755)


def _listen(config: Config, path: Path, group: str | None) -> tuple[socket.socket, int]:
    make_socket_folder(config)
    make_private_folder(path.parent)
    listener = sockets.listen(path, group)
    listener.setblocking(False)
    return listener, path.stat().st_ino


class ControlSocket:
    def __init__(
        self,
        name: Literal["look", "act", "display"],
        config: Config,
        status: Callable[[], control.Status],
        actions: Actions,
        followers: Followers,
        bundle: ActiveBundle,
        events: EventQueue,
        reporter: Reporter,
    ) -> None:
        self.tried = asyncio.Event()
        self._name = name
        self._config = config
        self._status = status
        self._actions = actions
        self._followers = followers
        self._bundle = bundle
        self._events = events
        self._reporter = reporter
        self._worker = Worker(name)
        self._queries = Worker("queries", threads=2)
        self._users = Worker("users")
        self._clients: set[asyncio.Task[None]] = set()
        self._tasks = asyncio.TaskGroup()  # so that a failed action ends the door

    async def run(self) -> None:
        async with self._tasks:
            await self._keep_listening()

    async def _keep_listening(self) -> None:
        """The door works without its sockets, and makes them again as soon as it can."""
        config, reporter = self._config, self._reporter
        path, group = config.socket_path(self._name), config.socket_group(self._name)
        while True:
            try:
                listener, inode = await self._worker.run(_listen, config, path, group)
                reporter.set_fault("control", None, seen_by=self._name)
                self.tried.set()
                with listener:
                    await self._accept_while_in_place(listener, path, inode)
            except (OSError, KioskError) as error:
                reporter.set_fault("control", f"cannot listen on {path}: {error}", self._name)
                self.tried.set()
                await asyncio.sleep(CHECK_SECONDS)

    async def _accept_while_in_place(self, listener: socket.socket, path: Path, inode: int) -> None:
        accepting = asyncio.create_task(self._accept(listener))
        try:
            with suppress(FileNotFoundError):
                while (await self._worker.run(path.stat)).st_ino == inode:
                    if (await asyncio.wait([accepting], timeout=CHECK_SECONDS))[0]:
                        accepting.result()
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            connection = await next_client(listener)
            if len(self._clients) >= MOST_CLIENTS:
                with connection, suppress(OSError):
                    connection.send(encode_line(control.Refused("the door has too many clients")))
            else:
                client = self._tasks.create_task(self._serve(connection))
                self._clients.add(client)
                client.add_done_callback(self._clients.discard)

    async def _serve(self, connection: socket.socket) -> None:
        """A client's fault ends only its own connection. A fault in an action is the door's."""
        try:
            peer = peer_of(connection)
            reader, writer = await asyncio.open_unix_connection(
                sock=connection, limit=REQUEST_BYTES
            )
        except OSError:
            connection.close()
            return
        try:
            if action := await self._answer_question(reader, writer):
                done = await self._actions.take(action, await self._user(peer))
                writer.write(encode_line(control.Done(done)))
        except KioskError as error:
            writer.write(encode_line(control.Refused(str(error))))
        finally:
            writer.close()
        with suppress(OSError):
            await writer.wait_closed()

    async def _answer_question(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> control.AnyAction | None:
        """Read the request. An action that this socket may take is returned, and not answered."""
        try:
            line = await asyncio.wait_for(reader.readline(), REQUEST_SECONDS)
            request: control.Request = msgspec.json.decode(line, type=control.Request)
            match self._name, request:
                case "act", control.Action() as action:
                    return action
                case "act", control.Follow(credentials=True):
                    await self._follow(writer, "panel")
                case _, control.Follow(credentials=False):
                    await self._follow(writer, "screen" if self._name == "display" else "watcher")
                case "display", _:
                    raise KioskError("this socket is only for following the display")
                case _, control.AskStatus():
                    writer.write(encode_line(self._status()))
                case _, control.AskEvents(query):
                    await self._send_events(query, writer)
                case _:
                    raise KioskError("this socket is only for looking", "use the `act` socket")
        except (ValueError, RecursionError, OverflowError, msgspec.DecodeError) as error:
            raise KioskError(f"bad request: {error}") from error
        except OSError:  # the client has gone, or has sent nothing in time
            pass
        return None

    async def _follow(self, writer: asyncio.StreamWriter, audience: Audience) -> None:
        self._followers.add(writer.transport, audience, self._status())
        try:
            await writer.wait_closed()
        finally:
            self._followers.remove(writer.transport)

    async def _user(self, peer: tuple[int, int]) -> str:
        try:
            return await asyncio.wait_for(self._users.run(describe_peer, *peer), 1.0)
        except TimeoutError:
            return f"uid {peer[1]}"

    async def _send_events(self, query: EventQuery, writer: asyncio.StreamWriter) -> None:
        pages = read_pages(self._config.state_dir, query, self._bundle.roster.names)
        while True:
            try:
                page = await self._queries.run(next, pages, [])
            except KioskError as error:
                if is_damage(error):
                    self._events.check_log()
                raise
            writer.write(encode_line(control.Events(page)))
            if not page:
                return
            await writer.drain()
