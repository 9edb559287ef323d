import re
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from kiosk.errors import KioskError
from kiosk_admin.cli.main import app
from kiosk_admin.logins import accounts, sessions
from kiosk_admin.logins.store import Logins
from kiosk_admin.web.server import serving
from tests.support.pages import PASSWORD, Browser, logged_in

NEW = {"password": "another long phrase", "repeated": "another long phrase"}


def link_in(text):
    return re.search(r"/welcome/\S+", text)[0]


def log_in(url, name="alex", password=PASSWORD):
    return Browser(url).submit("/login", "/login", name=name, password=password)


@pytest.fixture
def logins(site, clock):
    logins = Logins(site.folder, clock)
    link = accounts.add_login(logins, "alex", "administrator")
    accounts.use_link(logins, link.rpartition("/")[2], PASSWORD)
    return logins


def test_the_first_link_works_once_and_later_starts_print_none(site):
    with serving(site.folder, 0) as earlier:
        pass
    with serving(site.folder, 0) as served:
        browser, link = Browser(served.url), urlsplit(served.first_link).path
        assert browser.get(link_in(earlier.first_link)).status == 410
        form = browser.get(link)
        assert browser.submit(form, link, NEW, name="alex").path == "/doors"
        assert Browser(served.url).submit(form, link, NEW, name="mallory").status == 410
    with serving(site.folder, 0) as served:
        assert served.first_link is None
    assert [login.name for login in accounts.list_logins(Logins(site.folder))] == ["alex"]


def test_a_link_expires(logins, clock):
    token = accounts.add_login(logins, "rita", "receptionist").rpartition("/")[2]
    clock.now += accounts.LINK_HOURS * 3600
    with pytest.raises(accounts.DeadLink):
        accounts.use_link(logins, token, PASSWORD)


@pytest.mark.parametrize(
    "weak", ["short", "password1234", "123456789012", "alexalexalex1", "a" * 20]
)
def test_a_weak_password_is_refused_beside_its_field_and_the_name_is_kept(site, weak):
    with serving(site.folder, 0) as served:
        link = link_in(served.first_link)
        page = Browser(served.url).submit(link, link, name="alex", password=weak, repeated=weak)
    assert page.invalid == ["password"]
    assert page.values(link) == {"name": "alex", "password": "", "repeated": ""}


def test_the_file_of_logins_is_private_and_holds_no_password_or_token(admin, site):
    log_in(admin.url, name=PASSWORD)
    path = site.folder / "logins.db"
    assert path.stat().st_mode & 0o077 == 0
    assert b"$argon2id$" in path.read_bytes()
    for secret in (PASSWORD, admin.cookie.partition("=")[2]):
        assert secret.encode() not in path.read_bytes()


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(admin):
    wrong = [log_in(admin.url, "nobody"), log_in(admin.url, password="not the password")]
    assert wrong[0].text == wrong[1].text
    assert "do not match" in wrong[0].text


def test_five_wrong_guesses_stop_even_the_right_one_for_a_while_at_that_address(logins, clock):
    for _ in range(5):
        with pytest.raises(sessions.WrongPassword):
            sessions.log_in(logins, "ALEX", "guess", "here")
    with pytest.raises(KioskError, match="try again in 15 min"):
        sessions.log_in(logins, "alex", PASSWORD, "here")
    assert sessions.log_in(logins, "alex", PASSWORD, "elsewhere")
    clock.now += sessions.GUESS_SECONDS
    assert sessions.log_in(logins, "alex", PASSWORD, "here")


@pytest.mark.parametrize(("name", "address", "limit"), [("alex", "{}", 20), ("{}", "here", 30)])
def test_changing_the_address_or_the_name_does_not_lift_the_limit(logins, name, address, limit):
    for number in range(limit):
        with pytest.raises(sessions.WrongPassword):
            sessions.log_in(logins, name.format(number), "guess", address.format(number))
    with pytest.raises(KioskError, match="too many"):
        sessions.log_in(logins, "alex", PASSWORD, "here")


def test_a_session_ends_when_idle_although_its_page_refreshes_itself(serve, logins, clock):
    browser = Browser(serve(logins))
    browser.submit("/login", "/login", name="alex", password=PASSWORD)
    clock.now += sessions.IDLE_SECONDS - 1
    assert browser.get("/doors", headers={"X-Refresh": "1"}).path == "/doors"
    clock.now += 1
    assert browser.get("/doors").path.startswith("/login")


def test_a_session_in_constant_use_ends_after_twelve_hours(logins, clock):
    token, alive = sessions.log_in(logins, "alex", PASSWORD, "here").token, []
    for _ in range(24):
        clock.now += 1800
        alive.append(bool(sessions.find_session(logins, token)))
    assert alive == [True] * 23 + [False]


def test_logging_out_makes_a_copied_cookie_useless(admin):
    copy = Browser(admin.url, admin.cookie)
    admin.submit("/doors", "/logout")
    assert copy.get("/doors").path.startswith("/login")


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/people?q=a", "/people?q=a"), ("//other.invalid", "/"), ("/\\other.invalid", "/")],
)
def test_logging_in_leads_only_to_the_offices_own_pages(admin, wanted, reached):
    typed = {"name": "alex", "password": PASSWORD, "next": wanted}
    page = Browser(admin.url).request("POST", "/login", typed, follow=False)
    assert page.headers["Location"] == reached
    assert "HttpOnly" in page.headers["Set-Cookie"]


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(admin):
    other = Browser(admin.url, admin.cookie)
    assert admin.submit("/account", "/account", NEW, old="wrong").invalid == ["old"]
    assert "is changed" in admin.submit("/account", "/account", NEW, old=PASSWORD).text
    assert other.get("/doors").path.startswith("/login")
    assert log_in(admin.url).status == 422
    assert log_in(admin.url, password=NEW["password"]).path == "/doors"


def test_an_administrator_adds_a_login_and_removing_it_ends_its_session(admin):
    link = link_in(admin.submit("/logins", "/logins", name="rita").text)
    assert link not in admin.get("/logins").text
    rita = Browser(admin.url)
    assert "rita · receptionist" in rita.submit(link, link, NEW).text
    admin.submit("/logins", "/logins/remove")
    assert rita.get("/doors").path.startswith("/login")
    assert "ask another administrator" in admin.forge("/logins/remove", name="Alex").text.lower()


def test_a_command_is_the_way_back_in_after_a_forgotten_password(url, site):
    before = logged_in(url, site.folder, "alex", "administrator")
    for _ in range(5):
        log_in(url, password="forgotten")
    printed = CliRunner().invoke(app, ["--site", str(site.folder), "login", "reset", "alex"]).output
    assert before.get("/doors").path.startswith("/login")
    assert Browser(url).submit(link_in(printed), link_in(printed), NEW).path == "/doors"
    assert log_in(url, password=NEW["password"]).path == "/doors"
