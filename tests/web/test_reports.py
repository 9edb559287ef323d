import pytest

from benchmarks.speed.big_site import make_big_site
from kiosk_admin.site.store import open_site


@pytest.fixture
def site(tmp_path):
    make_big_site(tmp_path / "site", people=60, events=600)
    with open_site(tmp_path / "site") as site:
        yield site


def people_on(page):
    return [link for link in page.links if len(link) == len("/people/") + 16]


def test_people_come_a_page_at_a_time_and_can_be_searched(admin):
    first = admin.get("/people")
    second = admin.get("/people" + first.links[-1])
    assert len(set(people_on(first) + people_on(second))) == 60
    assert "51 to 60 of 60" in second.text
    assert len(people_on(admin.get("/people?q=chloe"))) == 6
    assert len(people_on(admin.get("/people?only=no-hand"))) == 3


def test_a_receptionist_cannot_probe_for_a_card_number(admin, receptionist):
    assert len(people_on(admin.get("/people?q=12:1007"))) == 1
    assert people_on(receptionist.get("/people?q=12:1007")) == []


def test_events_are_filtered_paged_and_exported(admin, site):
    page = admin.get("/events?kinds=granted&door=door+3")
    count = site.value("SELECT count(*) FROM door_events WHERE kind = 'granted' AND door_id = 3")
    assert page.text.count("Let in") == count > 0
    exported = admin.submit(page, "/events/export").body.decode("utf-8-sig")
    assert (exported[:3], exported.count("\n")) == ("id,", count + 1)
    newest = admin.get("/events")
    assert admin.get(newest.links[-1]).text != newest.text


@pytest.mark.parametrize(
    ("path", "field"),
    [("/events", "since"), ("/events", "person"), ("/visits", "until"), ("/audit", "since"),
     ("/visits/people", "month")],
)  # fmt: skip
def test_a_filter_that_cannot_be_read_is_marked_and_kept(admin, path, field):
    page = admin.get(f"{path}?{field}=whenever")
    assert page.invalid == [field]
    assert page.values(path)[field] == "whenever"


def test_a_month_at_the_end_of_the_calendar_is_refused(admin):
    assert admin.get("/visits/people?month=9999-12-31").invalid == ["month"]


def test_the_plot_counts_every_entry(admin, site):
    count = site.value("SELECT count(*) FROM door_events WHERE kind = 'granted'")
    assert f"{count} entries" in admin.get("/visits?since=40d").text


def test_a_suspension_with_an_end_shows_in_the_audit_log_under_its_login(admin):
    person = people_on(admin.get("/people"))[0]
    page = admin.submit(person, f"{person}/suspend-until", until="2099-01-01 08:00")
    assert "Suspended until 2099-01-01 08:00" in page.text
    assert "alex Suspended Ada Member 0" in admin.get("/audit?actor=alex").text
