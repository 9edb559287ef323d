from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.errors import KioskError
from kiosk.times import parse_date, parse_length, parse_moment

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2031, 3, 29, 12, tzinfo=BERLIN)  # the clocks go forward that night
TODAY = NOW.date()


@pytest.mark.parametrize(
    "text",
    [
        "2031-03-14", "2031/3/14", "20310314", "14/03/2031", "3/14/2031", "14.03.2031", "14.3.31",
        "3/14/31", "14 March 2031", "14-Mar-31", "Mar 14th, 2031", "Friday, March 14, 2031",
        "2031-03-14 00:00:00", "2031-03-14T23:59:59", "3/14/2031 12:00:00 AM", "２０３１-03-14",
    ],
)  # fmt: skip
def test_a_date_is_read_however_it_is_spelt(text):
    assert parse_date(text, TODAY) == date(2031, 3, 14)


@pytest.mark.parametrize("text", ["03/04/2031", "3.4.31", "28-03-31"])
def test_a_date_with_two_readings_is_refused(text):
    with pytest.raises(KioskError, match="ambiguous"):
        parse_date(text, TODAY)


@pytest.mark.parametrize(
    "text", ["2031-02-30", "2031-14-03", "March 2031", "47972", "2031-03-14 17:00", "1/1/203", "?"]
)
def test_what_is_not_one_whole_day_is_refused(text):
    with pytest.raises(KioskError, match="not a whole day's date"):
        parse_date(text, TODAY)


@given(
    st.dates(date(2000, 1, 1), date(2068, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%d %b %Y"]),
)
def test_a_date_is_never_misread(day, spelling):
    try:
        assert parse_date(day.strftime(spelling), TODAY) == day
    except KioskError as error:
        assert str(day) in str(error)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2h", "2027-01-04 06:00"),
        (" 90 M", "2027-01-04 06:30"),
        ("Today", "2027-01-04 00:00"),
        ("yesterday", "2027-01-03 00:00"),
        ("7:15", "2027-01-04 07:15"),
        ("23:00", "2027-01-03 23:00"),
        ("2026-12-31", "2026-12-31 00:00"),
        ("2026-12-31 18:05", "2026-12-31 18:05"),
    ],
)
def test_a_past_moment_is_read_as_people_type_it(text, expected):
    now = datetime(2027, 1, 4, 8).astimezone()
    assert parse_moment(text, now, past=True) == datetime.fromisoformat(expected).astimezone()


@pytest.mark.parametrize("text", ["01/02/2027", "25:00", "9" * 30 + "d", "", "soon"])
def test_an_unclear_moment_gets_the_spellings_that_work(text):
    with pytest.raises(KioskError, match="write 2h"):
        parse_moment(text, NOW, past=True)


@pytest.mark.parametrize(("text", "day"), [("yesterday", 28), (" Today", 29), ("TOMORROW", 30)])
def test_a_day_may_be_named(text, day):
    assert parse_date(text, TODAY) == date(2031, 3, day)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2031-05-19 9:05", "2031-05-19 09:05+02:00"),
        ("2031-05-19T09:05:07", "2031-05-19 09:05:07+02:00"),
        ("2031-05-19T09:05:07.25Z", "2031-05-19 09:05:07.25+00:00"),
        ("2031-05-19 09:05-05:00", "2031-05-19 09:05-05:00"),
        ("19 May 2031, 5:30 pm", "2031-05-19 17:30+02:00"),
        ("8:15", "2031-03-29 08:15+01:00"),
        ("12am", "2031-03-29 00:00+01:00"),
        ("tomorrow at 6pm", "2031-03-30 18:00+02:00"),
        ("tomorrow 02:30", "2031-03-30 03:30+02:00"),
        ("tomorrow", "2031-03-30 00:00+01:00"),
        ("24h", "2031-03-30 13:00+02:00"),
    ],
)
def test_a_moment_is_read_on_the_wall_clock_of_its_zone(text, expected):
    assert parse_moment(text, NOW, BERLIN) == datetime.fromisoformat(expected)


@pytest.mark.parametrize("text", ["2031-05-19", "tomorrow", "17", "13pm", "9999-12-31 10:00"])
def test_a_moment_that_needs_a_time_of_day_is_refused_without_one(text):
    with pytest.raises(KioskError, match="17:30"):
        parse_moment(text, NOW, BERLIN, needs_time=True)


@pytest.mark.parametrize(
    ("text", "seconds"), [("45s", 45), ("10 min", 600), ("1.5H", 5400), ("2 weeks", 1209600)]
)
def test_a_length_is_read_with_its_unit(text, seconds):
    assert parse_length(text).total_seconds() == seconds


@pytest.mark.parametrize("text", ["0s", "5", "-1h", "2 months", "5ms", "999999999w"])
def test_an_unclear_length_is_refused(text):
    with pytest.raises(KioskError, match="write 45s"):
        parse_length(text)
