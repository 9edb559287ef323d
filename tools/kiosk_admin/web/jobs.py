"""Run pages on threads. A change that takes long goes on while its sender watches its progress."""

import asyncio
import logging
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus

from kiosk.errors import KioskError
from kiosk_admin.logins.accounts import Login
from kiosk_admin.web.forms import Mistake
from kiosk_admin.web.routes import Route
from kiosk_admin.web.visit import Reply, Visit

MOST_JOBS = 8  # for each login, so that nobody can keep an administrator from a lockdown
THREADS = 16 * MOST_JOBS
KEEP_SECONDS = 600  # for a reply that nobody has fetched

log = logging.getLogger(__name__)


def run_page(route: Route, visit: Visit) -> Reply:
    try:
        with visit.closing:
            try:
                # A form that could not be read has its problem already.
                if not visit.problem:
                    return route.page(visit)
            except Mistake:
                pass
            except KioskError as error:
                visit.problem = str(error)
            if route.again:
                return route.again(visit)
            raise KioskError(visit.problem or "; ".join(visit.form.errors.values()))
    except (KioskError, OSError) as error:
        return visit.refuse(HTTPStatus.UNPROCESSABLE_ENTITY, "That did not work", str(error))
    except Exception:
        log.exception("%s %s failed", route.method, route.path)
        text = "This is a fault in hand-kiosk. The output of `kiosk-admin serve` has the details."
        return visit.refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "Something went wrong", text)


@dataclass(frozen=True)
class Job:
    id: str
    route: Route
    visit: Visit
    reply: asyncio.Future[Reply]


class Jobs:
    """Changes have their own threads, so that pages which only look never queue behind them."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS)
        self._jobs: dict[str, Job] = {}

    def has_too_many(self, login: Login) -> bool:
        own = (job for job in self._jobs.values() if job.visit.login == login)
        return sum(not job.reply.done() for job in own) >= MOST_JOBS

    def start(self, route: Route, visit: Visit) -> Job:
        loop, key = asyncio.get_running_loop(), secrets.token_urlsafe(12)
        reply = loop.run_in_executor(self._threads, run_page, route, visit)
        reply.add_done_callback(lambda _: loop.call_later(KEEP_SECONDS, self.forget, key))
        self._jobs[key] = Job(key, route, visit, reply)
        return self._jobs[key]

    def find(self, key: str, visit: Visit) -> Job | None:
        job = self._jobs.get(key)
        return job if job and job.visit.session == visit.session else None

    def forget(self, key: str) -> None:
        if job := self._jobs.pop(key, None):
            job.visit.scratch.delete()

    async def finish(self) -> None:
        """Stop the cameras, and let other work end."""
        for job in self._jobs.values():
            job.visit.progress.stop()
        await asyncio.to_thread(self._threads.shutdown)
        for key in list(self._jobs):
            self.forget(key)
