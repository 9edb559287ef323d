import re
from datetime import timedelta

import pytest

from kiosk_admin.operations.people import profile
from kiosk_admin.operations.staff_lists import import_staff_list
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.people import add_person, get_person, list_people
from kiosk_admin.site.removal import revoke_person

LIMITS = "/visitors/limits"


@pytest.fixture
def limited(admin, site):
    for door in ("front", "vault"):
        DOORS.add(site, door)
    admin.submit("/visitors", LIMITS, doors=["front"], hours="08:00-18:00", days="2")


def test_a_receptionist_adds_no_visitor_until_an_administrator_allows_it(receptionist, site):
    DOORS.add(site, "front")
    assert "/visitors" not in receptionist.get("/visitors").forms
    assert receptionist.forge("/visitors", name="Guest", doors="front").status == 422
    assert list_people(site) == []


def test_a_receptionists_visitor_gets_the_allowed_hours_and_no_more(receptionist, site, limited):
    typed = {"name": "Guest", "doors": "front", "end": "tomorrow", "hours": "00:00-24:00"}
    assert re.search(r"again\. \d{8}", receptionist.forge("/visitors", **typed).text)
    guest = profile(site, "Guest")
    assert guest.may_use == ["door front during 08:00-18:00, as a visitor"]
    assert (guest.person.groups, guest.person.valid_until) == ((), site.today() + timedelta(1))


@pytest.mark.parametrize(
    "typed",
    [{"doors": "vault"}, {"every_door": "yes"}, {"end": "3d"}, {"start": "3d"}, {"name": "Boss"},
     {"name": "Gone", "different_person": "yes"}],
    ids=str,
)  # fmt: skip
def test_a_receptionist_cannot_go_beyond_the_limits(receptionist, site, limited, typed):
    for name in ("Boss", "Gone"):
        add_person(site, name)
    revoke_person(site, get_person(site, "Gone"))
    before = list_people(site)
    page = receptionist.forge("/visitors", **{"name": "Guest", "doors": "front", **typed})
    assert page.status == 422
    assert list_people(site) == before


def test_a_pin_that_a_receptionist_saw_does_not_inherit_a_later_hires_rights(
    admin, receptionist, site, limited, tmp_path
):
    receptionist.submit("/visitors", "/visitors", name="New Hire", doors="front")
    admin.submit("/visitors", "/visitors", name="Known Guest", doors="front")
    (tmp_path / "list.csv").write_text("Name,Groups\nNew Hire,default\nKnown Guest,default\n")
    import_staff_list(site, tmp_path / "list.csv")
    has_pin = {each.name: bool(each.pin_hash) for each in list_people(site) if each.groups}
    assert has_pin == {"New Hire": False, "Known Guest": True}


@pytest.mark.parametrize("field", ["start", "end", "hours"])
def test_an_unreadable_time_is_refused_beside_its_field(admin, limited, field):
    page = admin.submit("/visitors", "/visitors", {field: "teatime"}, name="Guest", doors="vault")
    assert page.invalid == [field]
    assert page.values("/visitors")["doors"] == "vault"
