"""The page in real Chromium."""

import itertools
import signal
import tomllib
from contextlib import ExitStack
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from kiosk.access.rules import Invitation
from kiosk.ipc.messages import Guidance
from kiosk.screen.server import MOST_VIEWERS
from kiosk.screen.wording import SHIPPED
from kiosk_admin.demo.synthetic import draw_room, walk_up_frames, write_video
from kiosk_admin.operations.invitations import MAX_CONSENT_TEXT
from kiosk_admin.site.store import create_site
from tests.support.door import ADA_CARD, RunningDoor, ScriptedDoor, person, rules_with, write_config
from tests.support.programs import freeze, require
from tests.support.screen import serving
from tests.support.site import enrol, install_site

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

NAME = "<b>Zoë</b>"
LANDSCAPE, PORTRAIT = {"width": 800, "height": 480}, {"width": 480, "height": 800}
SMALL = [{"width": 480, "height": 320}, {"width": 320, "height": 480}]
# Keeps what the page showed at each change, since a walk-up does not wait for a test to look.
RECORD = """() => {
  window.shown = [];
  const fits = (element) => {
    const box = element.getBoundingClientRect();
    return box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight
      && element.scrollHeight <= element.clientHeight + 2;
  };
  const [words, camera] = ["words", "camera"].map((id) => document.getElementById(id));
  new MutationObserver(() => shown.push({
    say: document.body.dataset.say,
    text: document.body.innerText.split(/\\s+/).join(" ").trim(),
    markup: document.querySelectorAll("b").length,
    fits: fits(words) && fits(camera),
    picture: camera.checkVisibility() && document.getElementById("picture").width,
    outline: document.getElementById("outline").checkVisibility(),
  })).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=flags)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=LANDSCAPE) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


@pytest.fixture(scope="module")
def zoe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoe")
    with create_site(folder / "site") as site:
        enrol(site, NAME, seed=1)
    empty = [draw_room((640, 480))] * 30
    write_video(folder / "clip.mp4", itertools.chain(empty, walk_up_frames(1, linger=1)))
    return folder


def says(page, headline):
    expect(page.get_by_role("heading")).to_have_text(headline)


@pytest.mark.parametrize("viewport", [LANDSCAPE, PORTRAIT], ids=["landscape", "portrait"])
def test_the_page_coaches_a_whole_walk_up_and_shows_the_name_as_text(page, zoe, tmp_path, viewport):
    config = write_config(tmp_path, zoe / "clip.mp4", door={"unlock_seconds": 2})
    install_site(zoe / "site", tmp_path / "state")
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.set_viewport_size(viewport)
    with serving(config) as (url, _):
        page.goto(url)
        says(page, "Out of order")
        page.evaluate(RECORD)
        with RunningDoor(config) as door:
            door.process.wait(120)
        says(page, "Out of order")
    shown = page.evaluate("shown")

    order = iter(each["say"] for each in shown)
    steps = ["show_hand", "bend_fingers", "open_hand", "granted"]
    assert all(step in order for step in steps), [each["say"] for each in shown]
    assert {each["text"] for each in shown if each["say"] == "granted"} == {f"Welcome {NAME}"}
    assert all(each["fits"] and not each["markup"] for each in shown)
    assert any(each["picture"] == 640 and each["outline"] for each in shown)
    assert not any(letter.isdigit() for each in shown for letter in each["text"])
    assert hosts - {""} == {urlsplit(url).netloc}


def test_the_page_recovers_from_a_dead_door_a_dead_server_and_a_frozen_one(page, tmp_path):
    with ScriptedDoor(tmp_path, rules_with()) as door:
        with serving(door.config_path) as (url, _):
            page.goto(url)
            says(page, "Show your hand")
            door.kill()
            says(page, "Out of order")
            door.start()
            says(page, "Show your hand")
        says(page, "Out of order")
        with serving(door.config_path, urlsplit(url).port) as (_, server):
            says(page, "Show your hand")
            freeze(server)
            says(page, "Out of order")
            server.send_signal(signal.SIGCONT)
            door.say(Guidance("closer"))
            says(page, "Closer")


def test_a_translated_page_greets_in_its_own_words(page, tmp_path):
    door = ScriptedDoor(tmp_path, rules_with({"zoe": person("Zoë {seconds}")}), unlock_seconds=60)
    (tmp_path / "words.toml").write_text('granted = ["Grüezi", "{name}!"]')
    with door.config_path.open("a") as file:
        file.write('[screen]\nlanguage = "de-CH"\nwords_file = "words.toml"\n')
    with door, serving(door.config_path) as (url, _):
        page.goto(url)
        says(page, "Bitte Hand zeigen")
        door.show_hand("zoe")
        says(page, "Grüezi")
        expect(page.locator("#note")).to_have_text("Zoë {seconds}!")
        expect(page.locator("html")).to_have_attribute("lang", "de-CH")


def test_a_ninth_page_says_why_it_is_empty_and_takes_the_next_free_place(page, tmp_path):
    with serving(write_config(tmp_path)) as (url, _), ExitStack() as others:
        for _ in range(MOST_VIEWERS):
            others.enter_context(urlopen(f"{url}stream"))
        page.goto(url)
        says(page, "Too many pages are open")
        others.close()
        says(page, "Out of order")


@pytest.mark.parametrize("viewport", [LANDSCAPE, PORTRAIT, *SMALL], ids=str)
def test_every_shipped_phrase_fits_beside_the_picture(page, tmp_path, viewport):
    files = (tomllib.loads(path.read_text()) for path in SHIPPED.glob("*.toml"))
    phrases = [pair for words in files for pair in words.values()]
    page.set_viewport_size(viewport)
    with serving(write_config(tmp_path)) as (url, _):
        page.goto(url)
        cut_off = page.evaluate(
            """(phrases) => phrases.filter((pair) => {
              document.body.classList.add("live");
              [headline.textContent, note.textContent] = pair;
              return words.scrollHeight > words.clientHeight + 2;
            })""",
            phrases,
        )
        assert page.evaluate("parseFloat(getComputedStyle(note).fontSize)") >= 22
    assert len(phrases) > 40
    assert cut_off == []


def test_the_longest_consent_text_is_shown_whole_and_as_text_on_every_display(page, tmp_path):
    text = ("<b>Ich</b> willige in die Speicherung meiner Handbilder ein. " * 20)[:MAX_CONSENT_TEXT]
    ada = person("Ada Augusta King-Noel", cards=(ADA_CARD,))
    invitations = {"ada": Invitation("a1", 1e12)}
    rules = rules_with({"ada": ada}, invitations=invitations, consent_text=text)
    with ScriptedDoor(tmp_path, rules) as door, serving(door.config_path) as (url, _):
        page.goto(url)
        says(page, "Show your hand")
        page.evaluate(RECORD)
        door.wires.present_card(ADA_CARD)
        says(page, "Ada Augusta King-Noel, enrol your hand?")
        for viewport in (LANDSCAPE, PORTRAIT, *SMALL):
            page.set_viewport_size(viewport)
            page.evaluate("document.body.className = 'live'")  # as with a camera
            last = page.evaluate("shown.at(-1)")
            assert text.strip() in last["text"] and last["fits"] and not last["markup"], viewport
