"""Refuse requests that another site, or a forged name, may have sent."""

import hmac
import re

from aiohttp import web

from kiosk_admin.logins.sessions import Session

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_NOTHING = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'"
)
PRINT_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; form-action 'none'"
HEADERS = {
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=()",
    "Cache-Control": "no-store",
    "Server": "hand-kiosk",
}


def is_own_host(host: str, names: tuple[str, ...]) -> bool:
    """Any port will do, so that an SSH tunnel works. A name may start with `*.`."""
    patterns = (re.escape(name).replace(r"\*", "[a-z0-9-]+") for name in names)
    return bool(re.fullmatch(rf"({'|'.join(patterns)})(:\d{{1,5}})?", host, re.IGNORECASE))


def is_from_elsewhere(request: web.Request) -> bool:
    """Browsers say which page a request comes from. Another port counts as another site."""
    own = f"{request.scheme}://{request.host}"
    return (
        request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        or request.headers.get("Origin", own).lower() != own.lower()
    )


def is_own_form(session: Session, token: str) -> bool:
    return hmac.compare_digest(session.form_token.encode(), token.encode(errors="replace"))
