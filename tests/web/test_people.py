import io
import re
import zipfile
from datetime import date

import pytest

from kiosk.access.pins import hash_pin
from kiosk_admin.operations import people
from kiosk_admin.site.names.named import GROUPS
from kiosk_admin.site.people import add_person, get_person, list_people


@pytest.fixture
def ada(site):
    """The address of her page."""
    return f"/people/{add_person(site, 'Ada Byron')}"


def test_a_new_person_in_a_group_does_not_keep_the_default_groups_doors(admin, site):
    form = admin.get("/people/new")
    GROUPS.add(site, "cleaners")
    typed = {"groups": ["cleaners", "default"], "valid_until": "2099-12-31", "no_fist": "yes"}
    page = admin.submit(form, "/people/new", typed, name="<b>Zoë</b>")
    [zoe] = list_people(site)
    assert (zoe.groups, zoe.valid_until, zoe.no_fist) == (("cleaners",), date(2099, 12, 31), True)
    assert "Added <b>Zoë</b>" in page.text
    assert "b" not in page.tags


@pytest.mark.parametrize(("boxes", "groups"), [([], ()), (["default"], ("default",))])
def test_a_new_person_gets_only_the_groups_that_are_ticked(admin, site, boxes, groups):
    admin.submit("/people/new", "/people/new", name="Ada", groups=boxes)
    assert get_person(site, "Ada").groups == groups


@pytest.mark.parametrize(
    ("field", "text"),
    [("name", "Ada Byron"), ("valid_until", "soon"), ("valid_until", "2001-01-01"),
     ("unlock_seconds", "900"), ("staff_number", "1E+5")],
)  # fmt: skip
def test_a_mistake_is_shown_beside_its_field_and_what_was_typed_stays(
    admin, site, ada, field, text
):
    typed = {"name": "Ben", "staff_number": "17", "valid_from": "2030-01-01", field: text}
    page = admin.submit("/people/new", "/people/new", typed)
    assert page.invalid == [field]
    assert typed.items() <= page.values("/people/new").items()
    assert len(list_people(site)) == 1


def test_a_similar_name_needs_a_tick(admin, site, ada):
    page = admin.submit("/people/new", "/people/new", name="Byron, Ada")
    assert page.text.count("This is a different person") == 2
    assert "--" not in page.text
    admin.submit(page, "/people/new", different_person="yes")
    assert len(list_people(site)) == 2


def test_two_people_who_edit_different_things_lose_nothing(admin, site, ada):
    for group in ("cleaners", "members"):
        GROUPS.add(site, group)
    first, second = admin.get(ada), admin.get(ada)
    admin.submit(first, ada, staff_number="17", groups=["cleaners"])
    page = admin.submit(second, ada, valid_until="never", groups=["default", "members"])
    assert page.values(ada)["staff_number"] == "17"
    admin.submit(page, ada, valid_until="2099-12-31")
    person = get_person(site, "Ada Byron")
    assert (person.staff_number, person.valid_until) == ("17", date(2099, 12, 31))
    assert person.groups == ("cleaners", "members")


def test_the_second_of_two_who_edit_one_field_is_told_and_may_insist(admin, site, ada):
    first, second = admin.get(ada), admin.get(ada)
    admin.submit(first, ada, staff_number="17")
    page = admin.submit(second, ada, staff_number="18")
    assert page.invalid == ["staff_number"]
    assert "changed this to “17”" in page.text
    assert get_person(site, "Ada Byron").staff_number == "17"
    admin.submit(page, ada)
    assert get_person(site, "Ada Byron").staff_number == "18"


def test_both_dates_can_move_past_each_other_and_be_cleared(admin, site, ada):
    for first, last in [("2030-01-01", "2030-01-02"), ("2040-01-01", "2040-01-02"), ("", "")]:
        admin.submit(ada, ada, valid_from=first, valid_until=last)
        person = get_person(site, "Ada Byron")
        assert (str(person.valid_from or ""), str(person.valid_until or "")) == (first, last)


def test_a_stale_page_does_not_remove_a_card_that_someone_else_now_has(admin, site, ada):
    stale = admin.submit(ada, f"{ada}/cards", card="12:345")
    admin.submit(stale, f"{ada}/cards/remove")
    ben = f"/people/{add_person(site, 'Ben')}"
    admin.submit(ben, f"{ben}/cards", card="12:345")
    assert "no longer have that card" in admin.submit(stale, f"{ada}/cards/remove").text
    assert get_person(site, "Ben").cards


def test_a_pin_is_shown_once_and_a_receptionist_sees_no_card_number(admin, receptionist, site, ada):
    admin.submit(ada, f"{ada}/cards", card="12:345")
    pin = re.search(r"again\. (\d{8})", admin.submit(ada, f"{ada}/pin").text)[1]
    assert get_person(site, "Ada Byron").pin_hash == hash_pin(pin, site.setting("pin_salt"))
    assert pin not in admin.get(ada).text
    assert b"12:345" not in receptionist.get(ada).body


def test_suspending_resuming_revoking_exporting_and_erasing(admin, site, ada):
    for action, standing in [("suspend", "suspended"), ("resume", "active"), ("revoke", "revoked")]:
        admin.submit(ada, f"{ada}/{action}")
        assert people.profile(site, "Ada Byron").standing == standing
    assert "revoked for good" in admin.forge(f"{ada}/resume").text
    archive = zipfile.ZipFile(io.BytesIO(admin.submit(ada, f"{ada}/export").body))
    assert b"Ada Byron" in archive.read("person.json")
    admin.submit(ada, f"{ada}/erase")
    assert list_people(site) == []
    assert "no such person" in admin.get(ada).text
