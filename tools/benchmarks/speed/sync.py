"""The rows of `kiosk-admin sync`, through a real sshd. The office and its doors share a machine."""

import os
import shlex
import time
from collections.abc import Buffer, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.speed.daemon import PATIENCE_SECONDS, running
from benchmarks.speed.sites import copy_site, fillers
from benchmarks.speed.table import Row
from benchmarks.speed.timing import run, scratch
from kiosk.bundle.check_in import REPORT_SECONDS, LiveReport
from kiosk.bundle.records import encode_record
from kiosk.events.record import EventQuery
from kiosk.hardware.simulated import SimulatedWires
from kiosk_admin.demo.live_doors import SimulatedDoor, simulated_doors
from kiosk_admin.demo.synthetic import write_stills
from kiosk_admin.doors.keys import pairing_for
from kiosk_admin.doors.registry import Door, add_door, find_door, set_route
from kiosk_admin.doors.ssh import SSH_VARIABLE, run_on
from kiosk_admin.operations.fleet.push import push
from kiosk_admin.operations.fleet.status import door_statuses
from kiosk_admin.operations.people import set_status
from kiosk_admin.site.store import Site, create_site, open_site
from rigs.sshd import loopback_sshd

NAMES = ("east", "north", "west")
WALKER, CARD = "Walker 1", 1
NEWCOMER_SEED = 77
RUNS = 3
IDLE_DOORS = 100


def three_doors() -> Iterator[Row]:
    with _live_site(10) as (site, doors):
        yield from _delays(site, doors, "10 hands", 5)


def large_site(hands: int = 10_000) -> Iterator[Row]:
    with _live_site(hands) as (site, doors):
        yield from _delays(site, doors, f"{hands:,} hands", 15)
        yield from _changes(site, doors, f"{hands:,} hands")


def idle_doors() -> Iterator[Row]:
    """Each door is a shell that repeats a report, so that a hundred fit on one machine."""
    with scratch() as folder, create_site(folder / "site") as site, _sshd(folder) as address:
        site.set_setting("bundle_number", 1)
        for name in map("door-{}".format, range(IDLE_DOORS)):
            repeat = f"while cat {shlex.quote(str(folder / name))}; do sleep {REPORT_SECONDS}; done"
            add_door(site, name, address, f"{repeat} #")
            report = LiveReport(
                site_id=site.id,
                door_name=name,
                key_id=pairing_for(site, name).key_id,
                installed=2,
                clock_ahead_seconds=0,
                configuration={},
                lock="locked",
            )
            (folder / name).write_bytes(encode_record(report))
        site.set_setting("bundle_number", 2)
        site.db.execute("UPDATE doors SET bundle_number = 2")
        with running(folder, "kiosk-admin sync") as office:
            _wait(lambda: all(door.health == "ok" for door in door_statuses(site)))
            before, seconds = _cpu_seconds(office.pid), 2 * REPORT_SECONDS
            time.sleep(seconds)
            used = _cpu_seconds(office.pid) - before
            assert all(door.health == "ok" for door in door_statuses(site))
    yield Row(f"Watching {IDLE_DOORS} idle doors, with their `ssh`", used / seconds, "cores", 0.1)


@contextmanager
def _sshd(folder: Path) -> Iterator[str]:
    with loopback_sshd(folder) as (address, ssh):
        os.environ[SSH_VARIABLE] = ssh
        yield address


@contextmanager
def _live_site(hands: int) -> Iterator[tuple[Site, list[SimulatedDoor]]]:
    with scratch() as folder, ExitStack() as stack:
        site = stack.enter_context(open_site(copy_site(hands, folder)))
        run(folder, f"kiosk-admin card add '{WALKER}' 0:{CARD}")
        doors = stack.enter_context(simulated_doors(site.folder, folder, NAMES))
        address = stack.enter_context(_sshd(folder))
        for name in NAMES:
            set_route(site, name, address, None)
        yield site, list(doors.values())


def _delays(site: Site, doors: list[SimulatedDoor], size: str, target: float) -> Iterator[Row]:
    """A suspension counts from its command's start until every door has refused the card."""
    suspensions, events = [], []
    query = "SELECT count(*) FROM door_events WHERE kind = 'granted'"
    with running(site.folder.parent, "kiosk-admin sync"):
        for _ in range(RUNS):
            _settle(site, doors)
            before, began = site.value(query), time.monotonic()
            assert _admits(doors[0])
            _wait(lambda count=before: site.value(query) > count)
            events.append(time.monotonic() - began)
            began = time.monotonic()
            run(site.folder.parent, f"kiosk-admin suspend '{WALKER}'")
            for door in doors:
                _wait(lambda each=door: not _admits(each))
            suspensions.append(time.monotonic() - began)
            _settle(site, doors)
            set_status(site, WALKER, "active")
        _settle(site, doors)
    yield Row(
        f"A suspension to three doors, {size}, worst of {RUNS}", max(suspensions), "s", target
    )
    yield Row(f"A card at a door to its event in the office, {size}", max(events), "s", 5)


def _changes(site: Site, doors: list[SimulatedDoor], size: str) -> Iterator[Row]:
    """Each is timed from the end of its command, through a push, until one door has it in use.

    Sync sends withdrawals once more than a push does, so their bytes count twice.
    """
    folder, sizes = site.folder.parent, list[int]()

    def counting(door: Door, *words: str, send: Buffer = b"", seconds: float) -> bytes:
        sizes.append(memoryview(send).nbytes)
        return run_on(door, *words, send=send, seconds=seconds)

    run(folder, "kiosk-admin build --out whole")
    whole = "the whole bundle", (folder / "whole").stat().st_size / 1000
    pictures = shlex.join(map(str, write_stills(folder, NEWCOMER_SEED, range(5))))
    ordinary, learnt = (fillers(site, learnt=each)[0] for each in (False, True))
    for work, command, target in (
        ("a suspension", f"suspend '{WALKER}'", 0.01),
        ("an enrolment", f"enroll --consent yes Newcomer {pictures}", 0.01),
        ("an erasure", f"erase --yes '{ordinary}'", 0.01),
        ("an erasure of a hand that the scorer learnt", f"erase --yes '{learnt}'", None),
    ):
        run(folder, f"kiosk-admin {command}")
        sizes.clear()
        began = time.monotonic()
        (result,) = push(site, [find_door(site, NAMES[0])], print, run=counting)
        assert not result.error, result.error
        _wait(lambda number=result.bundle: doors[0].wait_until_ready().bundle_number == number)
        seconds = time.monotonic() - began
        # A bundle that was refused, and followed by a whole one, is also counted twice.
        *withdrawals, bundle = filter(None, sizes)
        sent = 2 * sum(withdrawals) + bundle
        yield Row(f"Sent to a door for {work}, {size}", sent / 1000, "kB", target, whole)
        yield Row("Until that door has it in use", seconds, "s")


def _settle(site: Site, doors: list[SimulatedDoor]) -> None:
    """Until the last change is in use everywhere, and the push that sent it has ended."""
    _wait(lambda: all(door.lock and not door.lacks for door in door_statuses(site)))
    for name, door in zip(NAMES, doors, strict=True):
        number = find_door(site, name).bundle_number
        _wait(lambda d=door, n=number: d.wait_until_ready().bundle_number == n)
    time.sleep(3)


def _admits(door: SimulatedDoor) -> bool:
    query = EventQuery(kinds=("granted", "denied"), after_id=door.client.status().last_event_id)
    SimulatedWires(door.config).present_card(CARD)
    _wait(lambda: [*door.client.events(query)])
    return all(event.kind == "granted" for event in door.client.events(query))


def _wait(condition: Callable[..., object]) -> None:
    deadline = time.monotonic() + 3 * PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the doors did not catch up"
        time.sleep(0.1)


def _cpu_seconds(pid: int) -> float:
    """Of a process and its children, those that have ended included."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if pid in (int(path.parent.name), int(fields[1])):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
