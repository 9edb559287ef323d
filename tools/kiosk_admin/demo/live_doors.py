"""Doors that run on this computer, which the office reaches through a shell in place of SSH."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from kiosk.config import load_config
from kiosk.control import Status
from kiosk.control_client import DoorClient, DoorUnreachable
from kiosk.errors import KioskError
from kiosk.events.record import Event, EventQuery
from kiosk.files import write_private
from kiosk_admin.demo import doorway
from kiosk_admin.demo.door import POLL_SECONDS, provision, stop_process
from kiosk_admin.doors.registry import add_door, find_door, set_route
from kiosk_admin.doors.ssh import SSH_VARIABLE
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.store import open_site

LOCAL_SHELL = """sh -c 'for last; do :; done; eval "exec $last"' ssh"""  # runs ssh's last word
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
PATIENCE_SECONDS = 60
CONFIG = """state_dir = "state"

[camera]
source = "/dev/drawn-hands"

[board]
driver = "simulated"
wiegand_d0_pin = 20
wiegand_d1_pin = 21

[door]
continuous_duty = true
"""


class SimulatedDoor:
    """The real daemon and recogniser, with a simulated lock and a camera that sees drawn hands."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.config_path = folder.absolute() / "kiosk.toml"
        self.config_path.write_text(CONFIG)
        self.config = load_config(self.config_path)
        self.client = DoorClient(self.config)
        self.command = shlex.join([sys.executable, "-Pm", "kiosk", f"--config={self.config_path}"])
        self._journal = folder / "door.log"

    @contextmanager
    def running(self) -> Iterator[None]:
        command = [sys.executable, "-Pm", doorway.__name__, str(self.config_path)]
        with (
            self._journal.open("a") as journal,
            subprocess.Popen(
                command, stdout=journal, stderr=journal, env=os.environ | ONE_THREAD
            ) as daemon,
        ):
            try:
                yield
            finally:
                stop_process(daemon)

    def wait_until_ready(self) -> Status:
        """Until the recogniser has the bundle that the door has, and sees nobody."""

        def ready() -> Status | None:
            status = self.client.status()
            camera = status.camera
            has_bundle = camera and camera.bundle_number == status.bundle_number
            return status if camera and has_bundle and not camera.hand_in_view else None

        return self._wait_for(ready, "is not ready")

    def walk_up(self, seed: int) -> None:
        """Have the drawn hand of this seed come to the door."""
        write_private(self.config_path.with_name(doorway.CUE_FILE), str(seed).encode())

    def show_hand(self, seed: int) -> Event:
        """Walk up, and return the door's answer."""
        after = self.wait_until_ready().last_event_id
        query = EventQuery(kinds=("granted", "denied"), after_id=after)
        self.walk_up(seed)
        return self._wait_for(lambda: [*self.client.events(query)], "gave no answer")[0]

    def _wait_for[Value](self, ask: Callable[[], Value | None], failure: str) -> Value:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(DoorUnreachable):
                if value := ask():
                    return value
            time.sleep(POLL_SECONDS)
        raise KioskError(f"a simulated door {failure}:\n{self._journal.read_text()[-2000:]}")


@contextmanager
def simulated_doors(
    site_folder: Path, folder: Path, names: Iterable[str]
) -> Iterator[dict[str, SimulatedDoor]]:
    """Add, pair and run these doors. Meanwhile, this process reaches no door over SSH."""
    doors = {name: SimulatedDoor(folder / f"door-{number}") for number, name in enumerate(names)}
    with open_site(site_folder) as site:
        for name, door in doors.items():
            give_route = set_route if DOORS.find(site, name) else add_door
            give_route(site, name, "simulated", door.command)
        for name, door in doors.items():
            number = provision(site, door.config.state_dir, name)
            update = "UPDATE doors SET bundle_number = ? WHERE id = ?"
            site.db.execute(update, (number, find_door(site, name).id))
    with ExitStack() as stack:
        stack.enter_context(_without_ssh())
        for door in doors.values():
            stack.enter_context(door.running())
        for door in doors.values():
            door.wait_until_ready()
        yield doors


@contextmanager
def _without_ssh() -> Iterator[None]:
    before = os.environ.get(SSH_VARIABLE, "")
    os.environ[SSH_VARIABLE] = LOCAL_SHELL
    try:
        yield
    finally:
        os.environ[SSH_VARIABLE] = before
