"""The newest signal and picture from the door, kept fresh by a thread each."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from kiosk.config import Config
from kiosk.control import Display
from kiosk.control_client import DoorClient
from kiosk.errors import KioskError
from kiosk.recogniser.pictures import Picture, watch_pictures

RETRY_SECONDS = 0.5
DOOR_SILENCE_SECONDS = 5.0
# Pictures cost the recogniser and the browser time, so an empty scene gets few.
GAP_WITH_HAND_SECONDS = 0.04
GAP_WHEN_EMPTY_SECONDS = 0.2


class Feed:
    def __init__(self, config: Config, on_change: Callable[[], object]) -> None:
        self.display: Display | None = None  # None while the door cannot be reached
        self.picture: Picture | None = None
        self.watched = threading.Event()
        self._config = config
        self._on_change = on_change
        for work in (self._follow_door, self._fetch_pictures):
            threading.Thread(target=work, daemon=True).start()

    def _follow_door(self) -> None:
        while True:
            with suppress(KioskError):
                for display in DoorClient(self._config, DOOR_SILENCE_SECONDS).displays():
                    if display != self.display:
                        self.display = display
                        self._on_change()
            self.display = None
            self._on_change()
            time.sleep(RETRY_SECONDS)

    def _fetch_pictures(self) -> None:
        while self.watched.wait():
            with suppress(KioskError), closing(watch_pictures(self._config)) as pictures:
                while self.watched.is_set():
                    self.picture = picture = next(pictures)
                    self._on_change()
                    time.sleep(
                        GAP_WITH_HAND_SECONDS if picture.landmarks else GAP_WHEN_EMPTY_SECONDS
                    )
            self.picture = None
            time.sleep(RETRY_SECONDS)
