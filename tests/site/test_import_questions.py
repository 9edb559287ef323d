import io
import shlex

import pytest

from kiosk.errors import KioskError
from kiosk_admin.site.people import list_people
from kiosk_admin.staff_import.answers import ColumnAnswer, StatusAnswer

CLUB = "Name,Status,Paid to\nAda,Active,2999-01-01\nBen,On leave,2999-01-01\nCy,Active,2001-01-01\n"


def admitted(site):
    return [
        person.name
        for person in list_people(site)
        if person.status == "active" and (person.valid_until or site.today()) >= site.today()
    ]


@pytest.fixture
def club(tmp_path):
    (path := tmp_path / "club.csv").write_text(CLUB)
    return path


@pytest.mark.parametrize(
    ("heading", "stays", "goes"),
    [
        ("Status", "Active", "Lapsed"),
        ("Membership status", "Current", "Canceled"),
        ("EmploymentStatus", "Employed", "Terminated - voluntary"),
        ("Active", "Yes", "No"),
        ("Active (Y/N)", "Y", "N"),
        ("is_active", "1", "0"),
        ("Account enabled", "TRUE", "FALSE"),
        ("Archived", "No", "Yes"),
        ("Terminated?", "", "x"),
        ("Terminated", "", "2020-01-31"),
        ("Termination Date", "", "31/01/2020"),
        ("Last Working Day", "", "2020-01-31"),
        ("Membership expires", "Never", "1 Jan 2020"),
    ],
)
def test_a_plain_column_is_understood_unasked(site, take, heading, stays, goes):
    take(f"Name,{heading}\nAda,{stays}\nBen,{goes}\n")
    assert admitted(site) == ["Ada"]


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("Status", "Active", "Pending - Renewal"),
        ("Status", "Active", "Active until June"),
        ("Status", "Active", ""),
        ("Status", "1", "0"),
        ("Active", "Yes", ""),
        ("Suspended", "No", "Pending"),
        ("Standing", "Good", "Struck off"),
        ("State", "Good", "Struck off"),
        ("Dues paid", "Yes", "No"),
        ("With company", "Yes", "No"),
        ("Renewal due", "2999-01-01", "2998-01-01"),
        ("Hire date", "2001-01-01", "2999-01-01"),
        ("Austritt", "", "31.01.2020"),
        ("Tila", "Jäsen", "Eronnut"),
        ("Tila", "Eronnut", "Eronnut"),
        ("Custom 1", "A", "T"),
        ("userAccountControl", "512", "514"),
        ("Balance", "0.00", "-45.00"),
        ("Membership type", "Gold", "Frozen"),
        ("Employee type", "Regular", "Pre-hire"),
        ("Category", "Student", "Alumni"),
        ("Plan", "Monthly", "None"),
        ("Notes", "", "No longer works here"),
        ("Comments", "", "fired"),
        ("", "", "gone"),
        ("Notes", "", "Dismissed in May"),
        ("Membership level", "Gold", "Former member"),
        ("Photo ID expiry", "2999-01-01", "2001-01-01"),
        ("gruops", "staff", "staff"),
        ("valid untill", "2031-01-01", "2031-01-01"),
        ("Full name", "Ada A", "Ben B"),
    ],
)
def test_a_doubt_is_asked_about_and_nothing_is_stored(site, take, heading, first, second):
    before = list(site.db.iterdump())
    result = take(f"Name,{heading},Email\nAda,{first},a@x.org\nBen,{second},b@x.org\n")
    assert {question.heading for question in result.questions} == {heading or "column 2"}
    assert not result.stored
    assert list(site.db.iterdump()) == before


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("Department", "Sales", "Retired Staff Club"),
        ("Work e-mail", "a@x.org", ""),
        ("Phone", "01-02-2031", "0"),
        ("Job Title", "Clerk", "Former"),
        ("Date of birth", "1990-01-01", "1991-01-01"),
        ("Marital status", "Single", "Married"),
        ("Hire date", "2001-01-01", "03/04/2011"),
        ("Notes", "Left-handed", ""),
        ("Employment type", "Full time", "Part time"),
        ("Parking bay", "A1", "B7"),
        ("Spare", "", ""),
        ("Notes", "None", "Holds the key to the shed"),
        ("Balance", "0.00", "£0"),
        ("Home club", "Leeds", "Leeds"),
        ("Legal entity", "Acme", "Acme"),
        ("Time zone", "GMT", "GMT"),
    ],
)
def test_a_descriptive_column_never_stops_an_import(site, take, heading, first, second):
    take(f"Name,{heading}\nAda,{first}\nBen,{second}\n")
    assert admitted(site) == ["Ada", "Ben"]


@pytest.mark.parametrize("title", ["Terminated Employees Report", "Acme Ltd\nLeavers,2026"])
def test_a_list_of_leavers_admits_nobody(site, take, title):
    with pytest.raises(KioskError, match="seems to mark leavers"):
        take(f"{title}\nName,Department\nBen,Sales\n")
    take(f"{title}\nName,Status\nAda,Active\nBen,Left\n")
    assert admitted(site) == ["Ada"]


def test_a_title_that_leaves_leavers_out_is_passed_over(site, take):
    take("Staff (excluding terminated)\nName,Department\nAda,Sales\n")
    assert admitted(site) == ["Ada"]


def test_one_row_is_too_few_to_show_that_a_column_is_harmless(take):
    assert take("Name,Tila\nBen,Eronnut\n").questions


def test_a_membership_systems_export_is_read_as_it_is(site, take):
    result = take(
        "User ID,First name,Last name,Organization,Email,City,State,Archived,Subscribed to emails,"
        "Created on,Last login,Balance,Membership enabled,Membership level,Membership status,"
        "Member since,Renewal due,Reason for leaving\n"
        "51,Ada,B,,a@x.org,Reno,NV,No,Yes,1 May 2019,,0.00,Yes,Gold,Active,1 May 2019,1 May 2999,\n"
        "52,Ben,S,,b@x.org,Bend,OR,No,No,2 May 2019,,5,Yes,Gold,Lapsed,2019,2 May 2020,Cost\n"
        "53,Cy,T,,c@x.org,Bend,OR,No,No,2 May 2019,,0.00,No,,,,,\n"
    )
    assert admitted(site) == ["Ada B"]
    assert (result.columns[0].meaning, result.columns[3].meaning) == ("staff number", "ignored")


def test_the_options_that_a_refusal_offers_answer_it_for_good(site, run, club):
    with pytest.raises(KioskError, match="'On leave' on line 3") as refusal:
        run(f"import {club}")
    offers = [line.split("  or  ") for line in str(refusal.value).splitlines() if "  or  " in line]
    run(
        f"import {club} " + " ".join(offer[1] for offer in offers).replace("MEANING", "valid until")
    )
    assert admitted(site) == ["Ada"]
    club.write_text(CLUB.upper() + "Di,on leave,\n")
    assert run(f"import {club}").startswith("add Di: groups default; suspended\n")


def test_a_terminal_is_asked_until_nothing_is_in_doubt(site, run, club, monkeypatch):
    club.write_text("Name,Standing\nAda,Good\nBen,Struck off\n")
    keyboard = io.StringIO("\nnonsense\nstatus\n\ny\nn\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    run(f"import {club}")
    assert admitted(site) == ["Ada"]
    assert "struck off  inactive" in run("import-answers")


def test_answers_can_be_changed_and_forgotten(site, run, take):
    take(
        CLUB, answers=[ColumnAnswer("Paid to", "ignored"), StatusAnswer("Status", "On leave", True)]
    )
    assert admitted(site) == ["Ada", "Ben", "Cy"]
    run("import-answers --inactive 'status=ON LEAVE'")
    take(CLUB)
    assert admitted(site) == ["Ada", "Cy"]
    run("import-answers --forget 'Paid to'")
    assert [question.heading for question in take(CLUB).questions] == ["Paid to"]


def test_an_answer_about_a_value_holds_for_its_own_column_only(take):
    content = "Name,Paid,On hold\nAda,Yes,Yes\n"
    answers = [StatusAnswer("Paid", "Yes", True), ColumnAnswer("On hold", "status")]
    assert [(q.heading, q.value) for q in take(content, answers=answers).questions] == [
        ("On hold", "Yes")
    ]


def test_answers_let_a_list_in_another_language_be_read(site, take):
    answers = [
        ColumnAnswer("Vorname", "first name"),
        ColumnAnswer("Nachname", "last name"),
        StatusAnswer("Status", "aktiv", True),
        StatusAnswer("Status", "ausgetreten", False),
    ]
    take("Vorname;Nachname;Status\nAda;B;Aktiv\nBen;S;Ausgetreten\n", answers=answers)
    assert admitted(site) == ["Ada B"]


def test_a_dry_run_keeps_no_answer(site, run, club):
    printed = run(f"import {club} --dry-run --ignore 'Paid to' --active 'Status=On leave'")
    assert "Paid to  ignored" in printed
    assert run("import-answers") == "No answers are stored.\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ignore", "Payed to"], "no column 'Payed to'"),
        (["--active", "Status=On leave", "--inactive", "status=on leave"], "disagree"),
        (["--column", "Paid to=name"], "means the same as 'Name'"),
    ],
)
def test_a_mistaken_answer_is_refused(run, club, options, message):
    with pytest.raises(KioskError, match=message):
        run(f"import {club} {shlex.join(options)}")


def test_a_row_under_someones_earlier_name_makes_no_second_person(run, take):
    run("add 'Ann Lee'")
    run("rename 'Ann Lee' 'Ann King'")
    with pytest.raises(KioskError, match="is Ann Lee the same as Ann King"):
        take("Name,Status\nAnn Lee,Left\n")
