import os
import random
import resource
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import pytest

from kiosk.control import EndUnlock, Logged
from kiosk.control_client import DoorUnreachable
from kiosk.door.relay_off import switch_off
from kiosk.errors import KioskError
from kiosk.ipc.messages import Flicker, Guidance
from tests.support.door import rules_with
from tests.support.programs import missing, wait_for

pytestmark = pytest.mark.slow


def walk_up_until_killed(door, reported):
    """Each stored event brings the next hand, so that the log is always being written."""
    while door.process.poll() is None:
        with suppress(DoorUnreachable):
            for update in door.client.follow():
                if isinstance(update, Logged) and update.event.id:
                    reported.append(update.event)
                    if update.event.kind == "granted":
                        door.show_hand("ada")
                elif not getattr(update, "unlocked", True):
                    door.show_hand("ada")
        time.sleep(0.005)


def switched_off(door):
    """A recogniser that was just forked holds the pins for a moment. systemd would wait for it."""
    try:
        switch_off(door.config_path)
    except KioskError as error:
        assert "another program holds" in str(error)
        return False
    return True


def test_200_kills_at_random_moments_lose_no_stored_event_and_leave_no_relay_on(new_door):
    door, chance = new_door(unlock_seconds=5), random.Random(4)
    reported, caught_unlocked = [], 0
    began = time.monotonic()
    door.start().kill()
    start_seconds = time.monotonic() - began
    for _ in range(200):
        door.launch()
        seen = len(reported)
        visitor = threading.Thread(target=walk_up_until_killed, args=(door, reported))
        visitor.start()
        if chance.random() < 0.25:
            time.sleep(chance.uniform(0, start_seconds))
        else:
            wait_for(lambda seen=seen: any(event.kind == "granted" for event in reported[seen:]))
            time.sleep(chance.uniform(0, 0.05))
        door.kill()
        visitor.join()
        caught_unlocked += door.wires.output("relay")
        wait_for(lambda: switched_off(door))
        assert not door.wires.output("relay")
    stored = {event.id: event for event in door.events()}
    assert [event for event in reported if stored.get(event.id) != event] == []
    assert door.events("fault") == []
    assert caught_unlocked > 100
    print(f"{len(reported)} events were reported, and {caught_unlocked} kills found the relay on")


def ten_walk_ups(door):
    """Watched by a client of their own, and ended by a command."""
    verdicts = [door.verdict("ada" if number % 3 == 0 else None) for number in range(10)]
    with closing(door.client.follow()) as updates:
        next(updates)
        for verdict in verdicts:
            door.say(Guidance("bend_fingers"), Flicker(True), Flicker(False), verdict)
            door.say(Guidance("show_hand"))
        kinds = (update.event.kind for update in updates if isinstance(update, Logged))
        outcomes = list(islice((kind for kind in kinds if kind in ("granted", "denied")), 10))
    assert outcomes == ["granted" if verdict.person_id else "denied" for verdict in verdicts]
    door.client.act(EndUnlock())


def test_10000_walk_ups_leave_memory_file_handles_and_the_log_flat(new_door):
    if sys.platform != "linux":
        missing("/proc")
    door = new_door(most_events=2000, unlock_seconds=5).start()
    process, uses = Path(f"/proc/{door.process.pid}"), []
    for restarts in range(1, 6):
        door.install(rules_with())
        os.kill(door.status().recogniser_pid, signal.SIGKILL)
        wait_for(lambda n=restarts: (s := door.status()).recogniser_restarts == n and s.camera)
        for _ in range(200):
            ten_walk_ups(door)
        resident_kb = int((process / "statm").read_text().split()[1]) * resource.getpagesize() >> 10
        log_kb = (door.config.state_dir / "events.db").stat().st_size >> 10
        uses.append((resident_kb, len(list((process / "fd").iterdir())), log_kb))
    print("resident KB, file handles and log KB after each 2,000:", uses)
    for early, last, slack in zip(uses[1], uses[-1], (1024, 10, 40), strict=True):
        assert last <= early + slack, uses
