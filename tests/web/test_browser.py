"""The office in real Chromium, whose fake camera plays a drawn hand."""

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from kiosk_admin.demo.live_doors import simulated_doors
from kiosk_admin.demo.synthetic import draw_room, draw_still
from kiosk_admin.doors.registry import add_door
from kiosk_admin.site.people import add_person
from kiosk_admin.sync.loop import syncing
from kiosk_admin.web.server import serving
from tests.support.pages import PASSWORD
from tests.support.programs import require

pytestmark = pytest.mark.slow
expect.set_options(timeout=45_000)

SEED, NAME, SIZE = 1, "<b>Zoë</b> Okafor", (640, 480)
PHONE = {"width": 360, "height": 740}
INSPECT = """() => ({
  width: document.documentElement.scrollWidth,
  unlabelled: [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter((field) => !field.labels.length).map((field) => field.name),
  links: [...document.querySelectorAll("a[href^='/']")].map((link) => link.getAttribute("href")),
})"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium plays the file in a loop, at 30 frames a second: a hand, and an empty room."""
    clip = tmp_path_factory.mktemp("camera") / "hand.mjpeg"
    scenes = [(draw_still(SEED, 0, SIZE), 110), (draw_room(SIZE), 35)]
    clip.write_bytes(b"".join(cv2.imencode(".jpg", each)[1].tobytes() * n for each, n in scenes))
    flags = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking"),
        *("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"),
        f"--use-file-for-fake-video-capture={clip}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=flags)


@pytest.fixture
def page(browser, site):
    """Logged in as the first administrator, with the keyboard alone."""
    with serving(site.folder, 0) as served, browser.new_page(base_url=served.url) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.goto(served.first_link)
        for text in ("alex", PASSWORD, PASSWORD):
            page.keyboard.press("Tab")
            page.keyboard.type(text)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Doors")
        yield page
    assert errors == []


def press(page, label):
    link, button = (page.get_by_role(role, name=label, exact=True) for role in ("link", "button"))
    link.or_(button).first.click(timeout=45_000)


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def wait_for_sync(page):
    press(page, "Doors")
    says(page, "Up to date")


@pytest.mark.real_time
def test_a_person_is_added_enrolled_admitted_suspended_and_refused(page, site, tmp_path):
    with simulated_doors(site.folder, tmp_path, ["Front"]) as doors, syncing(site.folder, print):
        press(page, "People")
        press(page, "Add a person")
        page.get_by_label("Name").fill(NAME)
        press(page, "Add person")
        press(page, "Enrol a hand")
        page.get_by_label("How consent was given").fill("signed form 17")
        press(page, "Start the camera")
        says(page, "Take the hand away.")
        says(page, f"Enrolled {NAME}.")
        says(page, "signed form 17")

        wait_for_sync(page)
        assert doors["Front"].show_hand(SEED).kind == "granted"
        expect(page.get_by_role("row", name="Let in")).to_contain_text(NAME)

        press(page, NAME)
        press(page, "Suspend")
        says(page, f"{NAME} is suspended.")
        wait_for_sync(page)
        assert doors["Front"].show_hand(SEED).reason == "suspended"
        expect(page.get_by_role("row", name="Refused")).to_contain_text("They were suspended")

        press(page, "Lock down: Front")
        press(page, "End lockdown: Front")
        says(page, "Ended the lockdown at Front.")


def test_no_page_is_wider_than_a_phone_and_every_field_has_a_label(page, site):
    add_door(site, "W" * 60, "kiosk@front.invalid")
    add_person(site, "W" * 200)
    page.set_viewport_size(PHONE)
    seen, waiting = {"/doors/sign"}, {"/doors"}  # the sign is for paper
    while waiting:
        seen.add(path := waiting.pop())
        page.goto(path)
        found = page.evaluate(INSPECT)
        assert (found["width"], found["unlabelled"]) == (PHONE["width"], []), path
        waiting |= set(found["links"]) - seen
    assert len(seen) > 20
    press(page, "Menu")
    press(page, "Rules")
    says(page, "Holidays")
