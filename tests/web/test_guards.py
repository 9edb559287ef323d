import re
import ssl
import subprocess

import pytest

from kiosk.errors import KioskError
from kiosk_admin.site.names.named import GROUPS
from kiosk_admin.site.people import add_person
from kiosk_admin.web.pages import ROUTES
from kiosk_admin.web.routes import Who
from kiosk_admin.web.server import load_certificate, serving
from tests.support.pages import PASSWORD, Browser
from tests.support.programs import require


def path_of(route, person="0" * 16):
    return re.sub(r"\{.*?\}+", person if "{16}" in route.path else "1", route.path)


def test_only_logging_in_needs_no_login(url):
    public = {route.path for route in ROUTES if route.who is Who.ANYONE}
    assert public == {"/login", "/welcome/{token}"}
    for route in ROUTES:
        if route.path not in public:
            page = Browser(url).request(route.method, path_of(route), follow=False)
            assert page.headers["Location"].startswith("/login?"), route.path


def test_a_receptionist_can_change_only_these_things(receptionist, site):
    person, allowed = add_person(site, "Ada"), set()
    token = receptionist.get("/account").values("/account")["token"]
    for route in ROUTES:
        if route.method == "POST" and route.who is not Who.ANYONE and route.path != "/logout":
            path = path_of(route, person)
            if receptionist.request("POST", path, {"token": token}, follow=False).status != 403:
                allowed.add(path.replace(person, "ID"))
    assert allowed == {"/account", "/visitors", "/people/ID/enrol/camera", "/people/ID/enrol/files"}


@pytest.mark.parametrize("role", ["admin", "receptionist"])
def test_every_link_that_a_role_sees_works(request, site, role):
    browser, seen, waiting = request.getfixturevalue(role), set(), {"/"}
    add_person(site, "<script>Ada</script>")
    while waiting:
        seen.add(path := waiting.pop())
        page = browser.get(path)
        assert page.status == 200, path
        assert b"<script>" not in page.body
        waiting |= {link for link in page.links if link.startswith("/")} - seen
    assert len(seen) > 6
    assert ("/logins" in seen) == (role == "admin")


@pytest.mark.parametrize(
    ("token", "headers"),
    [
        ("", {}),
        ("é", {}),
        ("someone else's", {}),
        ("own", {"Origin": "http://127.0.0.1:1"}),
        ("own", {"Origin": "null"}),
        ("own", {"Sec-Fetch-Site": "same-site"}),
    ],
)
def test_a_forged_form_changes_nothing(admin, receptionist, site, token, headers):
    if holder := {"own": admin, "someone else's": receptionist}.get(token):
        token = holder.get("/account").values("/account")["token"]
    page = admin.request("POST", "/rules/groups", {"token": token, "name": "forged"}, headers)
    assert page.status == 403
    assert GROUPS.find(site, "forged") is None


def test_another_site_cannot_log_a_browser_in(admin):
    typed, headers = {"name": "alex", "password": PASSWORD}, {"Sec-Fetch-Site": "cross-site"}
    assert Browser(admin.url).request("POST", "/login", typed, headers).status == 403


@pytest.mark.parametrize("path", ["/login", "/static/office.css", "/nowhere"])
def test_a_foreign_host_name_and_framing_are_refused(admin, path):
    for host in ("other.invalid", "localhost.other.invalid", "127.0.0.1@other.invalid"):
        assert admin.get(path, headers={"Host": host}).status == 403
    page = admin.get(path, headers={"Host": "localhost:9"})
    assert page.status == (404 if path == "/nowhere" else 200)
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("content_type", "body", "message"),
    [
        ("application/x-www-form-urlencoded", b"name=" + b"a" * 1_000_001, "limit is 1 MB"),
        ("application/x-www-form-urlencoded", b"name=\xff", "damaged"),
        ("application/x-www-form-urlencoded; charset=none", b"name=a", "damaged"),
        ("multipart/form-data; boundary=x", b"--x\r\nnonsense", "damaged"),
    ],
    ids=["large", "not text", "charset", "multipart"],
)
def test_a_form_that_cannot_be_read_gets_a_message(admin, site, content_type, body, message):
    page = admin.request("POST", "/rules/groups", body, {"Content-Type": content_type})
    assert page.status == 422
    assert message in page.text
    assert len(GROUPS.names(site)) == 1


def test_listening_beyond_loopback_needs_a_certificate(site):
    with pytest.raises(KioskError, match="--certificate"), serving(site.folder, 0, "0.0.0.0"):
        pass


def test_under_a_certificate_only_its_names_are_served_and_the_cookie_is_secure(site, tmp_path):
    certificate, key = tmp_path / "office.crt", tmp_path / "office.key"
    words = "req -x509 -newkey ed25519 -nodes -subj /CN=office -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl"), *words.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    with pytest.raises(KioskError, match="--key"):
        load_certificate(certificate, None)
    with serving(site.folder, 0, certificate=load_certificate(certificate, key)) as served:
        browser = Browser(served.url, ssl=ssl.create_default_context(cafile=certificate))
        link = served.first_link.removeprefix(served.url[:-1])
        typed = {"name": "alex", "password": PASSWORD, "repeated": PASSWORD}
        assert "Secure" in browser.request("POST", link, typed, follow=False).headers["Set-Cookie"]
        assert browser.get("/doors", headers={"Host": "localhost"}).status == 403
