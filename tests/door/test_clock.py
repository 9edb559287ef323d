import os
import time

import pytest

from kiosk.bundle.clock_check import compare_with_office
from kiosk.door.clock import TimeSource, TimeSources, judge_clock

BUILT, BOOT = 1.8e9, 1.8e9 + 500


@pytest.mark.parametrize(
    ("source", "jump", "reason"),
    [
        (TimeSource("NTP", BOOT), 0, "confirmed by NTP"),
        (TimeSource("NTP", BOOT), 5, "confirmed by NTP"),
        (None, 0, "no NTP, battery clock or push has confirmed it since boot"),
        (TimeSource("a push", BOOT), 3600, "it has jumped since a push confirmed it"),
        (TimeSource("a push", BOOT), -300, "it has jumped since a push confirmed it"),
        (TimeSource("the battery clock", 0), -BOOT, "it is earlier than the door's bundle"),
    ],
)
def test_a_clock_is_trusted_while_it_stands_as_confirmed_and_is_past_the_bundle(
    source, jump, reason
):
    trust = judge_clock(source, BUILT, now=BOOT + jump + 100, boot=BOOT + jump)
    assert (trust.trusted, trust.reason) == (reason.startswith("confirmed"), reason)


def test_an_office_clock_half_a_minute_fast_does_not_end_the_trust():
    assert judge_clock(TimeSource("a push", BOOT), BOOT + 130, now=BOOT + 100, boot=BOOT).trusted


@pytest.fixture
def source(tmp_path):
    sources = TimeSources(tmp_path, tmp_path / "synchronized", tmp_path, lambda: False)
    return lambda: getattr(sources.ask(), "name", None)


def test_each_answer_from_ntp_vouches_once(tmp_path, source):
    assert source() is None
    (tmp_path / "synchronized").touch()
    assert [source(), source()] == ["NTP", None]
    os.utime(tmp_path / "synchronized", (0, time.time() + 3600))
    assert source() is None


def test_a_battery_clock_vouches_only_if_it_agrees(tmp_path, source):
    (tmp_path / "rtc1").mkdir()
    for reading, name in (("45", None), ("", None), (int(time.time()), "the battery clock")):
        (tmp_path / "rtc1/since_epoch").write_text(f"{reading}\n")
        assert source() == name


def test_a_push_vouches_only_if_the_office_agrees(tmp_path, source):
    for ahead, name in ((7200, None), (0, "a push")):
        compare_with_office(tmp_path, time.time() + ahead)
        assert source() == name
