"""Gather a check-in for the office, whether the daemon runs or not."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from kiosk.bundle.check_in import MAX_EVENTS, CheckIn, Concern, Confidential, Report
from kiosk.bundle.clock_check import compare_with_office
from kiosk.bundle.enrolments import outbox, pack_parcels
from kiosk.bundle.installed import InstalledBundle, load_installed, load_pending
from kiosk.bundle.pairing import require_pairing
from kiosk.bundle.records import DamagedState
from kiosk.bundle.state import recall
from kiosk.config import Config, load_config
from kiosk.diagnostics.checks.machine import check_machine, read_machine
from kiosk.diagnostics.checks.running_door import READ_THE_JOURNAL, check_answer, without_names
from kiosk.diagnostics.checks.status import ask_door
from kiosk.diagnostics.finding import Finding, fault_from
from kiosk.errors import KioskError
from kiosk.events.queries import read_log_id, read_pages
from kiosk.events.record import EventQuery
from kiosk.privileges import become_owner_of


def gather_check_in(
    config_path: Path, cursor: tuple[str, int] | None, office_time: float | None
) -> CheckIn:
    """`cursor` is the log and the last event that the office has.

    None leaves out the events and the enrolments.
    """
    config = load_config(config_path)
    written = written_configuration(config_path)
    become_owner_of(config.state_dir)
    pairing = require_pairing(config.state_dir)
    ahead = None if office_time is None else compare_with_office(config.state_dir, office_time)
    bundle = _installed(config.state_dir)
    names = {key: person.name for key, person in bundle.rules.people.items()} if bundle else {}
    confidential = Confidential(names, load_pending(config.state_dir).withdrawals)
    check_in = CheckIn(
        site_id=pairing.site_id,
        door_name=pairing.door_name,
        key_id=pairing.key_id,
        memory=recall(config.state_dir),
        installed=bundle.number if bundle else None,
        gallery_id=bundle.gallery_id if bundle else "",
        confidential=confidential.seal(pairing.key),
        clock_ahead_seconds=ahead,
        configuration=written,
        concerns=_concerns(config),
        outbox=outbox(config.state_dir),
    )
    if cursor is None:
        return check_in
    return with_events(_with_enrolments(check_in, config, pairing.key), config, *cursor)


def _with_enrolments(check_in: CheckIn, config: Config, door_key: bytes) -> CheckIn:
    try:
        return msgspec.structs.replace(
            check_in, enrolments=pack_parcels(config.state_dir, door_key)
        )
    except OSError as error:
        unread = Concern("state", f"cannot read its enrolments: {error}", "check the SD card")
        return msgspec.structs.replace(check_in, concerns=[*check_in.concerns, unread])


def written_configuration(config_path: Path) -> dict[str, Any]:
    """Its keys, less the comments. They name the files that hold secrets, and hold none."""
    return msgspec.toml.decode(config_path.read_text(encoding="utf-8-sig"))


def _installed(state_dir: Path) -> InstalledBundle | None:
    with suppress(DamagedState):
        return load_installed(state_dir)
    return None


def _concerns(config: Config) -> list[Concern]:
    """Asked of the daemon, since a full disk keeps its own fault out of the log."""
    try:
        findings = check_answer(ask_door(config))
    except KioskError as refusal:  # a busy daemon must not hold up a revocation
        findings = [fault_from("daemon", refusal, READ_THE_JOURNAL)]
    findings += check_machine(read_machine(config.state_dir), config.state_dir)
    return concerns_among(findings)


def concerns_among(findings: list[Finding]) -> list[Concern]:
    return [
        Concern(finding.part, finding.text, finding.remedy, finding.level)
        for finding in without_names(findings)
        if finding.level != "ok"
    ]


def with_events[Kind: Report](report: Kind, config: Config, known_log: str, after_id: int) -> Kind:
    """Add the events that the office lacks."""
    try:
        log = read_log_id(config.state_dir)
        query = EventQuery(after_id=after_id if log == known_log else 0, latest=MAX_EVENTS)
        pages = read_pages(config.state_dir, query, names={})
        events = [_without_nulls(event) for page in pages for event in msgspec.to_builtins(page)]
    except KioskError as error:
        unread = Concern("log", str(error), "run `kiosk doctor`")
        return msgspec.structs.replace(report, concerns=[*report.concerns, unread])
    return msgspec.structs.replace(report, log_id=log, events=events)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
