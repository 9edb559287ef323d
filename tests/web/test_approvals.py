import re

from kiosk_admin.operations.invitations import list_invitations
from kiosk_admin.operations.logs.audit import AuditFilter, audit_page
from kiosk_admin.site.people import add_person, get_person
from kiosk_admin.site.self_enrolment.queue import list_waiting
from tests.support.site import enrol, still


def upload(browser, person_id, seed):
    path, files = f"/people/{person_id}/enrol/files", [("hand.jpg", still(seed, 0).read_bytes())]
    return browser.submit(path, path, files=files, consent="form 17")


def test_a_receptionists_enrolment_opens_nothing_until_it_is_approved(admin, receptionist, site):
    ada = add_person(site, "Ada")
    assert "waits for an administrator's approval" in upload(receptionist, ada, 1).text
    assert get_person(site, "Ada").hand_ids == ()
    page = admin.get("/approvals")
    assert "rita, from files" in page.text
    assert admin.get("/approvals/1.jpg").body.startswith(b"\xff\xd8")
    assert (
        "Approved 1 enrolment" in admin.submit(page, "/approvals", ids="1", verdict="approve").text
    )
    assert len(get_person(site, "Ada").hand_ids) == 1
    newest = audit_page(site, AuditFilter("Ada")).items[0]
    assert newest.actor == "alex"


def test_a_receptionist_cannot_pass_their_own_hand_off_as_someone_elses(admin, receptionist, site):
    boss, newcomer = enrol(site, "Boss", 2, [0]), add_person(site, "Newcomer")
    rita = enrol(site, "Rita", 1, [0])
    page = receptionist.forge(f"/people/{boss}/enrol/camera", consent="x", earlier="replace")
    while "video" in page.tags:
        page = receptionist.get(page.path)
    assert "has a hand already" in page.text
    assert f"/people/{rita}/enrol" not in receptionist.get(f"/people/{rita}").links

    upload(receptionist, newcomer, 1)
    page = admin.submit("/approvals", "/approvals", ids="1", verdict="approve")
    assert re.search("Approved 0 .* Left out .*Rita", page.text)
    assert get_person(site, "Newcomer").hand_ids == ()
    admin.submit(page, "/approvals", ids="1", verdict="reject")
    assert list_waiting(site) == []


def test_invitations_are_made_printed_and_cancelled(admin, receptionist, site):
    ada = f"/people/{add_person(site, '<i>Ada</i>')}"
    shown = admin.submit(ada, f"{ada}/invite").text
    [invited] = list_invitations(site)
    assert invited.code in shown
    assert invited.code not in receptionist.get(ada).text
    add_person(site, "Ben")
    page = admin.submit("/invitations", "/invitations", days="7")
    slips = admin.submit(page, "/invitations/slips")
    assert "<i>Ada</i>" in slips.text
    assert "script-src" not in slips.headers["Content-Security-Policy"]
    admin.submit(page, "/invitations/cancel")
    assert [each.name for each in list_invitations(site)] == ["Ben"]
