"""Time every command of `kiosk` and `kiosk-admin`, on a small site and a large one.

    python -m benchmarks.commands [PART...]

Each figure is of one run, from the start of Python to its exit.
"""

import os
import re
import shlex
import statistics
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.speed import script, videos
from benchmarks.speed.daemon import await_status, is_ready, running
from benchmarks.speed.files import PICTURES, brought_files
from benchmarks.speed.full_log import fill_log
from benchmarks.speed.office import stage_people
from benchmarks.speed.probes import owners, strangers
from benchmarks.speed.sites import copy_site, write_config
from benchmarks.speed.table import chosen_parts, line
from benchmarks.speed.timing import Cost, command_words, run, scratch
from kiosk.cli.main import app as door_app
from kiosk_admin.cli.main import app as office_app
from kiosk_admin.demo.live_doors import LOCAL_SHELL

EVENTS_PER_HAND = 100
EVALUATED_HANDS = 40
# In place of ssh: run its last word here, so that `push` is timed without a network.


def _leaves(command: Any, name: str) -> Iterator[str]:
    if not hasattr(command, "commands"):
        yield name
    for word, child in getattr(command, "commands", {}).items():
        yield from _leaves(child, f"{name} {word}")


def every_command() -> list[str]:
    apps = {"kiosk": door_app, "kiosk-admin": office_app}
    return [c for name, app in apps.items() for c in _leaves(app, name)]


def left_out() -> list[str]:
    text = re.sub(r" --site \w+", "", script.OFFICE + script.RUNNING_DOOR + script.WITHOUT_A_SITE)
    timed = [f"{command} " for command in (*text.splitlines(), *script.ENDLESS)]
    return [c for c in every_command() if not any(t.startswith(f"{c} ") for t in timed)]


def _heading(*cells: str) -> None:
    print(f"\n{line(*cells)}\n{line(*['---'] * len(cells))}")


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"


def helps() -> None:
    _heading("`--help` of each command of", "Median", "Slowest")
    with scratch() as folder:
        for program in ("kiosk", "kiosk-admin"):
            commands = [program, *(c for c in every_command() if c.split()[0] == program)]
            times = {c: run(folder, f"{c} --help").seconds for c in commands}
            median, slowest = statistics.median(times.values()), max(times, key=times.__getitem__)
            print(line(f"`{program}`", f"{median:.2f} s", f"{times[slowest]:.2f} s, `{slowest}`"))


def _day_at_site(hands: int) -> Iterator[tuple[str, Cost]]:
    def play(commands: str) -> Iterator[tuple[str, Cost]]:
        for command in commands.strip().splitlines():
            cost = run(folder, command, (0, 1) if command.startswith(script.MAY_SAY_NO) else (0,))
            (folder / "output").write_text(cost.output)
            yield command, cost

    os.environ["KIOSK_SSH"] = LOCAL_SHELL
    with scratch() as folder:
        copy_site(hands, folder)
        write_config(folder, videos.brisk_walk_ups())
        (folder / "hand.jpg").symlink_to(strangers()[0].pictures[0])
        (folder / "walk-up.mp4").symlink_to(videos.walk_up())
        (folder / "passphrase").write_text("only for a benchmark")
        (folder / "kiosk").write_text(f'#!/bin/sh\n{shlex.join(command_words("kiosk"))} "$@"\n')
        (folder / "kiosk").chmod(0o700)
        yield from play(script.OFFICE)
        fill_log(folder, EVENTS_PER_HAND * hands)
        with running(folder):
            await_status(folder, is_ready)
            yield from play(script.RUNNING_DOOR)


def sites() -> None:
    small = list(_day_at_site(10))
    _heading("Command", "10 hands", "10,000 hands")
    for (command, few), (_, many) in zip(small, _day_at_site(10_000), strict=True):
        print(line(f"`{command}`", _cell(few), _cell(many)), flush=True)


def files() -> None:
    _heading("File", "`enroll`", "`identify`")
    with scratch() as folder:
        copy_site(10, folder)
        for path in brought_files():
            quoted = shlex.quote(str(path))
            cells = [_cell(run(folder, f"kiosk-admin enroll --consent yes {path.name} {quoted}"))]
            is_still = path.name in PICTURES
            cells.append(_cell(run(folder, f"kiosk-admin identify {quoted}")) if is_still else "")
            print(line(path.name, *cells), flush=True)


def research() -> None:
    with scratch() as folder:
        pictures = stage_people(folder / "people", owners()[:EVALUATED_HANDS])
        _heading("Command", f"{EVALUATED_HANDS} hands, {pictures} pictures")
        for command in script.WITHOUT_A_SITE.strip().splitlines():
            print(line(f"`{command}`", _cell(run(folder, command))), flush=True)


def main() -> None:
    parts = chosen_parts(__doc__, helps, sites, files, research)
    if missing := left_out():
        sys.exit(f"add these to benchmarks/speed/script.py: {', '.join(missing)}")
    for part in parts:
        part()


if __name__ == "__main__":
    main()
