"""One daemon for each door."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kiosk.config import Config
from kiosk.errors import KioskError
from kiosk.files import make_private_folder


@contextmanager
def own_door(config: Config) -> Iterator[None]:
    """The lock is on the folder itself, so that it needs no room on the disk."""
    with ExitStack() as stack:
        try:
            make_private_folder(config.state_dir)
            folder = os.open(config.state_dir, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise KioskError(f"a door is already running on {config.state_dir}") from error
        except OSError:
            if config.board.driver != "gpiod":
                raise
            # The exit button must work without the folder, and the kernel gives pins one owner.
        yield
