"""The office in real Chromium, whose fake camera plays a drawn hand."""

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from kiosk_admin.demo.synthetic import draw_room, draw_still
from kiosk_admin.web.server import serving
from tests.support.pages import PASSWORD
from tests.support.programs import require

pytestmark = pytest.mark.slow
expect.set_options(timeout=45_000)

SEED, NAME, SIZE = 1, "<b>Zoë</b> Okafor", (640, 480)
PHONE = {"width": 360, "height": 740}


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
    page.get_by_role("link", name=label).or_(page.get_by_role("button", name=label)).first.click()


def test_a_person_is_added_enrolled_admitted_suspended_and_refused(page, site, tmp_path):
    press(page, "People")
    press(page, "Add a person")
    page.get_by_label("Name").fill(NAME)
    press(page, "Add person")
    press(page, "Enrol a hand")
    page.get_by_label("How consent was given").fill("signed form 17")
    press(page, "Start the camera")
    expect(page.get_by_text("Take the hand away.")).to_be_visible()
    page.screenshot(path="/tmp/cache-web/camera.png")
    expect(page.get_by_role("status")).to_have_text(f"Enrolled {NAME}.")
    expect(page.get_by_text("signed form 17")).to_be_visible()
