import pytest

from benchmarks.commands import left_out
from benchmarks.speed.filler import SHAPES, filler_crops
from benchmarks.speed.table import Row
from kiosk.matching.confirm import THRESHOLD, similarity
from kiosk.matching.template import read_hand
from kiosk.vision.crops import open_crop


@pytest.mark.parametrize(
    ("row", "ending"),
    [
        (Row("a", 5, "ms", 0.5, ("peer", 10)), "| 5 ms | peer 10 ms | 0.5 | ≤ 0.5 | met |"),
        (Row("a", 5.1, "ms", 0.5, ("peer", 10)), "| 0.51 | ≤ 0.5 | **missed** |"),
        (Row("a", 99.4, "%", 99.5, at_least=True), "| ≥ 99.5 % | **missed** |"),
        (Row("a", float("nan"), "s", 2), "| ≤ 2 s | **missed** |"),
    ],
)
def test_a_row_says_whether_its_target_is_met(row, ending):
    assert str(row).endswith(ending)


def test_every_command_is_timed():
    assert left_out() == []


def test_filler_hands_of_one_shape_are_strangers_to_each_other():
    (first, again), (other, _) = (
        [read_hand(*open_crop(crop)).template for crop in filler_crops(number)[:2]]
        for number in (0, SHAPES)
    )
    assert similarity(first, other) < THRESHOLD / 2 < 2 * THRESHOLD < similarity(first, again)
