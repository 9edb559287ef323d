"""Names that were someone's before, and hands that two people claim."""

import pytest

from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.operations import people
from kiosk_admin.operations.enrolment import enrol_person
from kiosk_admin.site.hands import remove_hand
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.site.people import add_person, find_person
from kiosk_admin.site.removal import erase_person
from tests.enrolment.test_enrol import ANOTHER_HAND, FOLDER, SIGNED, admitted, enrol
from tests.support.site import still


@pytest.mark.parametrize("name", ["Ada", "Adá"])
def test_a_revoked_name_makes_no_new_person_without_a_yes(site, name):
    people.revoke(site, "Ada")
    for attempt in (
        lambda: enrol_person(site, name, [still(4, 0)], SIGNED),
        lambda: people.add(site, name, {}),
        lambda: people.rename(site, "Ben", name),
    ):
        with pytest.raises(SimilarName, match=r"was revoked.*--different-person"):
            attempt()
    assert find_person(site, name) is None


@pytest.mark.parametrize("erased", [False, True])
def test_a_folder_passes_over_the_earlier_name_of_someone_revoked(site, erased):
    people.rename(site, "Ada", "Ada King")
    enrol(site, Terms("signed", replace_all=True), **{"Ada King": [still(4, 0)]})
    ada = people.revoke(site, "Ada King")
    if erased:
        erase_person(site, ada.id)
        assert not any("Ada" in line for line in site.db.iterdump())
    assert "was revoked" in enrol(site, FOLDER, Ada=[still(1, 0)])[str(still(1, 0))]


def test_an_earlier_name_makes_no_second_person_and_disputes_no_hand(site):
    enrol(site, ANOTHER_HAND, Ada=[still(4, 0)])
    people.rename(site, "Ada", "Ada King")
    assert len(enrol(site, FOLDER, Ada=[still(1, 0), still(5, 0)])) == 2
    assert admitted(site, 1, 4, 5) == ["Ada King", "Ada King", None]


@pytest.fixture
def disputed(site):
    """Zoe's hand, 4, was enrolled for Ada in an earlier run. Returns why Zoe is refused."""
    enrol(site, ANOTHER_HAND, Ada=[still(4, 0)])
    return enrol(site, Zoe=[still(4, 1)])[str(still(4, 1))]


def test_a_hand_from_an_earlier_run_goes_to_neither_until_it_is_removed(site, disputed):
    assert admitted(site, 1, 4) == ["Ada", None]
    ada = find_person(site, "Ada")
    assert f"remove-hand {ada.id} {ada.hand_ids[1]}" in disputed
    remove_hand(site, ada.id, ada.hand_ids[1])
    assert enrol(site, Zoe=[still(4, 1)]) == {}
    assert admitted(site, 1, 4) == ["Ada", "Zoe"]


def test_a_disputed_hand_returns_to_its_holder_only_with_a_yes(site, disputed):
    assert "--add-hand" in enrol(site, FOLDER, Ada=[still(4, 0)])[str(still(4, 0))]
    assert admitted(site, 4) == [None]
    assert enrol(site, ANOTHER_HAND, Ada=[still(4, 0)]) == {}
    assert admitted(site, 4) == ["Ada"]


@pytest.mark.parametrize(
    "shut_out",
    [people.revoke, people.suspend, erase_person],
)
def test_a_persons_only_hand_works_until_its_other_claimant_is_shut_out(site, shut_out):
    zoe = add_person(site, "Zoe")
    assert enrol(site, Zoe=[still(1, 3)])
    assert admitted(site, 1) == ["Ada"]
    shut_out(site, zoe)
    assert admitted(site, 1, 2) == [None, "Ben"]


def test_a_hand_in_a_revoked_persons_folder_admits_nobody(site):
    people.revoke(site, add_person(site, "Zoe"))
    assert enrol(site, FOLDER, Zoe=[still(1, 3)])
    assert admitted(site, 1, 2) == [None, "Ben"]
