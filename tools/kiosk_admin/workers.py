"""Spread a job over every core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import cv2
from threadpoolctl import threadpool_limits

from kiosk.errors import KioskError

MAX_WORKERS = 61  # the most that Windows allows


def on_every_core[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], workers_wanted: int
) -> Iterator[Result]:
    """Yield the results in order. A worker takes time to start, so a small job wants only one."""
    workers = min(workers_wanted, len(items), cv2.getNumberOfCPUs(), MAX_WORKERS)
    if workers < 2:
        yield from map(job, items)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(job, items)
    except BrokenProcessPool as error:
        raise KioskError(
            "a worker process died, from lack of memory or a damaged file; nothing was changed"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise outlive a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
