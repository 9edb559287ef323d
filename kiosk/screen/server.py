"""Serve the page on loopback. Nothing that it accepts reaches the door."""

import asyncio
import os
import re
import socket
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from kiosk.config import Config
from kiosk.errors import KioskError
from kiosk.recogniser.pictures import Picture
from kiosk.screen.feed import Feed
from kiosk.screen.view import View, notice, view_of
from kiosk.screen.viewers import may_watch, user_at
from kiosk.screen.wording import Words

PAGE = Path(__file__).with_name("page")
MOST_VIEWERS = 8
PULSE_SECONDS = 1.0  # the page takes a longer silence for a fault
STALLED_SECONDS = 5.0
# Any port, so that an SSH tunnel works. A name that merely resolves to loopback does not.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
INDEX_KNUCKLE, LITTLE_KNUCKLE = 5, 17


def open_port(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise KioskError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; "
            "choose another with --port or `screen.port`"
        ) from error


def serve(config: Config, words: Words, listener: socket.socket) -> None:
    """Returns on SIGINT or SIGTERM."""
    web.run_app(_make_app(config, words), sock=listener, print=None, shutdown_timeout=0.1)


async def _make_app(config: Config, words: Words) -> web.Application:
    app = web.Application(middlewares=[_check_host])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/", _index)
    streams = Streams(config, words)
    app.router.add_get("/stream", streams.serve_one, allow_head=False)
    app.router.add_get("/refusal", streams.explain_refusal)
    app.router.add_static("/", PAGE)
    return app


@web.middleware
async def _check_host(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
        raise web.HTTPForbidden(text="Open this page as 127.0.0.1 or localhost.\n")
    return await handler(request)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(PAGE / "index.html")


class Streams:
    """Server-sent events for each open page. A slow page gets the newest, and no backlog."""

    def __init__(self, config: Config, words: Words) -> None:
        self._words = words
        self._group = config.door.pictures_group
        self._greeting = {"language": config.screen.language, "offline": view_of(None, words)}
        self._viewers: set[asyncio.Event] = set()
        self._loop = asyncio.get_running_loop()
        self._feed = Feed(config, self._wake_viewers)

    def _wake_viewers(self) -> None:
        with suppress(RuntimeError):  # the loop has closed, and the process is ending
            for changed in tuple(self._viewers):
                self._loop.call_soon_threadsafe(changed.set)

    async def _refusal(self, request: web.Request) -> tuple[HTTPStatus, View] | None:
        ends = [request.get_extra_info(name) for name in ("peername", "sockname")]
        # On a thread, since a directory service may be slow to list a user's groups.
        if None in ends or not await asyncio.to_thread(
            lambda: may_watch(user_at(*ends), self._group)
        ):
            remedy = f"Add it to the group {self._group}" if self._group else "Set pictures_group"
            return HTTPStatus.FORBIDDEN, notice("This login may not watch the door", remedy)
        if len(self._viewers) >= MOST_VIEWERS:
            remedy = f"The limit is {MOST_VIEWERS}. Close one of the others."
            return HTTPStatus.SERVICE_UNAVAILABLE, notice("Too many pages are open", remedy)
        return None

    async def explain_refusal(self, request: web.Request) -> web.Response:
        """A page cannot read why its stream was refused, so it asks here."""
        refusal = await self._refusal(request)
        return web.json_response(msgspec.to_builtins(refusal and refusal[1]))

    async def serve_one(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            raise web.HTTPForbidden(text="Only the door's own page may read this.\n")
        if refusal := await self._refusal(request):
            status, view = refusal
            return web.Response(status=status, text=f"{view.headline}. {view.note}\n")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._viewers.add(changed := asyncio.Event())
        self._feed.watched.set()
        try:
            await response.prepare(request)
            await self._keep_current(response, changed)
        except (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            self._viewers.remove(changed)
            if not self._viewers:
                self._feed.watched.clear()
        return response

    async def _keep_current(self, response: web.StreamResponse, changed: asyncio.Event) -> None:
        await _send(response, "greeting", self._greeting)
        sent = None
        while True:
            changed.clear()
            await _send(response, "view", view_of(self._feed.display, self._words))
            if (picture := self._feed.picture) and picture is not sent:
                await _send(response, "picture", _for_page(sent := picture))
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), PULSE_SECONDS)


def _for_page(picture: Picture) -> dict[str, object]:
    """The page mirrors the picture, and turns its outline to suit the hand."""
    points = picture.landmarks
    thumb_on_right = points[INDEX_KNUCKLE][0] < points[LITTLE_KNUCKLE][0] if points else None
    return {"jpeg": picture.jpeg, "thumb_on_right": thumb_on_right}


async def _send(response: web.StreamResponse, name: str, content: object) -> None:
    message = b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(content))
    await asyncio.wait_for(response.write(message), STALLED_SECONDS)
