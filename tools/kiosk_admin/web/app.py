"""Take each request through the guards to its page, and send the reply."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from kiosk.errors import KioskError
from kiosk_admin.logins.sessions import find_session
from kiosk_admin.logins.store import Logins, digest
from kiosk_admin.web import guards
from kiosk_admin.web.jobs import Job, Jobs, run_page
from kiosk_admin.web.pages import ROUTES
from kiosk_admin.web.routes import Route, Who
from kiosk_admin.web.uploads import Scratch, read_form
from kiosk_admin.web.visit import Notice, Reply, Visit, redirect

STATIC = Path(__file__).with_name("static")
PATIENCE_SECONDS = 1.5  # a change that takes longer gets a page that shows its progress
MAX_PICTURE_BYTES = 2_000_000
FORGED = "This form is out of date, or came from another site. Go back, reload, and try again."

type Step = Callable[[web.Request, Visit], Awaitable[web.StreamResponse]]


class Office:
    def __init__(
        self,
        logins: Logins,
        hosts: tuple[str, ...] = guards.LOOPBACK_NAMES,
        patience_seconds: float = PATIENCE_SECONDS,
    ) -> None:
        self._logins = logins
        self._hosts = hosts
        self._patience_seconds = patience_seconds
        self._jobs = Jobs()
        self._notices: dict[str, Notice] = {}  # by session
        # Browsers share cookies between ports, and two sites may be served from one machine.
        self._cookie = f"office-{digest(str(logins.folder)).hex()[:8]}"

    def application(self) -> web.Application:
        Scratch(self._logins.folder).delete_leftovers()
        app = web.Application(middlewares=[self._check_host], client_max_size=MAX_PICTURE_BYTES)
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(lambda _: self._jobs.finish())
        app.router.add_static("/static", STATIC)
        steps: list[tuple[str, str, Who, Step]] = [
            *((each.method, each.path, each.who, partial(self._serve, each)) for each in ROUTES),
            ("GET", "/jobs/{job}", Who.STAFF, self._show_job),
            ("POST", "/jobs/{job}", Who.STAFF, self._report_job),
            ("*", "/{unknown:.*}", Who.STAFF, self._not_found),
        ]
        for method, path, who, step in steps:
            app.router.add_route(method, path, partial(self._admit, who, step))
        return app

    @web.middleware
    async def _check_host(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not guards.is_own_host(request.headers.get("Host", ""), self._hosts):
            raise web.HTTPForbidden(text="Open the address that `kiosk-admin serve` printed.\n")
        try:
            return await handler(request)
        except KioskError as error:  # the logins cannot be read
            raise web.HTTPServiceUnavailable(text=f"{error}\n") from error

    async def _admit(self, who: Who, step: Step, request: web.Request) -> web.StreamResponse:
        visit = Visit(self._logins, request.rel_url, request.match_info, request.remote or "")
        if request.method != "GET" and guards.is_from_elsewhere(request):
            return await self._forbid(request, visit, FORGED)
        if who is Who.ANYONE:
            return await step(request, visit)
        token, in_use = request.cookies.get(self._cookie, ""), "X-Refresh" not in request.headers
        visit.session = await asyncio.to_thread(find_session, self._logins, token, in_use=in_use)
        if not visit.session:
            wanted = {"next": str(request.rel_url)} if request.method == "GET" else {"ended": "1"}
            return await self._send(request, visit, redirect(str(URL("/login") % wanted)))
        if who is not Who.STAFF and not visit.login.is_administrator:
            return await self._forbid(request, visit, "Only an administrator can do this.")
        is_page = request.headers.get("Sec-Fetch-Dest", "document") == "document"
        if in_use and is_page and request.method == "GET":
            visit.notice = self._notices.pop(token, None)
        return await step(request, visit)

    async def _serve(self, route: Route, request: web.Request, visit: Visit) -> web.StreamResponse:
        job = None
        try:
            if route.method == "GET":
                visit.form.typed.extend(request.query)
            elif not await _take_form(route, request, visit):
                return await self._forbid(request, visit, FORGED)
            elif visit.session and self._jobs.has_too_many(visit.login):
                visit.problem = "your earlier changes are still under way; try again in a moment"
            elif visit.session:
                job = self._jobs.start(route, visit)
                await asyncio.wait(
                    [job.reply], timeout=0 if route.camera else self._patience_seconds
                )
                if job.reply.done():
                    return await self._deliver(request, job)
                return await self._send(request, visit, redirect(f"/jobs/{job.id}"))
            return await self._send(request, visit, await asyncio.to_thread(run_page, route, visit))
        finally:
            if not job:
                visit.scratch.delete()

    async def _show_job(self, request: web.Request, visit: Visit) -> web.StreamResponse:
        job = self._jobs.find(request.match_info["job"], visit)
        if not job:
            return await self._send(request, visit, redirect("/", "That work has ended."))
        if job.reply.done():
            return await self._deliver(request, job)
        return await self._send(request, visit, visit.render("job.html", job=job))

    async def _report_job(self, request: web.Request, visit: Visit) -> web.StreamResponse:
        """The waiting page's script asks here. The body, if any, is a camera's picture."""
        assert visit.session
        job = self._jobs.find(request.match_info["job"], visit)
        if not job or not guards.is_own_form(visit.session, request.headers.get("X-Token", "")):
            return await self._forbid(request, visit, FORGED)
        progress = job.visit.progress
        if "stop" in request.query:
            progress.stop()
        elif picture := await request.read():
            progress.offer_picture(picture)
        ended = job.reply.done()
        report = {name: getattr(progress, name) for name in ("step", "advice", "done", "total")}
        is_file = ended and bool(job.reply.result().download)
        return web.json_response(report | {"ended": ended, "is_file": is_file})

    async def _deliver(self, request: web.Request, job: Job) -> web.StreamResponse:
        try:
            return await self._send(request, job.visit, job.reply.result())
        finally:
            self._jobs.forget(job.id)

    async def _not_found(self, request: web.Request, visit: Visit) -> web.StreamResponse:
        reply = visit.refuse(HTTPStatus.NOT_FOUND, "No such page", "Choose one from the menu.")
        return await self._send(request, visit, reply)

    async def _forbid(self, request: web.Request, visit: Visit, why: str) -> web.StreamResponse:
        reply = visit.refuse(HTTPStatus.FORBIDDEN, "Not allowed", why)
        return await self._send(request, visit, reply)

    async def _send(self, request: web.Request, visit: Visit, reply: Reply) -> web.StreamResponse:
        if reply.download:
            return await _send_file(request, reply.download)
        response = web.Response(
            body=reply.body
            if isinstance(reply.body, bytes)
            else reply.body.encode(errors="replace"),
            status=reply.status,
            content_type=reply.content_type,
            charset="utf-8",
        )
        if reply.is_for_print:
            response.headers["Content-Security-Policy"] = guards.PRINT_POLICY
        if reply.location:
            response.headers["Location"] = reply.location
            if visit.session and (notice := reply.notice or visit.notice):
                self._notices[reply.cookie or visit.session.token] = notice
        if reply.cookie:
            response.set_cookie(
                self._cookie, reply.cookie, httponly=True, samesite="Lax", secure=request.secure
            )
        elif reply.cookie is not None:
            response.del_cookie(self._cookie)
        return response


async def _take_form(route: Route, request: web.Request, visit: Visit) -> bool:
    """False for a forged form. One that cannot be read becomes the visit's problem."""
    try:
        visit.form = await read_form(request, route.upload_bytes, visit.scratch)
    except KioskError as error:
        visit.problem = str(error)
        return True
    return not visit.session or guards.is_own_form(visit.session, visit.form["token"])


async def _send_file(request: web.Request, path: Path) -> web.StreamResponse:
    """Send it all now, because the file is deleted next."""
    response = web.StreamResponse()
    response.headers["Content-Disposition"] = f'attachment; filename="{path.name}"'
    response.content_type, response.content_length = "application/octet-stream", path.stat().st_size
    with path.open("rb") as file:
        await response.prepare(request)
        while chunk := await asyncio.to_thread(file.read, 1 << 20):
            await response.write(chunk)
    return response


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(guards.HEADERS)
    response.headers.setdefault("Content-Security-Policy", guards.POLICY)
