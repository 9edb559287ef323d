from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.diagnostics.events.summary import start_of_bad_run, summarise
from kiosk.diagnostics.events.text import summary_lines
from kiosk.events.record import Event

START = datetime(2027, 1, 4, 8, tzinfo=UTC)


def log(*entries):
    """An event a minute."""
    return [
        Event(id=index + 1, time=START + timedelta(minutes=index), **entry)
        for index, entry in enumerate(entries)
    ]


def let_in(name):
    return {"kind": "granted", "person": name, "person_id": name.lower(), "brightness": 120}


def refused(reason="too dark", name=None):
    return {
        "kind": "denied",
        "reason": reason,
        "person": name,
        "person_id": name and name.lower(),
        "brightness": 9,
    }


def attempts(pattern):
    return log(*({"kind": "denied" if mark == "x" else "granted"} for mark in pattern))


def test_it_says_since_when_for_whom_and_what_changed():
    usual = [let_in("Ada"), let_in("Ben"), let_in("Ada"), refused("not recognised")]
    events = log(
        *usual, *usual[:3] * 4, {"kind": "bundle", "detail": "number 7"},
        refused(), refused(), let_in("Ben"), refused(),
    )  # fmt: skip
    summary = summarise(events)
    assert summary.failing_since == events[17].time
    assert summary.changes == [events[16]]
    assert (summary.not_let_in_since, summary.still_let_in) == (["Ada"], ["Ben"])
    assert (summary.before.refused, summary.since.reasons) == (1, {"too dark": 3})
    assert (summary.before.medians, summary.since.medians) == (
        {"brightness": 120},
        {"brightness": 9},
    )
    text = "\n".join(summary_lines(summary))
    assert all(
        part in text for part in ("Failing since", "3 of 4 refused", "not since: Ada", "number 7")
    )


@pytest.mark.parametrize(
    ("pattern", "start"),
    [
        ("", 0),
        ("......xx", 8),
        ("......xxx", 6),
        ("xxxxx", 0),
        ("....x.xx.x.xx.", 4),
        ("x" * 50 + "." * 10, 60),
        ("x" * 50 + "." * 10 + "xxxx", 60),
        ("....x" * 20, 100),
    ],
)
def test_a_bad_run_starts_where_refusals_become_common_and_stay_so(pattern, start):
    assert start_of_bad_run(attempts(pattern)) == start


@given(st.text(".x", max_size=80))
def test_a_bad_run_begins_with_a_refusal_and_over_a_third_of_it_is_refused(pattern):
    run = pattern[start_of_bad_run(attempts(pattern)) :]
    assert not run or (run[0] == "x" and run.count("x") >= 3 and run.count("x") > len(run) / 3)


def test_one_person_who_is_shut_out_is_found_at_a_door_that_works():
    block = {"kind": "action", "reason": "block", "user": "tech"}
    events = log(refused("expired", "Ben"), block, refused("blocked", "Ada"), *[let_in("Ben")] * 12)
    summary = summarise(events)
    (ada,) = summary.shut_out
    assert summary.failing_since is None
    assert (ada.person, ada.since, ada.reason, ada.changes) == (
        "Ada",
        events[2].time,
        "blocked",
        [events[1]],
    )


@pytest.mark.parametrize("reason", ["outside_schedule", "revoked", "lockdown", "unknown_card"])
def test_a_run_of_rightful_refusals_is_no_failure_and_hides_none(reason):
    rightful = [refused(reason, "Ben")] * 20
    summary = summarise(log(let_in("Ada"), *rightful))
    assert (summary.failing_since, summary.before.reasons) == (None, {reason: 20})
    events = log(*[refused("clock_untrusted")] * 3, *rightful)
    assert summarise(events).failing_since == events[0].time


def test_a_restart_shows_only_what_it_changed():
    bundle = {"kind": "bundle", "detail": "number 7"}
    old, new = ({"kind": "started", "detail": f"configuration {mark}"} for mark in "ab")
    unlock = {"kind": "action", "reason": "unlock"}
    changes = summarise(log(old, bundle, new, bundle, unlock, *[refused()] * 3)).changes
    assert [change.detail for change in changes[1:]] == [
        "number 7",
        "configuration b (CHANGED from configuration a)",
    ]


def test_a_fault_dates_from_its_first_sight_though_the_door_was_restarted():
    camera, restart = {"kind": "fault", "reason": "camera"}, {"kind": "started"}
    events = log(let_in("Ada"), camera, {"kind": "stopped"}, restart, camera)
    assert summarise(events).failing_since == events[1].time
    assert summarise(events[:4]).failing_since is None
    assert summarise(log(camera, {"kind": "recovered", "reason": "camera"})).failing_since is None


def test_a_fault_that_came_back_after_a_restart_shows_its_latest_cause():
    missing, busy = ({"kind": "fault", "reason": "camera", "detail": d} for d in ("gone", "busy"))
    (fault,) = summarise(log(missing, {"kind": "started"}, busy)).open_faults
    assert (fault.time, fault.detail) == (START, "busy")
