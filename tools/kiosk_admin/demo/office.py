"""The office's pages on an invented site, with live doors at which drawn hands come and go."""

import itertools
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from kiosk_admin.demo import workshop
from kiosk_admin.demo.live_doors import SimulatedDoor, simulated_doors
from kiosk_admin.demo.story import STRANGER
from kiosk_admin.enrolment.guided import Say
from kiosk_admin.logins.accounts import add_login
from kiosk_admin.logins.store import Logins
from kiosk_admin.site.store import create_site, open_site
from kiosk_admin.site.timezones import local_timezone
from kiosk_admin.sync.loop import syncing
from kiosk_admin.web.server import serving

WALK_UP_SECONDS = 15


def play_office(folder: Path, say: Say, *, browser: bool) -> None:
    """Run until Ctrl-C."""
    say("Drawing a workshop's members, and starting its three doors.")
    site_folder = folder / "site"
    with create_site(site_folder, local_timezone()), open_site(site_folder, actor="demo") as site:
        workshop.add_members(site, folder / "pictures")
        workshop.add_waiting_enrolment(site, folder / "pictures")
        workshop.add_doors(site)
        workshop.add_history(site)
    with (
        simulated_doors(site_folder, folder, workshop.DOORS) as doors,
        syncing(site_folder, lambda _: None),
        serving(site_folder, 0) as served,
    ):
        logins = Logins(site_folder)
        link = add_login(logins, "demo", "administrator")
        say("Open this link, and choose a password for the administrator `demo`:")
        say(f"  {link}")
        say("For a receptionist's view, open this one in a private window:")
        say(f"  {add_login(logins, 'reception', 'receptionist')}")
        say(f"The office is at {served.url}")
        say(f"Someone comes to a door every {WALK_UP_SECONDS} seconds. Try suspending them.")
        say("Press Ctrl-C to stop. Nothing is kept.")
        if browser:
            webbrowser.open(link)
        with suppress(KeyboardInterrupt):
            _come_and_go(list(doors.values()))


def _come_and_go(doors: list[SimulatedDoor]) -> None:
    front, workshop_door, store = doors
    visited = itertools.cycle([front, workshop_door, front, front, store])
    for door, seed in zip(visited, itertools.cycle([*workshop.SEEDS.values(), STRANGER])):
        time.sleep(WALK_UP_SECONDS)
        door.walk_up(seed)
