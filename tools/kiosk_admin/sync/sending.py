"""Decide which doors need a push, and run it in the background.

Withdrawals go by themselves first, so that no slow build or slow door holds up a suspension.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from kiosk_admin.backup.lost_builds import WouldUndo
from kiosk_admin.doors.registry import Door
from kiosk_admin.doors.ssh import run_on
from kiosk_admin.operations.fleet.push import NOT_SENT, Result, push, send_withdrawals
from kiosk_admin.site.changes import WITHDRAWN_KINDS, lacking
from kiosk_admin.site.store import Site, open_site
from kiosk_admin.sync.watch import Watch

ACTOR = "sync"
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 900
LONGEST_WITHDRAWAL_RETRY_SECONDS = 60
HEAD_START_SECONDS = 3  # that a running job gets before another push starts beside it
MOST_JOBS = 4
FIRST_ANSWERS_SECONDS = 30
HELD = (
    "held back, as a bundle would undo changes that this site has lost to a restore; "
    "run `kiosk-admin push` to see them"
)

type Results = Iterator[tuple[str, str | None]]  # a door's name, and why it was not served


@dataclass
class Tries:
    """When to send: at once for a new reason, and after ever longer waits for the same one."""

    longest_wait: float
    reason: object = None
    wait: float = FIRST_RETRY_SECONDS
    retry_at: float | None = None
    running: Future[str | None] | None = None

    def is_due(self, needed: bool, reason: object, now: float) -> bool:
        if not needed:
            self.retry_at = None
            return False
        self.retry_at = self.retry_at or now + self.wait
        return reason != self.reason or (now >= self.retry_at and not self.running)

    def begin(self, reason: object) -> Future[str | None]:
        same = reason == self.reason
        self.wait = min(2 * self.wait, self.longest_wait) if same else FIRST_RETRY_SECONDS
        self.reason, self.running = reason, Future()
        return self.running

    def finished(self) -> Future[str | None] | None:
        """The try that has just ended, if any."""
        if not (ended := self.running) or not ended.done():
            return None
        self.running = self.retry_at = None
        return ended


@dataclass
class Progress:
    """What has been sent to one door since it was last away."""

    withdrawals: Tries = field(default_factory=partial(Tries, LONGEST_WITHDRAWAL_RETRY_SECONDS))
    bundles: Tries = field(default_factory=partial(Tries, LONGEST_RETRY_SECONDS))
    outbox_asked: str = ""
    outbox_fetched: str = ""


class Sender:
    def __init__(self, folder: Path, tell: Callable[[str], None], now: float) -> None:
        self._folder, self._tell, self._started_at = folder, tell, now
        self._stop = threading.Event()
        self._run = partial(run_on, stop=self._stop)
        self._progress = defaultdict[int, Progress](Progress)
        self._warned: dict[str, list[str]] = {}  # by the door's name
        self._jobs: dict[threading.Thread, float] = {}  # with the time at which each began

    def step(self, watches: list[Watch], changes: dict[str, int], now: float) -> None:
        self._jobs = {job: began for job, began in self._jobs.items() if job.is_alive()}
        for watch in watches:
            if watch.report is None:
                self._progress.pop(watch.door.id, None)
        present = [watch for watch in watches if watch.report]
        self._withdraw(present, changes, now)
        # A restored site learns from the doors in a push, so the first one waits for them all.
        all_asked = all(watch.asked for watch in watches)
        if all_asked or now - self._started_at > FIRST_ANSWERS_SECONDS:
            self._push(present, changes, now)

    def close(self) -> None:
        self._stop.set()
        for job in self._jobs:
            job.join(2)  # a build may go on, and is whole or absent if the process ends

    def _withdraw(self, watches: list[Watch], changes: dict[str, int], now: float) -> None:
        reason, due = [changes[kind] for kind in WITHDRAWN_KINDS], {}
        for watch in watches:
            door, tries = watch.door, self._progress[watch.door.id].withdrawals
            tries.finished()
            kinds = lacking(changes, door.bundle_number, door.withdrawals_number)
            needed = watch.believed and door.bundle_number and {*kinds} & {*WITHDRAWN_KINDS}
            if tries.is_due(bool(needed), reason, now):
                due[door] = tries.begin(reason)
        self._start(self._withdrawal_results, due, now)

    def _push(self, watches: list[Watch], changes: dict[str, int], now: float) -> None:
        young = any(now - began < HEAD_START_SECONDS for began in self._jobs.values())
        may_start, due = not young and len(self._jobs) < MOST_JOBS, {}
        # A push that is held back notes "restore" again, which must not count as a new reason.
        made = {kind: number for kind, number in changes.items() if kind != "restore"}
        for watch in watches:
            assert watch.report
            progress, outbox = self._progress[watch.door.id], watch.report.outbox
            if ended := progress.bundles.finished():
                self._conclude(watch, progress, ended.result())
            elif not progress.bundles.running:
                needed = _needs_push(watch, changes) or outbox not in ("", progress.outbox_fetched)
                if not needed:
                    watch.health = replace(watch.health, refusal=None)
                if progress.bundles.is_due(needed, (made, outbox), now) and may_start:
                    due[watch.door] = progress.bundles.begin((made, outbox))
                    progress.outbox_asked = outbox
        self._start(self._push_results, due, now)

    def _conclude(self, watch: Watch, progress: Progress, refusal: str | None) -> None:
        watch.health = replace(watch.health, refusal=refusal if watch.believed else None)
        if refusal is None:
            watch.has_strange_bundle, progress.outbox_fetched = False, progress.outbox_asked
        elif refusal == HELD:  # the site has now learnt from that bundle
            watch.has_strange_bundle = False

    def _start(
        self,
        work: Callable[[Site, list[Door]], Results],
        due: dict[Door, Future[str | None]],
        now: float,
    ) -> None:
        def run() -> None:
            waiting, failure = {door.name: end for door, end in due.items()}, "it was not sent"
            try:
                with open_site(self._folder, actor=ACTOR) as site:
                    for name, refusal in work(site, list(due)):
                        waiting.pop(name).set_result(refusal)
            except Exception as error:  # whatever it is, it must show at these doors
                failure = str(error) or repr(error)
            for end in waiting.values():
                end.set_result(failure)

        if due:
            job = threading.Thread(target=run, daemon=True)
            self._jobs[job] = now
            job.start()

    def _withdrawal_results(self, site: Site, doors: list[Door]) -> Results:
        for door in send_withdrawals(site, self._run, doors):
            yield door.name, None

    def _push_results(self, site: Site, doors: list[Door]) -> Results:
        unsent = []
        try:
            for result in push(site, doors, self._tell, run=self._run):
                if result.error == NOT_SENT:
                    unsent.append(result.door)
                    continue
                if not result.error:
                    self._tell(f"{result.door}: has bundle {result.bundle}")
                self._warn(result)
                yield result.door, result.error
        except WouldUndo:
            yield from ((name, HELD) for name in unsent)

    def _warn(self, result: Result) -> None:
        """Only of what the door's last push did not, or every change would repeat it."""
        for warning in result.warnings:
            if warning not in self._warned.get(result.door, ()):
                self._tell(f"{result.door}: warning: {warning}")
        self._warned[result.door] = result.warnings


def _needs_push(watch: Watch, changes: dict[str, int]) -> bool:
    """A door that is not believed may hold a key that only a push lets a restored site learn."""
    assert watch.report
    number = watch.door.bundle_number
    differs = number is None or watch.report.installed != number or watch.has_strange_bundle
    return differs or not watch.believed or bool(lacking(changes, number, None))
