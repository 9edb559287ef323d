"""The rows of the office's commands."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.big_site import add_events
from benchmarks.speed.probes import ShownHand, owners, strangers
from benchmarks.speed.sites import copy_site, fillers
from benchmarks.speed.table import Row
from benchmarks.speed.timing import Cost, run, scratch
from kiosk_admin.site.store import open_site

REFIT = "python -c " + shlex.quote(
    "from pathlib import Path; from kiosk_admin.site.store import open_site; "
    "from kiosk_admin.enrolment.gallery import update_scorer\n"
    "with open_site(Path('site')) as site:\n"
    "    site.db.execute('DELETE FROM scorer'); update_scorer(site)"
)


def training() -> Iterator[Row]:
    with scratch() as folder:
        copy_site(10_000, folder)
        cost = run(folder, REFIT)
    yield Row("Training on 10,000 hands", cost.seconds, "s", 120)
    yield Row("Its memory", cost.megabytes, "MB", 4000)


def stage_people(folder: Path, hands: list[ShownHand]) -> int:
    """Make a folder of people, and count its pictures."""
    for hand in hands:
        (folder / hand.name).mkdir(parents=True)
        for picture in hand.pictures:
            (folder / hand.name / picture.name).symlink_to(picture)
    return sum(len(hand.pictures) for hand in hands)


def _enrol(hands: list[ShownHand]) -> tuple[int, Cost]:
    with scratch() as folder:
        pictures = stage_people(folder / "people", hands)
        run(folder, "kiosk-admin init")
        return pictures, run(folder, "kiosk-admin enroll --consent yes --folder people", (0, 1))


def enrolling() -> Iterator[Row]:
    (few, small), (many, large) = _enrol(owners()[: len(owners()) // 4]), _enrol(owners())
    against = f"a folder of {few}", 1000 * small.seconds / few
    work = f"Enrolling a folder of {many:,} pictures, for each"
    yield Row(work, 1000 * large.seconds / many, "ms", 1.1, against)
    cores = "this machine's", len(os.sched_getaffinity(0))
    busy = large.cpu_seconds / large.seconds
    yield Row("Cores that it keeps busy", busy, "cores", 0.75, cores, at_least=True)


def bundles() -> Iterator[Row]:
    pictures = shlex.join(map(str, strangers()[0].enrolled))
    with scratch() as folder:
        copy_site(1000, folder)
        for work, command, target in (
            ("Revoke", "revoke 'Person 1'", 3),
            ("Enrol", f"enroll --consent yes Newcomer {pictures}", 10),
            ("Erase", "erase --yes 'Person 2'", None),
        ):
            costs = [run(folder, f"kiosk-admin {words}") for words in (command, "build --out new")]
            yield Row(f"{work} and build, 1,000 hands", sum(c.seconds for c in costs), "s", target)


def erasing(hands: int = 10_000) -> Iterator[Row]:
    """Erasing a hand that the scorer learnt from also deletes the scorer, so both are timed."""
    pictures = shlex.join(map(str, strangers()[0].enrolled))
    identify = f"kiosk-admin identify {shlex.quote(str(owners()[0].later[0]))}"
    with scratch() as folder, open_site(copy_site(hands, folder)) as site:
        add_events(site, 100 * hands)

        def timed(work: str, command: str, target: float | None) -> Iterator[Row]:
            yield Row(work, run(folder, f"kiosk-admin {command}").seconds, "s", target)

        def identified(change: str) -> Iterator[Row]:
            cost = run(folder, identify)
            assert owners()[0].name in cost.output
            yield Row(f"`identify` after {change}", cost.seconds, "s", 1)
            yield Row("Its memory", cost.megabytes, "MB", 300)

        size = f"{hands:,} hands"
        yield from timed(f"`enroll`, {size}", f"enroll --consent yes Newcomer {pictures}", None)
        yield from identified("an enrolment")
        yield from timed(f"`revoke`, {size}", "revoke Newcomer", None)
        yield from identified("a revocation")
        _set_cached(site.path, False)
        words = f"erase --yes '{fillers(site, learnt=False)[0]}'"
        yield from timed("The first `erase` after the events came, from a cold disk", words, None)
        for learnt, whose in (False, "an ordinary hand"), (True, "a hand that the scorer learnt"):
            for command in "erase", "consent withdraw":
                words = f"{command} --yes '{fillers(site, learnt=learnt)[0]}'"
                _set_cached(site.path, True)
                yield from timed(f"`{command}` of {whose}, {size}", words, 1)
                if command == "erase":
                    yield from identified("that")
                else:
                    cost = run(folder, "kiosk-admin build --out new")
                    yield Row("`build` after that", cost.seconds, "s")
                    yield Row("Its memory", cost.megabytes, "MB")


def _set_cached(path: Path, cached: bool) -> None:
    """Put a whole file in the system's memory, or none of it."""
    with path.open("rb", buffering=0) as file:
        if not cached:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while cached and file.read(1 << 20):
            pass
