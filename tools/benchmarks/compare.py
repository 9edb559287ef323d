"""Measure every target of speed and memory, against a peer where there is one.

    python -m benchmarks.compare [PART...]

docs/speed.md gives the method. It prints a Markdown table, and exits 1 if a target is missed.
"""

import os
import platform
import sys

from benchmarks.speed import big_site, daemon, full_log, office, pages, recognition, sync, waits
from benchmarks.speed.cache import SOURCE
from benchmarks.speed.sides import check_machine
from benchmarks.speed.table import HEADING, chosen_parts

PARTS = (
    recognition.tracked,
    recognition.growth,
    recognition.shortlist,
    recognition.still,
    recognition.walk_up,
    recognition.idle,
    recognition.features,
    waits.waits,
    daemon.queue,
    daemon.relay,
    daemon.memory,
    daemon.start,
    office.training,
    office.enrolling,
    office.bundles,
    office.erasing,
    full_log.events,
    big_site.queries,
    sync.three_doors,
    sync.large_site,
    sync.idle_doors,
    pages.pages,
)


def main() -> None:
    parts = chosen_parts(__doc__, *PARTS)
    check_machine()
    print(
        f"The hands shown are {SOURCE}, and galleries are filled with synthetic ones. "
        f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}.\n\n{HEADING}"
    )
    missed = 0
    for part in parts:
        for row in part():
            print(row, flush=True)
            missed += row.is_missed
    sys.exit(f"targets missed: {missed}" if missed else 0)


if __name__ == "__main__":
    main()
