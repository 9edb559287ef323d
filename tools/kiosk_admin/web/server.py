"""Listen for browsers: on loopback, or elsewhere under a certificate."""

import asyncio
import ipaddress
import socket
import ssl
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from aiohttp import web
from cryptography import x509

from kiosk.errors import KioskError
from kiosk_admin.logins.accounts import announce_server
from kiosk_admin.logins.store import Logins
from kiosk_admin.site.store import open_site
from kiosk_admin.web.app import Office
from kiosk_admin.web.guards import LOOPBACK_NAMES


@dataclass(frozen=True)
class Certificate:
    context: ssl.SSLContext
    names: tuple[str, ...]  # as a browser writes them in `Host`


@dataclass(frozen=True)
class Served:
    url: str
    first_link: str | None  # while no administrator can log in


def load_certificate(path: Path, key: Path | None) -> Certificate:
    """With no `key`, the certificate's file holds the key too."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        extensions = x509.load_pem_x509_certificates(path.read_bytes())[0].extensions
        subject = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        context.load_cert_chain(path, key, password="")
    except (ValueError, ssl.SSLError, x509.ExtensionNotFound) as error:
        raise KioskError(
            f"cannot use the certificate {path}",
            "it must be PEM, with a subjectAltName, and --key must be its key, with no passphrase",
        ) from error
    addresses = map(str, subject.get_values_for_type(x509.IPAddress))
    names = [*subject.get_values_for_type(x509.DNSName), *map(_in_url, addresses)]
    return Certificate(context, tuple(names))


@contextmanager
def serving(
    folder: Path, port: int, address: str = "127.0.0.1", certificate: Certificate | None = None
) -> Iterator[Served]:
    """Serve the site's pages from a thread, until the block ends. Port 0 takes a free one."""
    with open_site(folder):  # so that a missing site is reported now
        logins = Logins(folder)
    with _listen(address, port, certificate) as listener:
        own = _in_url(address)
        hosts = certificate.names if certificate else (own, *LOOPBACK_NAMES)
        host = next((name for name in hosts if "*" not in name), own)
        url = f"{'https' if certificate else 'http'}://{host}:{listener.getsockname()[1]}/"
        first_link = announce_server(logins, url)
        with running(Office(logins, hosts), listener, certificate):
            yield Served(url, first_link)


@contextmanager
def running(
    office: Office, listener: socket.socket, certificate: Certificate | None = None
) -> Iterator[None]:
    stop: Future[None] = Future()

    async def serve() -> None:
        # No access log, because addresses hold one-time links and searched names.
        runner = web.AppRunner(office.application(), access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            context = certificate.context if certificate else None
            await web.SockSite(runner, listener, ssl_context=context).start()
            await asyncio.wrap_future(stop)
        finally:
            await runner.cleanup()

    thread = Thread(target=asyncio.run, args=[serve()], name="pages")
    thread.start()
    try:
        yield
    finally:
        stop.set_result(None)
        thread.join()


def _listen(address: str, port: int, certificate: Certificate | None) -> socket.socket:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError as error:
        raise KioskError(f"{address!r} is not an IP address, such as 192.168.1.20") from error
    if not parsed.is_loopback and not certificate:
        raise KioskError(
            f"on {address}, passwords and hands would cross the network unencrypted",
            "give --certificate and --key, or use an SSH tunnel",
        )
    family = socket.AF_INET6 if parsed.version == 6 else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = f"cannot listen on port {port}: {error.strerror}"
        raise KioskError(cause, "choose another with --port") from error


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address
