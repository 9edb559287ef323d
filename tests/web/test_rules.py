import pytest

from kiosk_admin.site.access.overview import overview
from kiosk_admin.site.names.named import DOORS

NEW, FIRST = "/rules/schedules/new", "/rules/schedules/1"


def test_a_group_is_given_a_door_during_a_schedule_and_loses_it_again(admin, site):
    DOORS.add(site, "front")
    admin.submit(NEW, NEW, name="nights", monday="22:00-06:00", sunday="9:00 to 12:00")
    group = admin.submit("/rules", "/rules/groups", name="cleaners")
    assert admin.submit(group, f"{group.path}/allow", doors="door:front").invalid == ["schedule"]
    page = admin.submit(group, f"{group.path}/allow", doors="door:front", schedule="nights")
    assert overview(site).groups["cleaners"].may_use == ["door front during nights"]
    assert overview(site).schedules == {"nights": "mon 22:00-06:00; sun 09:00-12:00"}
    assert page.body.count(b'class="open"') == 3  # the night is drawn on both its days
    assert "still used by group cleaners" in admin.submit(FIRST, f"{FIRST}/remove").text
    admin.submit(page, f"{group.path}/disallow")
    assert overview(site).groups["cleaners"].may_use == []
    admin.submit(page, f"{group.path}/remove")
    assert list(overview(site).groups) == ["default"]


@pytest.mark.parametrize(
    "hours", ["9-5", "9:00-5:00", "08:00-09:00 sun 00:00-24:00", "-sun 1:00-2:00"]
)
def test_unclear_hours_are_refused_beside_their_day(admin, site, hours):
    page = admin.submit(NEW, NEW, name="office", monday="08:00-17:00", tuesday=hours)
    assert page.invalid == ["tuesday"]
    assert page.values(NEW)["monday"] == "08:00-17:00"
    assert overview(site).schedules == {}


def test_two_people_edit_different_days_and_a_new_schedule_replaces_none(admin, site):
    admin.submit(NEW, NEW, name="office", monday="08:00-17:00")
    first, second = admin.get(FIRST), admin.get(FIRST)
    admin.submit(first, FIRST, monday="")
    admin.submit(second, FIRST, friday="08:00-12:00")
    assert admin.submit(NEW, NEW, name="Office", monday="00:00-24:00").invalid == ["name"]
    assert overview(site).schedules == {"office": "fri 08:00-12:00"}


def test_holidays_and_a_doors_own_rules(admin, site):
    door = f"/rules/doors/{DOORS.add(site, 'front')}"
    admin.submit(NEW, NEW, name="office", monday="08:00-17:00")
    stale = admin.get(door)
    admin.submit(door, door, second_factor="yes")
    admin.submit(stale, door, opening_hours="office")
    assert str(overview(site).doors["front"]).startswith("unlocked during office; asks for two")
    page = admin.submit("/rules", "/rules/holidays", first="2099-12-24", last="2099-12-25")
    admin.submit(page, "/rules/holidays/remove")
    assert overview(site).holidays == {"2099-12-25": "holiday"}
