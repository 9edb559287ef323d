"""Bring the site to its doors, all at once.

Doors are asked first, because a restored site must learn what it has lost before it builds.
Events come last, so that a long log never holds up a revocation.
"""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

import msgspec

from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.clock_check import TOLERANCE_SECONDS
from kiosk.bundle.records import decode_record
from kiosk.errors import KioskError
from kiosk_admin.backup.lost_builds import WouldGrantAgain
from kiosk_admin.doors.build import build_bundle
from kiosk_admin.doors.check_ins import concerns_of, last_event_id, learn_from, recognise, record
from kiosk_admin.doors.registry import Door
from kiosk_admin.doors.ssh import run_on
from kiosk_admin.site.store import Site

DOORS_AT_ONCE = 64
GREETING_SECONDS = 30
WORK_SECONDS = 300
SLOWEST_BYTES_PER_SECOND = 50_000


class Result(msgspec.Struct, frozen=True, kw_only=True):
    door: str
    bundle: int | None = None  # None: it did not get this push's bundle
    new_events: int = 0
    error: str | None = None
    warnings: list[str] = []


def push(
    site: Site, doors: list[Door], tell: Callable[[str], None], *, grant_again: bool = False
) -> Iterator[Result]:
    """Yield each door's result as soon as it is known. Only this thread touches the site."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(DOORS_AT_ONCE) as pool:
        greeted: dict[Door, CheckIn] = {}
        for door, answer in _on_each(pool, _greet, doors):
            try:
                greeted[door] = answer.result()
            except KioskError as error:
                yield Result(door=door.name, error=str(error))

        for news in learn_from(site, greeted.values()):
            tell(news)
        for door in list(greeted):
            try:
                recognise(site, door, greeted[door])
            except KioskError as error:
                del greeted[door]
                yield Result(door=door.name, error=str(error))
        if not greeted:
            return

        bundle = Path(folder) / "bundle"
        try:
            number = build_bundle(site, bundle, grant_again=grant_again)
        except WouldGrantAgain:
            yield from (Result(door=door.name, error="nothing was sent") for door in greeted)
            raise
        cursors = {door: last_event_id(site, door) for door in greeted}
        for door, outcome in _on_each(pool, partial(_deliver, bundle, cursors), greeted):
            yield _conclude(site, door, number, *outcome.result())


def _on_each[Answer](
    pool: ThreadPoolExecutor, work: Callable[[Door], Answer], doors: Iterable[Door]
) -> Iterator[tuple[Door, Future[Answer]]]:
    pending = {pool.submit(work, door): door for door in doors}
    for answer in as_completed(pending):
        yield pending.pop(answer), answer


def _check_in(door: Door, *options: str, seconds: float) -> CheckIn:
    line = run_on(door, "check-in", *options, seconds=seconds)
    return decode_record(line, CheckIn, "its answer")


def _greet(door: Door) -> CheckIn:
    return _check_in(door, "--no-events", seconds=GREETING_SECONDS)


def _deliver(
    bundle: Path, cursors: dict[Door, int], door: Door
) -> tuple[str | None, CheckIn | str]:
    """Return why the install failed, if it did; and the check-in, or why there is none."""
    refusal = None
    seconds = WORK_SECONDS + bundle.stat().st_size / SLOWEST_BYTES_PER_SECOND
    try:
        run_on(door, "install", "-", send=bundle, seconds=seconds)
    except KioskError as error:
        refusal = str(error)
    options = [f"--log-id={door.log_id or ''}", f"--after={cursors[door]}"]
    try:
        return refusal, _check_in(
            door, *options, f"--office-time={time.time()}", seconds=WORK_SECONDS
        )
    except KioskError as error:
        return refusal, str(error)


def _conclude(
    site: Site, door: Door, number: int, refusal: str | None, check_in: CheckIn | str
) -> Result:
    new_events = 0
    if isinstance(check_in, str):
        warnings = [f"its events and clock were not checked: {check_in}"]
    else:
        warnings = list(_warnings(check_in))
        if (check_in.installed or 0) > number:  # another push overtook this one
            number, refusal = check_in.installed or 0, None
        try:
            new_events = record(site, door, check_in)
        except KioskError as error:
            warnings.append(str(error))
        # The daemon may not yet have noticed what this push did for its clock and its bundle.
        warnings += concerns_of(check_in, but_for=["clock"] if refusal else ["clock", "bundle"])
    return Result(
        door=door.name,
        bundle=None if refusal else number,
        new_events=new_events,
        error=refusal,
        warnings=warnings,
    )


def _warnings(check_in: CheckIn) -> Iterator[str]:
    ahead = check_in.clock_ahead_seconds or 0
    if abs(ahead) > TOLERANCE_SECONDS:
        yield (
            f"its clock is {abs(ahead):.0f} seconds {'ahead of' if ahead > 0 else 'behind'} this "
            "computer's, so the push does not vouch for it: set whichever is wrong"
        )
    if check_in.door_name is None:
        yield "it is paired without a name, and admits only people who may use every door"
