"""The address that is told when a door is in trouble, and when it recovers."""

import html
import http.client
import urllib.request
from contextlib import suppress
from datetime import datetime
from typing import Literal
from urllib.error import HTTPError
from urllib.parse import urlsplit

import msgspec

from kiosk.errors import KioskError
from kiosk_admin.site.audit import note
from kiosk_admin.site.store import Site

SETTING = "webhook"
LONGEST_URL = 2000
ANSWER_SECONDS = 10


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    event: Literal["trouble", "recovered", "test"]
    door: str | None = None
    since: datetime | None = None
    faults: list[str] = []


def webhook_url(site: Site) -> str | None:
    return site.setting(SETTING) or None


def set_webhook(site: Site, url: str | None) -> None:
    if url is not None and not _is_web_address(url):
        raise KioskError(
            f"{url[:80]!r} is not a web address such as https://example.org/hook",
            "write it with no spaces, and with no name or password before the host",
        )
    with site.transaction():
        site.set_setting(SETTING, url or "")
        note(site, "set webhook", urlsplit(url).netloc if url else "none")


def _is_web_address(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = len(url) <= LONGEST_URL and url.isascii() and url.isprintable() and " " not in url
        host = parts.hostname and parts.port != 0 and parts.username is None
        return bool(plain and host and parts.scheme in ("http", "https"))
    return False


def send_alert(url: str, alert: Alert) -> None:
    """The error leaves the address out, as it is often a secret."""
    text = {
        "trouble": f"Door {alert.door} needs attention: {'; '.join(alert.faults)}",
        "recovered": f"Door {alert.door} is working again.",
        "test": "This is a test from hand-kiosk.",
    }[alert.event]
    # Chat services show `text`, and would take <...> in it for a mention or a link.
    body = {"text": html.escape(text, quote=False), **msgspec.structs.asdict(alert)}
    headers = {"Content-Type": "application/json", "User-Agent": "hand-kiosk"}
    request = urllib.request.Request(url, msgspec.json.encode(body), headers)
    try:
        urllib.request.build_opener(_NoRedirects).open(request, timeout=ANSWER_SECONDS).close()
    except HTTPError as error:
        error.close()
        raise KioskError(f"the webhook answered with status {error.code}") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise KioskError(f"cannot reach the webhook: {getattr(error, 'reason', error)}") from error


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would drop the alert's body, and then pass for a delivery."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None
