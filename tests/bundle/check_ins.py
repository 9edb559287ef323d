"""The office's commands, and its two ways to a door, all in this process."""

import io
import shlex

from kiosk.bundle.install import install
from kiosk.bundle.records import encode_record, write_record
from kiosk.diagnostics.check_in import gather_check_in
from kiosk.errors import KioskError
from kiosk_admin.cli.main import app
from kiosk_admin.doors.registry import find_door
from kiosk_admin.operations.fleet.doors import take_check_in
from kiosk_admin.operations.fleet.push import push


def run(site, lines):
    for line in lines.splitlines():
        words = ["--site", str(site.folder), *shlex.split(line)]
        app.main(words, "kiosk-admin", standalone_mode=False)


def check_in_of(door):
    return gather_check_in(door.config, ("", 0), None)


def carry_check_in(door, site):
    """As on a stick. Returns what the site learnt, and then the door's warnings."""
    write_record(door.config.with_name("check-in"), check_in_of(door))
    news = []
    taken = take_check_in(site, door.config.with_name("check-in"), news.append)
    return news + taken.warnings


class Push:
    """A push to doors by name, with no SSH. It keeps all that an administrator would see."""

    def __init__(self, site, doors, **options):
        self.results, self.news, self.sizes_sent, self.error = {}, [], [], None
        self._doors = doors
        chosen = [find_door(site, name) for name in doors]
        try:
            for result in push(site, chosen, self.news.append, run=self._run, **options):
                self.results[result.door] = result
        except KioskError as error:
            self.error = str(error)

    def _run(self, door, command, *options, send=b"", seconds):
        if command == "check-in":
            return encode_record(check_in_of(self._doors[door.name]))
        self.sizes_sent.append(len(send))
        install(self._doors[door.name].state, io.BytesIO(send[:]))
        return b""
