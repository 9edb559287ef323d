"""What the camera sees: through the daemon if it runs, or else from the camera itself."""

from collections.abc import Generator

from kiosk.config import Config
from kiosk.control_client import DoorStopped
from kiosk.diagnostics.checks.status import ask_door
from kiosk.recogniser.pictures import Picture, watch_pictures


def pictures(config: Config, full: bool = False) -> Generator[Picture]:
    stopped = isinstance(ask_door(config), DoorStopped)
    return (_from_camera if stopped else watch_pictures)(config, full)


def _from_camera(config: Config, full: bool) -> Generator[Picture]:
    from kiosk.camera.source import open_source
    from kiosk.recogniser.picture_server import View, picture_of
    from kiosk.vision.finder import HandFinder

    with open_source(config.camera) as source:
        finder, hand = HandFinder(), None
        while frame := source.read():
            hand = finder.follow(frame.image, hand) if hand else finder.find(frame.image)
            source.expose_for(frame, hand.outline if hand else None)
            yield picture_of(View(frame, hand, "show_hand"), full)
