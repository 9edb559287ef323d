import math
from itertools import cycle

from hypothesis import given
from hypothesis import strategies as st

from kiosk.access.lockout import PIN_TRIES, HandDelay, Keypad, PinLimit
from kiosk.access.pins import fewest_digits


def test_the_delay_grows_from_the_third_refusal_to_30_seconds_and_is_forgotten_in_quiet():
    delay, now, waits = HandDelay(), 0.0, []
    for _ in range(2000):
        delay = delay.after_refusal(now)
        waits.append(delay.seconds_left(now))
        now += waits[-1] + 1
    assert waits == [0, 0, 2, 4, 8, 16] + [30] * 1994
    assert delay.after_refusal(now + 120).seconds_left(now + 120) == 0


@given(st.lists(st.floats(0, 2000), max_size=60))
def test_no_rhythm_of_guessing_beats_five_pins_and_one_each_ten_minutes(pauses):
    tries, now, guesses = PIN_TRIES, 0.0, 0
    for pause in pauses:
        now += pause
        assert tries.seconds_left(now) <= 600.001
        if not tries.seconds_left(now):
            tries, guesses = tries.after_wrong_guess(now), guesses + 1
    assert min(5, len(pauses)) <= guesses <= 5.001 + now / 600


@given(st.lists(st.tuples(st.floats(0, 2000), st.none() | st.floats(0, 1e7)), max_size=60))
def test_no_rhythm_of_restarts_gains_a_try_or_a_wait_of_over_ten_minutes(steps):
    tries, now, running, guesses = PIN_TRIES, 0.0, 0.0, 0
    for pause, restart_at in steps:
        now, running = now + pause, running + pause
        if restart_at is not None:
            tries, now = PIN_TRIES.resumed(tries.spent(now), restart_at), restart_at
        assert tries.seconds_left(now) <= 600.001
        if not tries.seconds_left(now):
            tries, guesses = tries.after_wrong_guess(now), guesses + 1
    assert guesses <= 5.001 + running / 600


@given(st.integers(1, 100_000), st.lists(st.integers(6, 12), min_size=1), st.booleans())
def test_a_day_of_guessing_succeeds_less_than_once_in_a_thousand(pins, lengths, restarts):
    """The guesser tries each length in turn as soon as the keypad takes it."""
    limit, now, odds = PinLimit(), 0.0, 0.0
    for digits in cycle([*lengths, fewest_digits(pins)]):
        if (wait := limit.seconds_left(now, digits, pins)) == math.inf:
            assert digits < fewest_digits(pins)
        elif (now := now + wait) > 86400:
            break
        else:
            limit, odds = limit.after_wrong_guess(now, digits, pins), odds + pins / 10**digits
            limit = PinLimit().resumed(limit.spent(now), now) if restarts else limit
    assert 0 < odds < 1 / 1000


def test_six_digits_serve_up_to_500_pins():
    assert [fewest_digits(pins) for pins in (0, 500, 501, 5000, 50_000)] == [6, 6, 7, 7, 8]


def test_spent_tries_come_back_one_in_ten_minutes():
    tries = PIN_TRIES.resumed(2, now=100)
    assert [tries.spent(now) for now in (100, 699, 700, 1300, 9999)] == [2, 2, 1, 0, 0]


def typed(*presses):
    keypad, pins = Keypad(), []
    for now, keys in presses:
        for key in keys:
            keypad, pin = keypad.press(key, now)
            pins += [pin] if pin else []
    return pins


def test_a_star_or_a_pause_starts_the_pin_again():
    assert typed((0, "12*345"), (5, "678##")) == ["345678"]
    assert typed((0, "123"), (11, "456#")) == ["456"]


def test_too_many_digits_are_not_cut_down_to_a_pin_that_could_be_right():
    assert typed((0, "1" * 500 + "#")) == ["1" * 13]
