"""Whatever is typed into any field of any page gets an answer, and never a fault."""

import random
from urllib.parse import urlencode

import pytest

from kiosk_admin.operations.credentials import add_card
from kiosk_admin.site.access.schedules import parse_windows, set_schedule
from kiosk_admin.site.names.named import DOORS, GROUPS
from kiosk_admin.site.people import add_person

ODD = [
    "",
    "\0",
    "-1",
    "9" * 30,
    "0001-01-01",
    "9999-12-31",
    "999999999w",
    "²",
    "<i>'\"",
    "\u202e",
    "é" * 3000,
]
LEFT_OUT = ("/logout", "/erase", "/revoke", "/camera", "/door")  # each ends or holds up the rest


@pytest.mark.slow
def test_odd_text_in_any_field_gets_a_page_and_stays_text(admin, site):
    add_person(site, "Ada")
    add_card(site, "Ada", "12:345")
    DOORS.add(site, "front")
    GROUPS.add(site, "members")
    set_schedule(site, "office", parse_windows("mon 08:00-17:00"))
    pages, waiting = {}, {"/doors"}
    while waiting:
        path = waiting.pop()
        pages[path] = page = admin.get(path)
        waiting |= {link for link in page.links if link.startswith("/")} - pages.keys()
    forms = {action: page for _, page in sorted(pages.items()) for action in page.forms}
    chance = random.Random(1)
    for action, page in forms.items():
        fields = page.values(action)
        for name in () if action.endswith(LEFT_OUT) else sorted(fields.keys() - {"token"}):
            for text in chance.sample(ODD, 0 if name.startswith("was:") else 3):
                if "token" in fields:
                    filled = {"name": "Guest", "doors": "front"} if action == "/visitors" else {}
                    answer = admin.submit(page, action, filled | {name: text})
                else:
                    answer = admin.get(f"{action}?{urlencode({name: text[:600]})}")
                assert answer.status in (200, 422), (action, name, text[:20])
                assert "i" not in answer.tags
