"""One request as a page sees it, and the page's reply. Pages run on threads, and may block."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from yarl import URL

from kiosk_admin.logins.accounts import Login
from kiosk_admin.logins.sessions import Session
from kiosk_admin.logins.store import Logins
from kiosk_admin.site.store import Site, open_site
from kiosk_admin.web.forms import Form
from kiosk_admin.web.progress import Progress
from kiosk_admin.web.rendering import TEMPLATES
from kiosk_admin.web.uploads import Scratch

SITE_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Notice:
    """Shown once, at the top of the next page."""

    text: str
    secret: str = ""  # a PIN or a link, to copy
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = HTTPStatus.OK
    content_type: str = "text/html"
    is_for_print: bool = False  # a page that brings its own style, and has no scripts or forms
    location: str = ""
    notice: Notice | None = None
    download: Path | None = None
    cookie: str | None = None  # a new session's token, or "" to log out


def redirect(
    location: str, text: str = "", secret: str = "", warnings: Sequence[str] = ()
) -> Reply:
    notice = Notice(text, secret, warnings) if text else None
    return Reply(status=HTTPStatus.SEE_OTHER, location=location, notice=notice)


@dataclass
class Visit:
    logins: Logins
    url: URL  # relative
    parts: Mapping[str, str]  # of the route, such as {person}
    address: str
    session: Session | None = None
    notice: Notice | None = None
    form: Form = field(default_factory=Form)  # what was posted, or else the query
    problem: str = ""  # a complaint that belongs to no one field
    progress: Progress = field(default_factory=Progress)
    closing: ExitStack = field(default_factory=ExitStack)
    _ids: Iterator[int] = field(default_factory=count)

    @cached_property
    def site(self) -> Site:
        actor = self.session.login.name if self.session else None
        return self.closing.enter_context(open_site(self.logins.folder, SITE_WAIT_SECONDS, actor))

    @cached_property
    def scratch(self) -> Scratch:
        return Scratch(self.logins.folder)

    @cached_property
    def zone(self) -> ZoneInfo:
        return self.site.timezone

    @property
    def login(self) -> Login:
        assert self.session
        return self.session.login

    def new_id(self) -> str:
        return f"field-{next(self._ids)}"

    def form_at(self, action: str) -> Form:
        """A page may have many forms. Only the one that was sent is filled in again."""
        return self.form if action == self.url.path else Form()

    def render(self, template: str, status: int = HTTPStatus.OK, **values: Any) -> Reply:
        if self.problem or self.form.errors:
            status = HTTPStatus.UNPROCESSABLE_ENTITY
        admin = bool(self.session and self.login.is_administrator)
        page = TEMPLATES.get_template(template).render(visit=self, admin=admin, **values)
        return Reply(page, status)

    def refuse(self, status: int, title: str, text: str) -> Reply:
        self.problem, self.form = "", Form()
        return self.render("refusal.html", status, title=title, text=text)
