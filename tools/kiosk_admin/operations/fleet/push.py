"""Bring the site to its doors, all at once.

Doors are asked first, because a restored site must learn what it has lost before it builds.
Withdrawals go next, so that neither a slow build nor a refused bundle holds up a revocation.
Then the bundle goes, with only what each door lacks of the gallery. Events come last.
"""

import copy
import mmap
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import msgspec

from kiosk.bundle.check_in import CheckIn
from kiosk.bundle.clock_check import TOLERANCE_SECONDS
from kiosk.bundle.records import decode_record
from kiosk.errors import KioskError
from kiosk_admin.backup.lost_builds import WouldUndo
from kiosk_admin.doors.build import gallery_id, write_site_bundle, write_withdrawals
from kiosk_admin.doors.check_ins import concerns_of, last_event_id, learn_from, recognise, record
from kiosk_admin.doors.enrolments import Collected, collect_enrolments
from kiosk_admin.doors.patches import is_known
from kiosk_admin.doors.registry import Door, find_door, list_doors
from kiosk_admin.doors.ssh import Runner, on_each, run_on
from kiosk_admin.site.changes import WITHDRAWN_KINDS, lacking, last_changes
from kiosk_admin.site.store import Site

NOT_SENT = "no bundle was sent"
GREETING_SECONDS = 30
WORK_SECONDS = 300
SLOWEST_BYTES_PER_SECOND = 50_000


class Result(msgspec.Struct, frozen=True, kw_only=True):
    door: str
    bundle: int | None = None  # None: it did not get this push's bundle
    withdrawals: bool = False  # whether it has all revocations, suspensions and removed cards
    new_events: int = 0
    new_enrolments: int = 0
    error: str | None = None
    warnings: list[str] = []


def doors_to_push(site: Site, names: Collection[str] = ()) -> list[Door]:
    """The named doors, or else all that have an address."""
    if names:
        return list({find_door(site, name) for name in names})
    doors = list_doors(site)
    if reachable := [door for door in doors if door.address]:
        return reachable
    how = "give one with `door route" if doors else "add one with `door add"
    raise KioskError("no door has an address", f"{how} NAME --address ...`")


def push(
    site: Site,
    doors: list[Door],
    tell: Callable[[str], None],
    *,
    grant_again: bool = False,
    run: Runner = run_on,
) -> Iterator[Result]:
    """Yield each door's result as soon as it is known. Only this thread touches the site."""
    greeted: dict[Door, CheckIn] = {}
    for door, answer in on_each(partial(_greet, run), doors):
        if isinstance(answer, KioskError):
            yield Result(door=door.name, error=str(answer))
        else:
            greeted[door] = answer
    for news in learn_from(site, greeted.values()):
        tell(news)
    for door in list(greeted):
        try:
            recognise(site, door, greeted[door])
        except KioskError as error:
            del greeted[door]
            yield Result(door=door.name, error=str(error))

    withdrawn = _withdraw_first(site, run, greeted)
    collected = _collect_enrolments(site, run, greeted)
    waiting = set(greeted)
    try:
        for door, result in _send_bundles(site, run, greeted, grant_again):
            waiting.remove(door)
            queued, warnings = collected.get(door, Collected())
            yield copy.replace(
                result,
                withdrawals=not result.error or door in withdrawn,
                new_enrolments=queued + result.new_enrolments,
                warnings=list(dict.fromkeys([*warnings, *result.warnings])),
            )
    except WouldUndo:
        for door in waiting:
            yield Result(door=door.name, withdrawals=door in withdrawn, error=NOT_SENT)
        raise


def _collect_enrolments(
    site: Site, run: Runner, greeted: dict[Door, CheckIn]
) -> dict[Door, Collected]:
    """Before the build, so that this push's bundle has the doors delete their copies."""
    cursors = {door: last_event_id(site, door) for door in greeted if greeted[door].outbox}

    def fetch(door: Door) -> CheckIn:
        return _check_in(run, door, *_since(door, cursors[door]), seconds=WORK_SECONDS)

    return {
        door: Collected(0, (f"its enrolments were not collected: {answer}",))
        if isinstance(answer, KioskError)
        else collect_enrolments(site, answer)
        for door, answer in on_each(fetch, cursors)
    }


def _since(door: Door, event_id: int) -> list[str]:
    return [f"--log-id={door.log_id or ''}", f"--after={event_id}"]


def _withdraw_first(site: Site, run: Runner, greeted: dict[Door, CheckIn]) -> set[Door]:
    """Return the doors that have them all afterwards."""
    changes, urgent = last_changes(site), {*WITHDRAWN_KINDS, "erasure", "restore"}
    working = {door for door, check_in in greeted.items() if check_in.installed}
    behind = {d for d in working if urgent & {*lacking(changes, greeted[d].installed, None)}}
    return (working - behind) | (send_withdrawals(site, run, behind) if behind else set())


def send_withdrawals(site: Site, run: Runner, doors: Iterable[Door]) -> set[Door]:
    """Send what only takes access away, and return the doors that took it."""
    with _in_memory(partial(write_withdrawals, site)) as (number, content):
        answers = dict(on_each(partial(_install, run, content), doors))
    served = {door for door, answer in answers.items() if not isinstance(answer, KioskError)}
    with site.transaction():
        site.db.executemany(
            "UPDATE doors SET withdrawals_number = max(?, coalesce(withdrawals_number, 0)) "
            "WHERE id = ?",
            [(number, door.id) for door in served],
        )
    return served


def _send_bundles(
    site: Site, run: Runner, greeted: dict[Door, CheckIn], grant_again: bool
) -> Iterator[tuple[Door, Result]]:
    """A door that refuses a partial bundle gets a whole one, since its gallery may be bad."""
    gallery, left = gallery_id(site), set(greeted)
    cursors = {door: last_event_id(site, door) for door in greeted}
    older = {each.gallery_id for each in greeted.values()} - {gallery}
    for base in (gallery, *sorted(each for each in older if is_known(site, each)), ""):
        doors = [door for door in left if not base or greeted[door].gallery_id == base]
        if not doors:
            continue
        build = partial(
            write_site_bundle,
            site,
            grant_again=grant_again,
            with_gallery=base != gallery,
            base_id=base,
        )
        with _in_memory(build) as (number, content):
            for door, delivery in on_each(partial(_deliver, run, content, cursors), doors):
                assert not isinstance(delivery, KioskError)
                result = _conclude(site, door, number, *delivery)
                if not base or not result.error:
                    left.remove(door)
                    yield door, result


@contextmanager
def _in_memory(write: Callable[[IO[bytes]], int]) -> Iterator[tuple[int, mmap.mmap]]:
    """Map a file that has no name, so that many doors can read it and a kill leaves no copy."""
    with tempfile.TemporaryFile() as file:
        number = write(file)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield number, content


def _check_in(run: Runner, door: Door, *options: str, seconds: float) -> CheckIn:
    line = run(door, "check-in", *options, seconds=seconds)
    return decode_record(line, CheckIn, "its answer")


def _greet(run: Runner, door: Door) -> CheckIn:
    return _check_in(run, door, "--no-events", seconds=GREETING_SECONDS)


def _install(run: Runner, content: mmap.mmap, door: Door) -> None:
    seconds = WORK_SECONDS + len(content) / SLOWEST_BYTES_PER_SECOND
    run(door, "install", "-", send=content, seconds=seconds)


def _deliver(
    run: Runner, content: mmap.mmap, cursors: dict[Door, int], door: Door
) -> tuple[str | None, CheckIn | str]:
    """Return why the install failed, if it did; and the check-in, or why there is none."""
    refusal = None
    try:
        _install(run, content, door)
    except KioskError as error:
        refusal = str(error)
    options = _since(door, cursors[door])
    try:
        return refusal, _check_in(
            run, door, *options, f"--office-time={time.time()}", seconds=WORK_SECONDS
        )
    except KioskError as error:
        return refusal, str(error)


def _conclude(
    site: Site, door: Door, number: int, refusal: str | None, check_in: CheckIn | str
) -> Result:
    new_events, collected = 0, Collected()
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
        collected = collect_enrolments(site, check_in)  # any that were made during this push
        # The daemon may not yet have noticed what this push did for its clock and its bundle.
        warnings += concerns_of(check_in, but_for=["clock"] if refusal else ["clock", "bundle"])
    return Result(
        door=door.name,
        bundle=None if refusal else number,
        new_events=new_events,
        new_enrolments=collected.queued,
        error=refusal,
        warnings=[*warnings, *collected.warnings],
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
