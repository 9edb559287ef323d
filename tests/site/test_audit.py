import getpass
import json
import zipfile

import pytest

from kiosk.errors import KioskError
from kiosk_admin.operations import people
from kiosk_admin.operations.backup import back_up, restore
from kiosk_admin.operations.logs.audit import AuditFilter, all_entries, audit_page
from kiosk_admin.site.audit import WATCHES
from kiosk_admin.site.hands import add_hand
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import open_site
from tests.site.test_store import all_bytes


def changes(site, **wanted):
    return [(e.person, e.action, e.detail) for e in all_entries(site, AuditFilter(**wanted))]


def test_each_command_logs_just_what_it_changed(site, run):
    def logged(line):
        known = len(changes(site))
        run(line)
        return [" | ".join(filter(None, change)) for change in changes(site)[known:]]

    expected = {
        "add Ada": ["Ada | added", "Ada | joined group | default"],
        "card add Ada 1:2": ["Ada | added card | 1:2"],
        "card add Ada 1:3": ["Ada | added card | 1:3"],
        "card remove 1:2": ["Ada | removed card | 1:2"],
        "pin set Ada": ["Ada | set PIN"],
        "group add staff": ["added group | staff"],
        "set Ada --groups default,staff": ["Ada | joined group | staff"],
        "set Ada --valid-until 2099-01-02": ["Ada | changed valid until | none to 2099-01-02"],
        "set Ada --valid-until 2099-01-02 ": [],
        "door add front": ["added door | front"],
        "door set front --second-factor": ["changed second factor | front: off to on"],
        "schedule set late fri 22:00-02:00": [
            "added schedule | late",
            "added hours | late: fri 22:00-02:00",
        ],
        "allow staff --door front --schedule late": [
            "allowed | group staff at door front during late"
        ],
        "group remove staff": ["removed group | staff"],
        "timezone Europe/London": ["set time zone | Europe/London"],
        "suspend Ada": ["Ada | suspended"],
        "resume Ada": ["Ada | resumed"],
        "rename Ada Ann": ["Ann | renamed | Ada to Ann"],
        "list": [],
        "erase --yes Ann": ["an erased person | erased"],
    }
    assert {line: logged(line) for line in expected} == expected


def test_a_command_is_put_down_to_the_user_and_a_page_to_its_login(site, run, monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    run("add Ada")
    with open_site(site.folder, actor="reception") as page:
        people.set_status(page, "Ada", "suspended")
    entries = [json.loads(line) for line in run("audit --json").splitlines()]
    assert [each["actor"] for each in entries] == [getpass.getuser()] * 2 + ["reception"]
    assert changes(site, actor="Reception") == [("Ada", "suspended", "")]


def test_a_change_that_fails_or_is_a_dry_run_is_not_logged(site, take):
    with pytest.raises(KioskError):
        people.add(site, "Ada", {"groups": ("nowhere",)})
    with site.transaction(keep=False):
        take("name\nBen\n")
    assert changes(site) == []


def test_the_log_holds_no_pin_and_an_erasure_leaves_no_trace_in_it(site, run, take):
    take("name,staff number,cards,pin\nZenobia Quill,ZQ-7719,201:54321,48213977\nBen,,,\n")
    run("rename 'Zenobia Quill' 'Zenobia Thorne'")
    run("consent renew 'Zenobia Thorne' 'signed by Zenobia' --until none")
    person = get_person(site, "Zenobia Thorne")
    add_hand(site, person.id, "left palm")
    log = str(site.db.execute("SELECT * FROM audit").fetchall())
    assert "201:54321" in log
    assert "48213977" not in log
    assert str(person.pin_hash) not in log

    count = len(changes(site))
    run("erase --yes 'Zenobia Thorne'")
    content = all_bytes(site.folder).lower()
    traces = [b"zenobia", b"quill", b"thorne", b"zq-7719", b"201:54321"]
    assert [trace for trace in traces if trace in content] == []
    assert person.id not in run("audit --csv")
    assert len(changes(site)) == count + 1
    assert changes(site, person="Ben")[0] == ("Ben", "added", "")


def test_a_restore_keeps_the_changes_made_since_the_backup_in_the_log(site, run, tmp_path):
    run("add Ada")
    back_up(site, tmp_path / "backup", "a long passphrase")
    run("group add staff")
    run("add Zenobia")
    run("rename Zenobia Zen")
    restore(tmp_path / "backup", site.folder, "a long passphrase", replace=True)
    with open_site(site.folder) as restored:
        actions = [action for _, action, _ in changes(restored)]
    since = ["added group", "added", "renamed", "restored a backup"]
    assert actions == ["added", "joined group", *since]
    assert b"Zenobia" not in all_bytes(site.folder)


def test_a_persons_export_holds_the_changes_to_them_alone(run, tmp_path):
    for line in ("add Ada --groups none", "add Ben", "card add Ben 1:2", "suspend Ada"):
        run(line)
    run(f"export-person Ada --out '{tmp_path}/ada.zip'")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        actions = [each["action"] for each in json.loads(archive.read("person.json"))["changes"]]
    assert actions == ["added", "joined group", "left group", "suspended"]


def test_pages_give_every_entry_once(site, take):
    take("name\n" + "".join(f"p{number}\n" for number in range(6)))
    pages = [audit_page(site, AuditFilter(), size=4)]
    while pages[-1].older:
        pages.append(audit_page(site, AuditFilter(), pages[-1].older, size=4))
    assert [entry.id for page in pages for entry in page.items] == list(range(12, 0, -1))
    with pytest.raises(KioskError, match="no such page"):
        audit_page(site, AuditFilter(), "9" * 30)


# What doors report, and what follows from changes that are logged.
NOT_LOGGED = """
    audit changes crops disputes door_events former_credentials former_names listed_groups
    lost_people remembered_revocations retired_keys scorer sqlite_sequence taken_back templates
    reception_pins waiting_crops projections built_galleries
"""


def test_a_new_table_or_detail_of_a_person_cannot_be_left_out_of_the_log(site):
    tables = set(site.column("SELECT name FROM sqlite_master WHERE type = 'table'"))
    watched = {watch.event.split()[-1] for watch in WATCHES}
    assert tables - watched == set(NOT_LOGGED.split())
    columns = set(site.column("SELECT name FROM pragma_table_info('people')"))
    for watch in WATCHES:
        if watch.event.endswith("ON people"):
            columns -= set(watch.event.replace(",", "").split())
    assert columns == {"id", "name_key", "staff_key", "added_at"}
