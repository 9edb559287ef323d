"""Keep the installed bundle's gallery open, and change over when another is installed."""

import threading
from collections.abc import Callable
from pathlib import Path

from kiosk.attempt.attempt import Enrolled
from kiosk.bundle.installed import BundleWatch, InstalledBundle, load_installed
from kiosk.ipc.messages import Trouble
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import FEATURE_VERSION

POLL_SECONDS = 0.25
RETRY_POLLS = 20  # a fault such as a lack of memory can pass with no file changing


def enrolled_in(bundle: InstalledBundle) -> Enrolled:
    matcher = Matcher(bundle.checked_gallery(FEATURE_VERSION))
    no_fist_ids = frozenset(key for key, person in bundle.rules.people.items() if person.no_fist)
    return Enrolled(bundle.number, matcher, no_fist_ids)


class BundleKeeper:
    def __init__(self, state_dir: Path, report: Callable[[Trouble], None]) -> None:
        self.enrolled: Enrolled | None = None
        self.first_load_done = threading.Event()
        self._state_dir = state_dir
        self._report = report
        self._watch = BundleWatch(state_dir)
        self._polls_since_fault: int | None = None

    def refresh(self) -> None:
        if self._polls_since_fault is not None:
            self._polls_since_fault += 1
        if not self._watch.changed() and self._polls_since_fault != RETRY_POLLS:
            return
        # Let go first: two galleries are never held, and a damaged one admits nobody.
        self.enrolled = None
        try:
            if bundle := load_installed(self._state_dir):
                self.enrolled = enrolled_in(bundle)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            self._polls_since_fault = 0
            self._report(Trouble("bundle", str(error)))
        else:
            self._polls_since_fault = None
            self._report(Trouble("bundle", None))

    def keep_fresh(self, stopped: threading.Event) -> None:
        self.refresh()
        self.first_load_done.set()
        while not stopped.wait(POLL_SECONDS):
            self.refresh()
