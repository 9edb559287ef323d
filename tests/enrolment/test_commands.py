import os
import shutil
import subprocess

import pytest

from kiosk.errors import KioskError
from kiosk_admin.enrolment.folders import MAX_FILES_PER_PERSON, applicants_in
from kiosk_admin.site.people import list_people
from kiosk_admin.workers import on_every_core
from tests.support.programs import admin, json_lines
from tests.support.site import STRANGER, still


def lay_out(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(source if isinstance(source, bytes) else source.read_bytes())
    return folder


def test_a_folder_as_it_comes_is_enrolled_and_each_bad_file_is_named(site, tmp_path):
    people = {
        ".DS_Store": b"x",
        "loose.jpg": still(6, 0),
        "Zoe\u0308/IMG_1.JPG": still(4, 0),  # as macOS spells it
        "Zoe\u0308/._IMG_1.JPG": b"x",
        "Zoe\u0308/IMG_1.AAE": b"x",
        "Zoe\u0308/Thumbs.db": b"x",
        "Dev/left/1.jpg": still(5, 0),
        "Dev/empty.jpg": b"",
        "Dev/cut\x1b[2J.jpg": still(5, 1).read_bytes()[:9000],
        "Nobody/desktop.ini": b"x",
    }
    folder = lay_out(tmp_path / "people", people)
    done = admin(site.folder, "enroll", "--consent", "form", "--folder", folder, exit_code=1)
    refused = [line for line in done.stderr.splitlines() if line.startswith("refused")]
    assert [line.removeprefix(f"refused {folder}/") for line in refused] == [
        r"Dev/cut\x1b[2J.jpg: the file is cut off or damaged; copy it again",
        "Dev/empty.jpg: the file is empty",
        "Nobody: no pictures or videos of Nobody",
        "loose.jpg: not in a person's subfolder",
    ]
    assert "Enrolled Zoë: right palm (1 picture)" in done.stdout

    odd_name = shutil.copy(still(5), tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    files = [still(4), odd_name, still(STRANGER), tmp_path / "gone.jpg"]
    answers = json_lines(admin(site.folder, "identify", "--json", *files))
    assert [(answer["person"], answer["reason"]) for answer in answers] == [
        ("Zoë", "recognised"),
        ("Dev", "recognised"),
        (None, "not recognised"),
        (None, "no such file"),
    ]
    assert answers[0]["file"] == str(still(4))
    assert answers[0]["score"] > answers[2]["score"] and answers[0]["ms"] > 0


def test_a_name_like_a_known_one_enrols_nobody_until_it_is_confirmed(site):
    enroll = ["enroll", "--consent", "form", "Cléo", still(4, 0)]
    refused = admin(site.folder, *enroll, stdin=subprocess.DEVNULL, exit_code=1)
    assert "another spelling of 'Cleo'" in refused.stderr
    assert len(list_people(site)) == 3
    assert "Cléo is a new person" in admin(site.folder, *enroll, "--different-person").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["Dev", "a.jpg"],
        ["--consent", " ", "Dev", "a.jpg"],
        ["--consent", "form", "Dev"],
        ["--consent", "form", "Dev", "--folder", "."],
        ["--consent", "form", "Dev", "a.jpg", "--camera", "0"],
    ],
)
def test_wrong_usage_exits_2_and_enrols_nobody(site, words):
    admin(site.folder, "enroll", *words, exit_code=2)
    assert len(list_people(site)) == 3


def test_two_folders_that_spell_one_name_are_not_merged(tmp_path):
    applicants, refusals = applicants_in(lay_out(tmp_path, {"Dev /a": b"x", "dev/b": b"x"}))
    assert [(applicant.name, len(applicant.files)) for applicant in applicants] == [("Dev", 1)]
    assert "the same name as Dev" in refusals[0].reason


def test_a_folder_of_one_person_or_of_a_whole_album_gets_a_message(tmp_path):
    lay_out(tmp_path, {f"Dev/{number}.jpg": b"x" for number in range(MAX_FILES_PER_PERSON + 1)})
    assert "more than 200 files" in applicants_in(tmp_path)[1][0].reason
    with pytest.raises(KioskError, match="has no subfolders"):
        applicants_in(tmp_path / "Dev")


def test_workers_answer_in_order():
    assert list(on_every_core(abs, range(0, -50, -1), workers_wanted=2)) == list(range(50))
