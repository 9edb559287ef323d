"""Tell the webhook once when a door has been in trouble for long, and once when it recovers."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from copy import replace
from datetime import datetime

from kiosk_admin.operations.fleet.webhook import Alert, send_alert, webhook_url
from kiosk_admin.site.store import Site
from kiosk_admin.sync.watch import Watch

RETRY_SECONDS = 60
AT_ONCE = 4


class Alerts:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._pool = ThreadPoolExecutor(AT_ONCE)
        self._sending: dict[Watch, Future[None]] = {}
        self._retry_at = 0.0

    def step(self, site: Site, watches: list[Watch], now: float) -> None:
        for watch in [watch for watch, sent in self._sending.items() if sent.done()]:
            if error := self._sending.pop(watch).exception():
                self._tell(f"{watch.door.name}: alert not sent yet: {error}")
                self._retry_at = now + RETRY_SECONDS
            else:
                watch.health = replace(watch.health, alerted=not watch.health.alerted)
        if now < self._retry_at or not (url := webhook_url(site)):
            return
        for watch in watches:
            if watch.asked and watch not in self._sending and (alert := _due(site, watch, now)):
                self._sending[watch] = self._pool.submit(send_alert, url, alert)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _due(site: Site, watch: Watch, now: float) -> Alert | None:
    health, name = watch.health, watch.door.name
    if health.trouble_since is None:
        return Alert(event="recovered", door=name) if health.alerted else None
    if health.alerted or not health.is_overdue(now):
        return None
    since = datetime.fromtimestamp(int(health.trouble_since), site.timezone)
    faults = [f"{fault.part}: {fault.cause}" for fault in health.faults()]
    return Alert(event="trouble", door=name, since=since, faults=faults)
