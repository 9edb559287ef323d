"""Every page of the office, on a site of 10,000 people and a million events."""

import http.client
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.speed.big_site import RUNS, make_big_site
from benchmarks.speed.table import Row
from benchmarks.speed.timing import scratch
from kiosk_admin.logins.accounts import add_login
from kiosk_admin.logins.store import Logins
from kiosk_admin.operations.invitations import Offer, invite
from kiosk_admin.site.access.schedules import parse_windows, set_schedule
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import open_site
from kiosk_admin.web.pages import ROUTES
from kiosk_admin.web.routes import Who
from kiosk_admin.web.server import serving

SEARCHES = (
    "/people?q=chloe",
    "/people?q=12:1070",
    "/people?only=absent",
    "/people?group=default&from=9950",
    "/events?person=Ada+Member+70",
    "/events?door=door+3&kinds=denied",
    "/events?kinds=fault&until=20d",
    "/visits?door=door+3",
    "/visits/people?month=last",
    "/audit?actor=nobody",
)
PASSWORD = "only for this benchmark"


def pages() -> Iterator[Row]:
    with scratch() as folder:
        make_big_site(folder / "site")
        yield from time_pages(folder / "site")


def time_pages(folder: Path) -> Iterator[Row]:
    """From the request to the last byte, as an administrator."""
    with open_site(folder) as site:
        person_id = get_person(site, "Ada Member 70").id
        set_schedule(site, "office", parse_windows("mon-fri 08:00-18:00"))
        invite(site, [], Offer(with_code=True), everyone_without_hand=True)
    paths = [
        route.path.replace("{id:[0-9a-f]{16}}", person_id).replace("{id:[0-9]{1,18}}", "1")
        for route in ROUTES
        if route.method == "GET" and route.who is not Who.ANYONE
        if route.path != "/" and not route.path.endswith(".jpg")
    ]
    with (
        serving(folder, 0) as served,
        closing(http.client.HTTPConnection(urlsplit(served.url).netloc)) as client,
    ):
        cookie = _log_in(client, add_login(Logins(folder), "timer", "administrator"))
        for path in sorted([*paths, *SEARCHES]):
            seconds = statistics.median(_fetch(client, path, cookie) for _ in range(RUNS))
            yield Row(f"The page `{path.replace(person_id, 'ID')}`", seconds, "s", 0.3)


def _log_in(client: http.client.HTTPConnection, link: str) -> str:
    form = urlencode({"password": PASSWORD, "repeated": PASSWORD})
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    client.request("POST", urlsplit(link).path, form, headers)
    with client.getresponse() as response:
        return response.headers["Set-Cookie"].partition(";")[0]


def _fetch(client: http.client.HTTPConnection, path: str, cookie: str) -> float:
    started = time.perf_counter()
    client.request("GET", path, headers={"Cookie": cookie})
    with client.getresponse() as response:
        response.read()
    if response.status != http.client.OK:
        raise RuntimeError(f"{path} answered {response.status}")
    return time.perf_counter() - started
