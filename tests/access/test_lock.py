import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.access import lock
from kiosk.access.lock import Admit, Hold, Relock, SetInput, SetLockdown, SetOpeningHours, Tick
from kiosk.config import DoorConfig

DOOR = DoorConfig(unlock_seconds=5, held_open_seconds=30, stuck_button_seconds=20)
PRESS, RELEASE = SetInput("exit_button", True), SetInput("exit_button", False)
OPEN, SHUT = SetInput("contact", True), SetInput("contact", False)
HAND = Admit("hand", 5)

lengths = st.integers(1, 60)
stimuli = st.one_of(
    st.builds(Admit, st.just("hand"), lengths),
    st.builds(Hold, lengths),
    st.just(Relock()),
    st.builds(SetLockdown, st.booleans()),
    st.builds(SetOpeningHours, st.booleans()),
    st.builds(SetInput, st.sampled_from(["exit_button", "contact"]), st.booleans()),
    st.builds(SetInput, st.sampled_from(["fire", "tamper"]), st.booleans()),
)
histories = st.lists(st.tuples(st.sampled_from([0, 0.25, 1, 4, 25, 70]), stimuli), max_size=25)
many = settings(max_examples=150)


def play(history, inputs=None):
    """Each step as (time, stimulus, before, after), with a Tick at each deadline, to the end."""
    state, now = lock.starting_state(inputs or {}, False, 0), 0
    for pause, stimulus in [*history, (1000, Tick())]:
        now += pause
        while (deadline := lock.next_deadline(state, DOOR)) is not None and deadline <= now:
            before, state = state, lock.step(state, Tick(), deadline, DOOR)
            assert state != before
            yield deadline, Tick(), before, state
        assert lock.step(state, Tick(), now, DOOR) == state  # no change lacks a deadline
        before, state = state, lock.step(state, stimulus, now, DOOR)
        yield now, stimulus, before, state


def story(*history, inputs=None):
    return [
        (now, f"{kind} {reason}".strip())
        for now, stimulus, before, after in play(history, inputs)
        for kind, reason in lock.events(before, after, stimulus)
    ]


@many
@given(histories)
def test_the_door_is_never_unlocked_without_a_standing_cause(history):
    fire = hours = lockdown = pressed = False
    entry_until = exit_until = 0
    for now, stimulus, _, state in play(history):
        match stimulus:
            case Admit(_, seconds) | Hold(seconds) if not lockdown:
                entry_until = max(entry_until, now + seconds)
            case SetLockdown(on):
                lockdown, entry_until = on, 0 if on else entry_until
            case Relock():
                hours, entry_until = False, 0
            case SetOpeningHours(on):
                hours = on
            case SetInput("fire", on):
                fire = on
            case SetInput("exit_button", on):
                exit_until = now + DOOR.unlock_seconds if on and not pressed else exit_until
                pressed = on
        if state.unlocked_by:
            assert fire or (hours and not lockdown) or now < max(entry_until, exit_until)


@many
@given(histories)
def test_fire_and_a_fresh_press_always_unlock_and_no_command_cuts_them_short(history):
    for _, stimulus, before, after in play(history):
        if after.fire or (stimulus == PRESS and before.pressed_at is None):
            assert after.unlocked_by
        if before.exit_pulse and not isinstance(stimulus, Tick | SetInput):
            assert after.unlocked_by


@many
@given(histories)
def test_the_events_alone_tell_the_state_of_the_lock_and_its_alarms(history):
    unlocked, alarms = False, set()
    for _, stimulus, before, after in play(history):
        for kind, reason in lock.events(before, after, stimulus):
            if kind in ("unlocked", "locked"):
                assert unlocked == (kind == "locked")
                unlocked = not unlocked
            elif kind in ("alarm", "alarm_ended"):
                assert (reason in alarms) == (kind == "alarm_ended")
                alarms ^= {reason}
        assert (unlocked, alarms) == (bool(after.unlocked_by), set(after.alarms))


def test_an_unlock_ends_after_its_time_or_once_the_door_has_opened_and_shut():
    assert story((0, HAND)) == [(0, "unlocked hand"), (5, "locked timeout")]
    assert story((0, HAND), (1, OPEN), (1, SHUT)) == [
        *((0, "unlocked hand"), (1, "opened")),
        *((2, "closed"), (2, "locked door_shut")),
    ]


def test_the_person_ahead_shutting_the_door_does_not_lock_out_the_next():
    assert story((0, HAND), (1, OPEN), (1, HAND), (1, SHUT))[-1] == (7, "locked timeout")


def test_a_door_left_open_raises_an_alarm_counted_from_the_relock():
    assert story((0, HAND), (1, OPEN), (100, SHUT))[2:] == [
        *((5, "locked timeout"), (35, "alarm held_open")),
        *((101, "closed"), (101, "alarm_ended held_open")),
    ]


def test_a_door_may_stand_open_in_opening_hours():
    assert story((0, SetOpeningHours(True)), (1, OPEN)) == [
        (0, "unlocked opening_hours"),
        (1, "opened"),
    ]


@pytest.mark.parametrize(("seconds", "forced"), [(5.25, False), (6, True)])
def test_a_locked_door_that_opens_is_forced_unless_pushed_as_it_locked(seconds, forced):
    assert ((seconds, "alarm forced_open") in story((0, HAND), (seconds, OPEN))) == forced


def test_a_stuck_button_gives_one_pulse_and_an_alarm():
    assert story((0, PRESS), (10, PRESS), (90, RELEASE)) == [
        *((0, "unlocked exit_button"), (5, "locked timeout")),
        *((20, "alarm exit_button_stuck"), (100, "alarm_ended exit_button_stuck")),
    ]


def test_a_start_with_the_button_stuck_and_the_door_open_gives_no_pulse_and_no_forced_alarm():
    assert story(inputs={"exit_button": True, "contact": True}) == [
        (20, "alarm exit_button_stuck"),
        (30, "alarm held_open"),
    ]


def test_a_lockdown_ends_a_hold_for_good_and_the_exit_button_still_unlocks():
    history = [(0, Hold(60)), (1, SetLockdown(True)), (1, HAND), (1, PRESS), (1, RELEASE)]
    assert story(*history, (10, SetLockdown(False))) == [
        *((0, "unlocked command"), (1, "locked lockdown")),
        *((3, "unlocked exit_button"), (8, "locked timeout")),
    ]
