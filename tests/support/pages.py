"""A small browser for the office's pages: it keeps a cookie, and sends forms as they were drawn."""

import asyncio
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urlsplit

import aiohttp

from kiosk_admin.logins.accounts import add_login
from kiosk_admin.logins.store import Logins

PASSWORD = "correct horse battery"


class Page(HTMLParser):
    def __init__(self, status, path, headers, body):
        super().__init__()
        self.status, self.path, self.headers, self.body = status, path, headers, body
        self.forms, self.links, self.tags, self.invalid = {}, [], set(), []
        self._words, self._fields, self._select = [], [], None
        if headers.get("Content-Type", "").startswith("text/"):
            self.feed(body.decode())
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self.tags.add(tag)
        self._words.append(" ")
        if "aria-invalid" in given:
            self.invalid.append(given["name"])
        if tag == "a":
            self.links.append(given["href"])
        elif tag == "form":
            self.forms.setdefault(given.get("action"), fields := [])
            self._fields = fields
        elif tag == "select":
            self._select = [given["name"], None]
            self._fields.append(self._select)
        elif tag == "option" and (self._select[1] is None or "selected" in given):
            self._select[1] = given["value"]
        elif tag == "input" and (
            given.get("type") not in ("checkbox", "radio", "file") or "checked" in given
        ):
            self._fields.append([given["name"], given.get("value") or ""])

    def handle_data(self, data):
        self._words.append(data)

    def values(self, action):
        return dict(self.forms[action])


@dataclass
class Browser:
    url: str
    cookie: str = ""
    ssl: object = True

    def request(self, method, path, data=None, headers=None, follow=True):
        async def send():
            sent = {"Cookie": self.cookie, **(headers or {})}
            options = {"data": data, "headers": sent, "allow_redirects": False, "ssl": self.ssl}
            async with (
                aiohttp.ClientSession() as client,
                client.request(method, self.url + path[1:], **options) as response,
            ):
                return Page(response.status, path, response.headers, await response.read())

        page = asyncio.run(send())
        self.cookie = page.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return self.get(page.headers["Location"]) if follow and page.status == 303 else page

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def submit(self, page, action, typed=None, /, files=(), **more):
        """Send a form of this page, or of the page at this path. A list sets a group of boxes."""
        page = self.get(page) if isinstance(page, str) else page
        typed = {**(typed or {}), **more}
        fields = [(name, value) for name, value in page.forms[action] if name not in typed]
        for name, value in typed.items():
            fields += [(name, each) for each in (value if isinstance(value, list) else [value])]
        data = aiohttp.FormData(fields, quote_fields=False)
        for name, content in files:
            data.add_field("files", content, filename=name)
        return self.request("POST", action, data)

    def forge(self, action, **typed):
        """Send a form that no page offered, with this session's own token."""
        token = self.get("/account").values("/account")["token"]
        return self.request("POST", action, {"token": token, **typed})


def logged_in(url, folder, name, role):
    browser, path = Browser(url), urlsplit(add_login(Logins(folder), name, role)).path
    browser.submit(path, path, password=PASSWORD, repeated=PASSWORD)
    return browser
