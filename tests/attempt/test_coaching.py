from kiosk.attempt.coaching import Coach
from kiosk.ipc.messages import Guidance


def test_advice_stays_long_enough_to_read_but_a_cue_never_waits():
    coach = Coach()
    wishes = [("closer", 0.0), ("centre", 0.1), ("closer", 0.5), ("centre", 0.6)]
    said = [coach.advise(*wish) for wish in [*wishes, ("bend_fingers", 0.65)]]
    assert said == [Guidance("closer"), None, None, Guidance("centre"), Guidance("bend_fingers")]
