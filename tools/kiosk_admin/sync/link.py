"""One long SSH session with a door, on which it reports. A quiet session uses no CPU."""

import queue
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO

from kiosk.bundle.check_in import REPORT_SECONDS, LiveReport
from kiosk.bundle.records import decode_record
from kiosk.errors import KioskError
from kiosk_admin.doors.registry import Door
from kiosk_admin.doors.ssh import explain_failure, remote_command, start_ssh

SILENCE_SECONDS = 2.5 * REPORT_SECONDS
LONGEST_LINE = 4 << 20
WAITING_REPORTS = 8  # past these, the door waits for the office
REPORT_START = b'{"format"'  # other lines are a login script's


class Link:
    def __init__(self, door: Door, last_event_id: int) -> None:
        self.ended = False
        self.failure: str | None = None  # None: the door ended it, and wants a new session
        self._reports = queue.Queue[LiveReport](WAITING_REPORTS)
        self._heard_at = time.monotonic()
        words = f"--log-id={door.log_id or ''}", f"--after={last_event_id}"
        command = remote_command(door, "office-link", *words, f"--office-time={time.time()}")
        errors = tempfile.TemporaryFile()  # noqa: SIM115 (the reader closes it)
        try:
            # Its input stays open, so that the door stops when this process ends in any way.
            self._ssh = start_ssh(command, subprocess.PIPE, errors)
        except KioskError:
            errors.close()
            raise
        self._reader = threading.Thread(target=self._read, args=[errors], daemon=True)
        self._reader.start()

    def take(self) -> list[LiveReport]:
        """The reports that have come. Afterwards, `ended` says whether they were the last."""
        self.ended = not self._reader.is_alive()
        reports = [self._reports.get() for _ in range(self._reports.qsize())]
        if reports:
            self._heard_at = time.monotonic()
        elif not self.ended and time.monotonic() - self._heard_at > SILENCE_SECONDS:
            self.close()
            self.ended, self.failure = True, f"it said nothing for {SILENCE_SECONDS:.0f} seconds"
        return reports

    def close(self) -> None:
        self._reports.shutdown(immediate=True)
        self._ssh.kill()
        self._reader.join(1)

    def _read(self, errors: IO[bytes]) -> None:
        with errors, self._ssh as ssh, suppress(queue.ShutDown):
            assert ssh.stdout
            reported = False
            try:
                while (line := ssh.stdout.readline(LONGEST_LINE)).endswith(b"\n"):
                    if line.startswith(REPORT_START):
                        self._reports.put(decode_record(line, LiveReport, "its report"))
                        reported = True
                if len(line) == LONGEST_LINE:
                    raise KioskError(f"it sent a line of over {LONGEST_LINE >> 20} MB")
                if ssh.wait() or not reported:
                    errors.seek(max(0, errors.seek(0, 2) - 4096))
                    raise KioskError(explain_failure(ssh.returncode, errors.read()))
            except KioskError as error:
                self.failure = self.failure or str(error)
                ssh.kill()
