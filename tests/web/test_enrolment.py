import pytest

from kiosk.errors import KioskError
from kiosk_admin.enrolment.enrol import Terms
from kiosk_admin.operations.enrolment import enrol_person
from kiosk_admin.site.people import add_person, get_person, list_people
from kiosk_admin.site.removal import erase_person
from tests.support.site import still


def upload(browser, person_id, *files, **typed):
    path = f"/people/{person_id}/enrol/files"
    return browser.submit(path, path, files=files, **{"consent": "form 17", **typed})


def hand(seed):
    return "hand.jpg", still(seed, 0).read_bytes()


def test_uploads_are_enrolled_with_their_consent_and_the_rest_is_named(admin, site):
    page = upload(admin, add_person(site, "Ada"), hand(1), ("../notes.jpg", b"not a picture"))
    ada = get_person(site, "Ada")
    assert (len(ada.hand_ids), ada.consent) == (1, "form 17")
    assert "Left out _notes.jpg: not a picture" in page.text
    assert not list(site.cache_folder.rglob("*.jpg"))

    page = upload(admin, ada.id, hand(2))
    assert page.invalid == ["files"]
    assert "choose “Add another hand”" in page.text
    upload(admin, ada.id, hand(2), earlier="add")
    assert len(get_person(site, "Ada").hand_ids) == 2


def test_an_enrolment_needs_consent_and_a_fair_number_of_files(admin, site):
    ada = add_person(site, "Ada")
    assert upload(admin, ada, hand(1), consent=" ").invalid == ["consent"]
    assert upload(admin, ada, hand(1), consent_until="2001-01-01").invalid == ["consent_until"]
    assert "40 files at most" in upload(admin, ada, *[("a.jpg", b"a")] * 41).text
    assert get_person(site, "Ada").hand_ids == ()


def test_someone_who_is_erased_during_their_enrolment_does_not_come_back(site):
    erase_person(site, ada := add_person(site, "Ada"))
    with pytest.raises(KioskError, match="meanwhile"):
        enrol_person(site, "Ada", [still(1, 0)], Terms("form 17", person_id=ada))
    assert list_people(site) == []


@pytest.mark.parametrize(
    ("query", "picture", "message"), [("?stop", b"", "was stopped"), ("", b"junk", "damaged")]
)
def test_a_camera_that_stops_or_sends_junk_enrols_nothing(admin, site, query, picture, message):
    path = f"/people/{add_person(site, 'Ada')}/enrol/camera"
    form = admin.get(path)
    page = admin.submit(form, path, consent="form 17")
    waiting, token = page.path, {"X-Token": form.values(path)["token"]}
    assert admin.request("POST", waiting + query, picture).status == 403
    admin.request("POST", waiting + query, picture, token)
    while "video" in page.tags:
        page = admin.get(waiting)
    assert message in page.text
    assert page.values(path)["consent"] == "form 17"
    assert get_person(site, "Ada").consent is None
