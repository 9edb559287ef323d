import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.access.rules import HOLIDAY, Window
from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk.spreadsheet import guard_cell, unguard_cell
from kiosk_admin.site import fields
from kiosk_admin.site.access.schedules import format_windows, parse_windows
from kiosk_admin.site.names.named import clean_name
from kiosk_admin.site.timezones import find_timezone


@pytest.mark.parametrize(
    "name", ["ZOË O'NEIL", "Zoe\u0308 o’neil", " Zoë\xa0 O'Neil\u200b", "Ｚoë O'Neil"]
)
def test_names_compare_without_case_spacing_or_unicode_form(name):
    assert name_key(name) == name_key("Zoë O'Neil") != name_key("Zoe O'Neil")


@pytest.mark.parametrize("name", ["", " \u200b", "a\x1b[2J", "a\u202eb", "a\udcff", "a" * 201])
def test_an_empty_unprintable_or_endless_name_is_refused(name):
    with pytest.raises(KioskError):
        clean_name(name)


@pytest.mark.parametrize(
    ("text", "card"),
    [("123:45678", 8106606), ("123/45678", 8106606), ("0008106606", 8106606),
     ("65535:65535", 2**32 - 1), ("123,45678", 8106606), ("081, 40313", 81 << 16 | 40313)],
)  # fmt: skip
def test_a_card_is_its_wiegand_data_bits(text, card):
    assert fields.parse_card(text) == card == fields.parse_card(fields.format_card(card))


@pytest.mark.parametrize("text", ["0", "1:65536", "4294967296", "786,532", "8.1E+06", "-5"])
def test_a_card_that_no_reader_can_send_is_refused(text):
    with pytest.raises(KioskError):
        fields.parse_card(text)


@pytest.mark.parametrize("pin", ["4821", "123456", "987654", "000000", "121212", "48a213"])
def test_a_short_or_obvious_pin_is_refused_without_being_repeated(pin):
    with pytest.raises(KioskError) as refusal:
        fields.parse_pin(pin)
    assert pin not in str(refusal.value)


def test_days_may_wrap_round_the_week_and_hours_past_midnight():
    assert parse_windows("Sun - Monday 22:00–06:00; holiday 9.00 to 12.30, 13:00-24:00") == {
        Window(6, 1320, 1800),
        Window(0, 1320, 1800),
        Window(HOLIDAY, 540, 750),
        Window(HOLIDAY, 780, 1440),
    }


@pytest.mark.parametrize(
    "text",
    [
        "", "mon", "08:00-17:00", "mon 8-17", "mon 9:00-5:00", "mon 08:00-08:00", "mon 08:00-25:00",
        "mon 09:00-05:00pm", "mon-fry 08:00-17:00", "mon 08:00-17:00 sat", "t 08:00-17:00",
        "daily except sun 08:00-17:00", "fri-holiday 08:00-17:00",
    ],
)  # fmt: skip
def test_hours_that_could_be_misread_are_refused(text):
    with pytest.raises(KioskError):
        parse_windows(text)


@given(
    st.sets(st.tuples(st.integers(0, 7), st.integers(0, 1439), st.integers(1, 1439)), min_size=1)
)
def test_a_schedule_reads_back_as_it_is_shown(spans):
    windows = {Window(day, start, start + length) for day, start, length in spans}
    assert parse_windows(format_windows(windows)) == windows


@given(st.text("=+-@'\";\t\r\n a1"))
def test_a_guarded_cell_holds_no_formula_under_any_separator_and_reads_back(text):
    guarded = guard_cell(text)
    for separator in ";\t\r\n":
        assert not any(part.lstrip('" ')[:1] in tuple("=+-@") for part in guarded.split(separator))
    assert unguard_cell(guarded) == text


def test_a_time_zone_must_be_one_that_every_door_knows():
    assert find_timezone("america/new york") == "America/New_York"
    with pytest.raises(KioskError, match="no time zone"):
        find_timezone("localtime")


def test_a_city_alone_gets_its_time_zone_suggested():
    with pytest.raises(KioskError, match="did you mean 'Europe/London'"):
        find_timezone("london")


@pytest.mark.parametrize(
    "name",
    ["GMT+2", "UTC-5", "utc +02:00", "+2", "Etc/UTC+2", "EST", "PST", "CEST", "America/Boston"],
)
def test_no_time_zone_with_another_offset_is_suggested(name):
    with pytest.raises(KioskError, match="name a city"):
        find_timezone(name)


def test_a_misspelt_city_gets_its_time_zone_suggested():
    with pytest.raises(KioskError, match="did you mean 'Europe/Berlin'"):
        find_timezone("Europe/Berln")


@pytest.mark.parametrize(
    "text", ["81, 40313", "40312, 40313", "40312,40313", "12,345", "081, 40313, 081, 40314"]
)
def test_numbers_that_may_be_one_card_or_two_are_refused(text):
    with pytest.raises(KioskError, match=r"one card or two|not a card"):
        list(map(fields.parse_card, fields.split_cards(text)))


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("081, 40313", ["81:40313"]),
        ("081,40312, 081,40313", ["81:40312", "81:40313"]),
        ("786532, 786533", ["12:100", "12:101"]),
        ("12:100, 12:101; 5", ["12:100", "12:101", "0:5"]),
    ],
)
def test_a_comma_parts_only_whole_cards(text, cards):
    assert [fields.format_card(fields.parse_card(c)) for c in fields.split_cards(text)] == cards
