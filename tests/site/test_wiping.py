"""After an erasure, no file holds anything of the person."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import pytest

from kiosk.errors import KioskError
from kiosk_admin.doors.registry import add_door
from kiosk_admin.site import wipe
from kiosk_admin.site.hands import add_hand, add_picture
from kiosk_admin.site.people import add_person, record_consent, rename_person
from kiosk_admin.site.removal import erase_person, withdraw_consent
from kiosk_admin.site.store import Site, open_site

FIXTURES = Path(__file__).parents[1] / "fixtures" / "site"
MARK = re.compile(rb"<(name|hand) (\d+)>")


def marks_in(folder):
    files = (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return {(kind.decode(), int(n)) for content in files for kind, n in MARK.findall(content)}


def copies_in(path):
    """How often each mark is there, and each person's id in an event."""
    content = path.read_bytes()
    size = int.from_bytes(content[16:18])
    # A page may start with the number of the next, which could pass for the start of a mark.
    pages = b"|".join(content[at + 4 : at + size] for at in range(0, len(content), size))
    return Counter(re.findall(rb'<\w+ \d+>|:"[0-9a-f]{16}', pages))


def contents(site):
    tables = site.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: site.db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


class History:
    """Random changes to a site, in which all of person N's data is marked like `<name N>`."""

    def __init__(self, site, seed):
        self.site, self.chance = site, random.Random(seed)
        self.ids, self.expected, self.count = {}, set(), 0
        add_door(site, "a door")

    def marked(self, kind, number, most):
        self.expected.add((kind, number))
        return f"<{kind} {number}>" * self.chance.randint(3, most)

    def name(self, number):
        return f"{self.chance.random():.9f} {self.marked('name', number, 5)}"

    def add(self, _):
        self.count += 1
        self.ids[self.count] = add_person(self.site, self.name(self.count))

    def rename(self, number):
        rename_person(self.site, self.ids[number], self.name(number))

    def enrol(self, number):
        most = self.chance.choice([5, 40, 4000])
        record_consent(self.site, self.ids[number], self.marked("hand", number, 20))
        content = self.marked("hand", number, most).encode()
        hand_id = add_hand(self.site, self.ids[number], "palm")
        add_picture(
            self.site, hand_id, image=content, landmarks=b"", feature_version=1, template=content
        )

    def enrol_and_fail(self):
        """SQLite writes a large change into free pages before it knows whether it is kept."""
        self.site.db.execute("PRAGMA cache_size = 1")
        with self.site.transaction(keep=False):
            self.add(None)
            for _ in range(9):
                self.enrol(self.count)
            self.forget(self.count)
        self.site.db.execute("PRAGMA cache_size = 2000")

    def come_by(self, number):
        self.site.db.execute(
            "INSERT INTO door_events (door_id, log_id, event_id, time, person_id, event) "
            "SELECT id, 'log', random(), ?1, ?2, json_object('person_id', ?2) FROM doors LIMIT 1",
            (self.chance.random(), self.ids[number]),
        )

    def withdraw(self, number):
        withdraw_consent(self.site, self.ids[number])
        self.expected.discard(("hand", number))

    def erase(self, number):
        erase_person(self.site, self.ids[number])
        self.forget(number)

    def forget(self, number):
        del self.ids[number]
        self.expected -= {("hand", number), ("name", number)}

    def play(self, steps, erasures):
        weights = {self.add: 6, self.rename: 3, self.enrol: 4}
        weights |= {self.come_by: 4, self.withdraw: 1, self.erase: erasures}
        with self.site.transaction():
            for step in self.chance.choices([*weights], [*weights.values()], k=steps):
                (step if self.ids else self.add)(self.chance.choice([*self.ids] or [0]))
        self.enrol_and_fail()


@pytest.mark.parametrize("stored", ["version-1.db", "version-2.db", None])
def test_any_history_leaves_only_those_who_stay(site, tmp_path, stored):
    """The fixtures have small pages, so their rows are moved about far more."""
    folder = site.folder
    if stored:
        (folder := tmp_path / "old").mkdir()
        shutil.copy(FIXTURES / stored, folder / "site.db")
    with open_site(folder) as site:
        history, missed_by_sqlite = History(site, seed=str(stored)), set()
        for erasures in 1, 7, 12:
            history.play(300, erasures)
            missed_by_sqlite |= marks_in(folder) - history.expected
            before = contents(site)
            site.scrub()
            assert marks_in(folder) == history.expected
            assert site.value("PRAGMA integrity_check") == "ok"
            assert contents(site) | {"settings": None} == before | {"settings": None}
            # Not even a spare copy of a row that stays: the file holds what a new one would.
            site.db.execute(f"PRAGMA page_size = {site.value('PRAGMA page_size')}")
            site.db.execute("VACUUM INTO ?", (str(new := tmp_path / f"new-{erasures}"),))
            assert copies_in(site.path) == copies_in(new)
        assert missed_by_sqlite


def test_a_card_that_divides_two_pages_goes_with_its_holder(site):
    cards = range(1 << 22, (1 << 22) + 1500)
    with site.transaction():
        ada, ben = add_person(site, "Ada"), add_person(site, "Ben")
        site.db.executemany("INSERT INTO cards VALUES (?, ?)", [(card, ben) for card in cards])
        root = site.value("SELECT rootpage FROM sqlite_master WHERE name = 'cards'")
    size = site.value("PRAGMA page_size")
    key = site.path.read_bytes()[root * size - 4 : root * size]  # of the root's first cell
    card = sum((byte & 127) << 7 * place for place, byte in enumerate(reversed(key)))
    assert card in cards
    site.db.execute("UPDATE cards SET person_id = ? WHERE card = ?", (ada, card))
    erase_person(site, ada)
    assert key not in site.path.read_bytes()
    assert site.column("SELECT card FROM cards ORDER BY 1") == sorted({*cards} - {card})


def leave_traces(site):
    """Delete as another program might, without `secure_delete`. Return the marks that stay."""
    site.db.execute("PRAGMA secure_delete = OFF")
    with site.transaction():
        site.db.execute("CREATE TABLE notes (day TEXT PRIMARY KEY, name)")
        rows = [(f"{number:04}", f"<name {number}>" * 9) for number in range(900)]
        site.db.executemany("INSERT INTO notes VALUES (?, ?)", rows)
    site.db.execute("DELETE FROM notes WHERE day % 2 OR day >= '0300'")
    site.ask_for_scrub()
    return {("name", number) for number in range(0, 300, 2)}


def test_a_wipe_that_is_cut_short_harms_nothing_and_the_next_command_ends_it(site, monkeypatch):
    kept, before, traces = leave_traces(site), contents(site), copies_in(site.path)
    monkeypatch.setattr(wipe.Traces, "in_free_pages", lambda _: [])  # it gets no further
    monkeypatch.setattr(wipe.os, "fsync", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        wipe.wipe(site.path, site.cache_folder, 0)
    assert traces > copies_in(site.path) and marks_in(site.folder) > kept
    with Site(site.folder) as unrepaired:
        assert contents(unrepaired) == before
    with open_site(site.folder):
        assert marks_in(site.folder) == kept


def test_a_connection_that_had_read_the_traces_does_not_write_them_back(site):
    kept = leave_traces(site)
    with Site(site.folder) as other:
        contents(other)
        site.scrub()
        other.db.execute("UPDATE notes SET name = name || '.'")
    assert marks_in(site.folder) == kept


def test_a_write_ahead_log_that_another_program_began_is_ended(site):
    site.db.execute("PRAGMA journal_mode = WAL")
    kept = leave_traces(site)
    site.scrub()
    assert marks_in(site.folder) == kept


def test_a_damaged_file_is_not_written_to(site):
    leave_traces(site)
    size = site.value("PRAGMA page_size")
    page = site.value("SELECT rootpage FROM sqlite_master WHERE name = 'groups'")
    damaged = bytearray(site.path.read_bytes())
    start_of_cells = (page - 1) * size + 5
    damaged[start_of_cells : start_of_cells + 2] = size.to_bytes(2)  # its row now seems unused
    site.path.write_bytes(damaged)
    with pytest.raises(KioskError, match=r"traces may stay .* \(it is damaged\)"):
        site.scrub()
    assert site.path.read_bytes() == damaged
