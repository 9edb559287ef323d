"""A change of hands travels as a patch, and leaves the door with what a whole bundle would."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.bundle.patch import Copy
from kiosk_admin.doors.patches import _pieces
from kiosk_admin.doors.registry import add_door
from kiosk_admin.site.people import add_person, find_person, get_person
from tests.bundle.check_ins import Push, run
from tests.support.bundles import StillDoor, built, files_holding, template_samples
from tests.support.site import enrol


@pytest.fixture
def doors(tmp_path, site):
    for name in ("front", "back"):
        add_door(site, name)
    return {name: StillDoor(tmp_path / name, site, name) for name in ("front", "back")}


def gallery_of(door):
    return {path.name: path.read_bytes() for path in (door.bundle.folder / "gallery").iterdir()}


def test_an_enrolment_is_a_patch_for_a_door_with_the_base_and_whole_for_one_without(site, doors):
    Push(site, {"front": doors["front"]})
    enrol(site, "Dev", 4)
    pushed = Push(site, doors)
    patched, whole = pushed.sizes_sent
    assert patched < whole / 4
    assert gallery_of(doors["front"]) == gallery_of(doors["back"])
    assert doors["front"].bundle.gallery_id == doors["back"].bundle.gallery_id


def test_a_door_whose_base_is_damaged_gets_the_whole_gallery(site, doors):
    Push(site, doors)
    codes = doors["front"].bundle.folder / "gallery" / "codes.bin"
    codes.write_bytes(codes.read_bytes()[::-1])
    enrol(site, "Dev", 4)
    pushed = Push(site, doors)
    assert [result.error for result in pushed.results.values()] == [None, None]
    assert pushed.sizes_sent[-1] == pytest.approx(len(built(site)), rel=0.01)
    assert gallery_of(doors["front"]) == gallery_of(doors["back"])


@pytest.mark.slow
def test_any_change_of_hands_is_a_patch_unless_the_scorer_learnt_from_someone_erased(site, doors):
    Push(site, doors)
    enrol(site, "Dev", 4)
    Push(site, doors)
    samples = template_samples(site, get_person(site, "Dev").id)
    for change, is_patch in (
        (lambda: enrol(site, "Ben", 2, [2]), True),
        (lambda: run(site, "revoke Cleo"), True),
        (lambda: run(site, "erase --yes Dev"), True),
        (lambda: run(site, "erase --yes Ada"), False),
    ):
        change()
        sent = Push(site, {"front": doors["front"]}).sizes_sent
        doors["back"].install(whole := built(site))
        assert (sum(sent) < len(whole) / 4) == is_patch
        assert gallery_of(doors["front"]) == gallery_of(doors["back"])
        if not find_person(site, "Dev"):
            assert not [each for each in samples if files_holding(each, doors["front"].state)]


def test_a_large_sites_rules_travel_compressed(site, doors):
    with site.transaction():
        for number in range(1500):
            add_person(site, f"Person {number}")
    Push(site, doors)
    run(site, "rename Ada Ann")
    sent = Push(site, {"front": doors["front"]}).sizes_sent
    assert sum(sent) < 1500 * 70  # 150 bytes a person, uncompressed
    assert len(doors["front"].bundle.rules.people) == 1503


tables = st.builds(
    lambda rows, width: np.repeat(np.array(rows, np.uint8)[:, None], width, axis=1),
    st.lists(st.integers(0, 6), max_size=12),
    st.sampled_from([3, 3, 3, 4]),
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(tables, tables)
def test_the_pieces_of_any_table_make_it_again(before, after):
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.npy"), Path(folder, "new.npy")
        np.save(old, before)
        np.save(new, after)
        pieces = list(_pieces(new, *([row.tobytes() for row in each] for each in (after, before))))
        made = [old.read_bytes()[p.start :][: p.length] if type(p) is Copy else p for p in pieces]
        assert b"".join(made) == new.read_bytes()
        sent_rows = {piece for piece in pieces[1:] if type(piece) is bytes}
        assert not sent_rows & {row.tobytes() for row in before}
