from urllib.parse import quote

from kiosk_admin.operations.backup import restore
from kiosk_admin.site.people import add_person, list_people
from kiosk_admin.site.store import open_site
from tests.support.pages import logged_in

PREVIEW = "/import/preview"
PHRASE = {"passphrase": "a long passphrase", "repeated": "a long passphrase"}


def upload(browser, text):
    return browser.submit("/import", "/import", files=[("staff list.csv", text.encode())])


def statuses(site):
    return {person.name: person.status for person in list_people(site)}


def kept_files(site):
    return [path for path in site.cache_folder.rglob("*") if path.is_file()]


def test_an_import_asks_and_shows_its_changes_before_it_stores_anything(admin, site):
    page = upload(admin, "Name,Status,Paid up\nAda,Active,2099-01-31\nBen,Sabbatical,2001-01-31\n")
    assert "Answer" in page.text
    admin.submit(page, PREVIEW, save="yes")
    answers = {"column:Paid%20up": "valid until", "status:" + quote("Status\0Sabbatical"): "no"}
    page = admin.submit(page, PREVIEW, answers)
    assert "Add Ada: groups default; valid until 2099-01-31" in page.text
    assert statuses(site) == {}
    assert "2 changes" in admin.submit(page, PREVIEW, save="yes").text
    assert statuses(site) == {"Ada": "active", "Ben": "suspended"}
    assert kept_files(site) == []


def test_changes_that_were_not_previewed_are_not_imported(admin, site):
    page = admin.submit(upload(admin, "Name\nAda\n"), PREVIEW, suspend_missing="yes")
    add_person(site, "Cleo")
    page = admin.submit(page, PREVIEW, save="yes")
    assert "Suspend Cleo" in page.text
    assert statuses(site) == {"Cleo": "active"}
    admin.submit(page, PREVIEW, save="yes")
    assert statuses(site) == {"Ada": "active", "Cleo": "suspended"}


def test_a_faulty_list_is_explained_in_the_pages_words_and_can_be_mended_there(admin, site):
    page = upload(admin, "Name,Valid until\nAda,03/04/2099\n")
    assert "from staff list.csv: line 2" in page.text
    assert "--" not in page.text
    assert "2099-04-03" in admin.submit(page, PREVIEW, date_order="dmy").text
    assert "no longer kept" in admin.submit(page, PREVIEW, list="../..").text


def test_a_downloaded_backup_restores_and_leaves_no_file(admin, site, tmp_path):
    add_person(site, "Ada")
    short = admin.submit("/backup", "/backup", passphrase="short", repeated="short")
    assert short.invalid == ["passphrase"]
    (tmp_path / "backup").write_bytes(admin.submit("/backup", "/backup", PHRASE).body)
    restore(tmp_path / "backup", tmp_path / "restored", PHRASE["passphrase"])
    with open_site(tmp_path / "restored") as restored:
        assert statuses(restored) == {"Ada": "active"}
    admin.get("/backup")
    assert kept_files(site) == []


def test_a_change_that_must_wait_gets_a_progress_page_that_only_its_sender_sees(serve, site):
    url = serve(patience_seconds=0.05)
    alex, sam = (logged_in(url, site.folder, name, "administrator") for name in ("alex", "sam"))
    form = alex.get("/people/new")
    with site.transaction():
        page = alex.submit(form, "/people/new", name="Ada")
        assert "progress" in page.tags
        waiting = page.path
        assert sam.get(waiting).path == "/doors"
    while page.path == waiting:
        page = alex.get(waiting)
    assert "Added Ada" in page.text
