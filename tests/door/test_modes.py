"""The door's parts without their loop, so that a test can choose what falls between two ticks."""

import asyncio

import pytest

from kiosk.access.rules import Door
from kiosk.door.active_bundle import ActiveBundle
from kiosk.door.latch import Latch
from kiosk.door.modes import Modes
from kiosk.door.reporter import Reporter
from kiosk.hardware.board import open_board
from tests.support.door import OPEN_LOBBY, rules_with
from tests.support.programs import wait_for

SHUT_LOBBY = rules_with(doors={"lobby": Door()})


@pytest.mark.parametrize(
    ("before", "after", "lockdown"),
    [(SHUT_LOBBY, OPEN_LOBBY, True), (OPEN_LOBBY, SHUT_LOBBY, False)],
    ids=["both begin", "both end"],
)
def test_a_lockdown_and_opening_hours_that_change_together_never_move_the_relay(
    new_door, before, after, lockdown
):
    door = new_door(before, name="lobby", continuous_duty=True)
    door.trust_clock()

    async def play(board):
        bundle = ActiveBundle(door.config.state_dir)
        reporter = Reporter(bundle, store=lambda event: None)
        latch = Latch(board, door.config.door, reporter)
        modes = Modes(door.config, latch, bundle, reporter)
        loading = asyncio.create_task(bundle.run(reporter))
        await bundle.loaded.wait()
        modes.change(lockdown=not lockdown)
        await modes.saved()
        door.install(after)
        await asyncio.to_thread(wait_for, lambda: bundle.number == 2)
        modes.change(lockdown=lockdown)
        loading.cancel()
        return latch.state

    with open_board(door.config) as board:
        state = asyncio.run(play(board))
    assert (state.lockdown, state.opening_hours) == (lockdown, lockdown)
    assert door.relay_moves() == []
