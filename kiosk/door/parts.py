"""The door's parts, put together in the order in which they need each other."""

from collections.abc import Sequence

from kiosk.config import Config
from kiosk.door.access_controller import Entrance
from kiosk.door.active_bundle import Knowledge
from kiosk.door.api.followers import Followers
from kiosk.door.credentials import Hands, Reader
from kiosk.door.event_queue import Recorder
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter
from kiosk.door.supervisor import Supervisor
from kiosk.hardware.board import Board


class Parts:
    """For the loop, the status and the actions, which span the door. No part sees this."""

    def __init__(
        self, config: Config, board: Board, reporter: Reporter, recogniser: Sequence[str]
    ) -> None:
        self.config = config
        self.board = board
        self.reporter = reporter
        self.followers = Followers()
        self.recorder = Recorder(config, reporter)
        self.knowledge = Knowledge(config.state_dir, reporter, self.recorder)
        self.latch = Latch(board, config.door, reporter)
        self.modes = Modes(config, self.latch, self.knowledge, reporter)
        self.entrance = Entrance(
            config.door, self.latch, self.knowledge, self.modes, reporter, self.followers.send
        )
        self.hands = Hands(self.entrance, self.knowledge)
        self.reader = Reader(self.entrance, self.knowledge, config.state_dir)
        self.supervisor = Supervisor(recogniser, config, board, reporter, self.hands.take)
