import csv
from datetime import date

import pytest

from kiosk.access.pins import pin_holder
from kiosk.access.policy import decide
from kiosk.errors import KioskError
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.exporting import export_staff_list
from kiosk_admin.site.people import add_person, get_person, list_people, update_person
from kiosk_admin.staff_import import sheet

CLEAN = (
    "name,staff number,groups,valid until,cards\n"
    "Zoë Adler,17,staff,2031-12-31,12:345\n"
    "Ben Stone,18,staff,2031-03-04,\n"
)
SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "semicolons": "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "UTF-16 text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": '"Staff" list, by name,,,\n,,,,\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n ,,,,\n"),
    "padded": CLEAN.replace(",", " , "),
    "headings": CLEAN.replace("name,staff number", "Full NAME,Staff_No.").replace("until", "To"),
    "extra columns": "".join(f"Site,{line},Team\n" for line in CLEAN.splitlines()),
    "surname too": CLEAN.replace("name,", "name,Surname,", 1)
    .replace("Adler,", "Adler,ADLER,")
    .replace("Stone,", "Stone,STONE,"),
    "day first": CLEAN.replace("2031-12-31", "31/12/2031").replace("2031-03-04", "04/03/2031"),
    "month first": CLEAN.replace("2031-12-31", "12/31/31").replace("2031-03-04", "3/4/31"),
    "header again": CLEAN + CLEAN.upper().splitlines()[0] + "\n",
    "row twice": CLEAN + CLEAN.splitlines()[1],
    "totals": CLEAN + "-----\nTotal,2",
    "short row": CLEAN.replace("04,\n", "04\n"),
}


def dump(site):
    return list(site.db.iterdump())


def may_enter(site, name):
    return decide(site_rules(site), get_person(site, name).id, None, None).allowed


@pytest.mark.parametrize("form", SAVED)
def test_a_list_reads_the_same_however_a_spreadsheet_saved_it(site, take, form):
    take(SAVED[form])
    assert [
        (p.name, p.staff_number, p.groups, p.valid_until, p.cards) for p in list_people(site)
    ] == [
        ("Ben Stone", "18", ("staff",), date(2031, 3, 4), ()),
        ("Zoë Adler", "17", ("staff",), date(2031, 12, 31), (12 << 16 | 345,)),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column is headed `name`"),
        (b"PK\x03\x04", "workbook"),
        ("name\nZoë\n".encode("cp1252"), "--encoding cp1252"),
        ("name,until\nA,2031-01-01\nB,03/04/2031\n", "line 3: .*ambiguous.*--date-order"),
        ("name,until\nA,13/01/2031\nB,01/13/2031\nC,01/02/2031\n", "line 4: .*ambiguous"),
        ("name,from,until\nA,,\nB,2031-02-01,2031-01-01\n", "line 3: valid from .* later"),
        ("name,staff no\nBen (left),1\n", "line 2: .*seems to mark leavers"),
        ("name,card\nAda,5\nFormer staff,\nBen,6\n", "line 3: .*seems to mark leavers"),
        ("name,end (dd/mm/yyyy)\nA,12/31/2031\n", "line 2: .*in the order dmy"),
        ("name,facility code 1,card 1,card 2\nA,1,5,6\n", "which facility code goes"),
        ('name,card\nA,"81, 40313"\n', "line 2: .*one card or two"),
        ("name\nSam Lee\nSam Lee\n", "line 3: the same name as line 2"),
        ("name,email\nSam Lee,a@x.org\nSam Lee,b@x.org\n", "line 3: the same name as line 2"),
        ("name\nBen Müller\nBen Mueller\n", "line 3: is Ben Mueller the same as .* line 2"),
        ("name,groups\nA,x\nStone, Ben,x\n", "line 3: more cells"),
        ('name,groups\nA,x\n"B,x\nC,x\n', "line 3: .*quote"),
        ("name,groups,until\nA,x,2031-01-01\nB,x", "line 3: .*cut off"),
        ("name,groups\nA,x\n,x\n", "line 3: a name cannot be empty"),
        ("name,groups\nA,x\na,y\n", "line 3: the same name as line 2"),
        ("name,groups\nA,x\ngroups,name\n", "line 3: a second header"),
        ("name,staff no\nA,1\nB,01\n", "line 3: the same staff number"),
        ("name,staff no\nA,1\nA,2\n", "line 3: the same name as line 2"),
        ("name,staff no\nA,1.2E+11\n", "rounded"),
        ("name,card\nA,5\nB,5\n", "line 3: card 0:5 belongs to A"),
        ("name,pin\nA,482139\nB,482139\n", "line 3: someone else has that PIN"),
        ("name,unlock seconds\nA,600\n", "up to 60"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause_and_changes_nothing(site, take, content, message):
    before = dump(site)
    with pytest.raises(KioskError, match=message):
        take(content)
    assert dump(site) == before


def test_a_list_past_the_size_limit_is_refused(take):
    with pytest.raises(KioskError, match="larger than"):
        take(bytes(sheet.MAX_BYTES + 1))


def test_options_settle_the_date_order_and_the_encoding(site, take):
    take("name,until\nZoë,03/04/2031\n".encode("cp1252"), date_order="mdy", encoding="cp1252")
    assert get_person(site, "Zoë").valid_until == date(2031, 3, 4)


def test_a_dry_run_reports_the_same_changes_and_stores_none(site, take):
    before = dump(site)
    foreseen = take(CLEAN, dry_run=True).changes
    assert dump(site) == before
    assert foreseen == take(CLEAN).changes != []


def test_the_second_import_changes_nothing(site, take):
    content = "name,staff no,groups,card,pin,unlock time\nAda,007,b; A,6; 5,482139,20\n"
    take(content, suspend_missing=True)
    before = dump(site)
    assert take(content, suspend_missing=True).changes == []
    assert take(content.replace("007", "7").upper()).changes == []
    assert dump(site) == before


def test_only_a_list_with_no_groups_column_gives_the_default_rights(site, take):
    take("name\nAda\n")
    take("name,groups\nBen,\nCleo,unheard of\n")
    assert [may_enter(site, name) for name in ("Ada", "Ben", "Cleo")] == [True, False, False]


def test_a_misspelt_group_stops_the_import(run, take):
    run("group add cleaners")
    with pytest.raises(KioskError, match="did you mean 'cleaners'"):
        take("name,groups\nAda,claeners\n")


def test_an_emptied_cell_never_grants_more(site, take):
    heading = "name,groups,from,until,card\n"
    take(heading + "Ada,default,2031-01-01,2031-12-31,5\n")
    take(heading + "Ada,,,,\n")
    ada = get_person(site, "Ada")
    assert (ada.groups, ada.cards) == ((), ())
    assert (ada.valid_from, ada.valid_until) == (date(2031, 1, 1), date(2031, 12, 31))
    take("name,until\nAda,None\n")
    assert get_person(site, "Ada").valid_until is None


def test_people_no_longer_listed_are_suspended_and_resumed_only_on_request(site, take):
    take("name\nAda\nBen\n")
    take("name\nAda\n")
    assert may_enter(site, "Ben")
    take("name\nAda\n", suspend_missing=True)
    take("name,status\nAda,active\nBen,active\n")
    assert (may_enter(site, "Ada"), may_enter(site, "Ben")) == (True, False)
    take("name,status\nAda,Terminated\nBen,Active\n", resume_listed=True)
    assert (may_enter(site, "Ada"), may_enter(site, "Ben")) == (False, True)


def test_an_empty_list_cannot_suspend_everyone(take):
    with pytest.raises(KioskError, match="would suspend everyone"):
        take("name\n", suspend_missing=True)


@pytest.mark.parametrize("erased", [False, True])
@pytest.mark.parametrize(
    ("first", "again"),
    [("Ada,", "ADA,"), ("Ada,", "Ada,7"), ("Ada,7", "Ada,"), ("Ada,7", "A B,07"), ("Ada,", "Adá,")],
)
def test_a_stale_list_never_brings_a_revoked_person_back(site, run, take, first, again, erased):
    take(f"name,staff no,card\n{first},5\n")
    run("revoke Ada")
    if erased:
        run("erase --yes Ada")
    outcome = take(f"name,staff no,card\n{again},5\n", resume_listed=True)
    assert outcome.changes == []
    assert "is revoked" in outcome.notes[0]
    assert all(person.status == "revoked" for person in list_people(site))


def test_a_revoked_persons_pin_cannot_return_under_another_spelling(run, take):
    take("name,pin\nAda,482139\n")
    run("revoke Ada")
    with pytest.raises(KioskError, match="a revoked person knows that PIN"):
        take("name,pin\nAda Byron,482139\n")


def test_a_revoked_persons_card_stays_dead_after_an_erasure_until_it_is_handed_back(run, take):
    take("name,card\nAda Byron,5\n")
    run("revoke 'Ada Byron'")
    run("erase --yes 'Ada Byron'")
    with pytest.raises(KioskError, match="card 0:5 belongs to a revoked person"):
        take("name,card\nA Byron,5\n")
    run("card remove 5")
    assert take("name,card\nBen,5\n").changes == ["add Ben: groups default; cards 0:5"]


@pytest.mark.parametrize("status", ["Resigned", "Left company", "Not active", "Former employee"])
def test_a_leaver_is_suspended_however_the_list_words_it(site, take, status):
    take(f"name,status\nAda,{status}\n", resume_listed=True)
    assert not may_enter(site, "Ada")


@pytest.mark.parametrize(
    "column",
    [
        "Group name\nAda,visitors",
        "User groups\nAda,visitors",
        "Access end date\nAda,2001-01-01",
        "Date of expiry\nAda,2001-01-01",
        "Termination date\nAda,2001-01-01",
        "Contract start date\nAda,2999-01-01",
    ],
)
def test_a_limit_under_another_usual_heading_is_not_dropped(site, take, column):
    take(f"name,{column}\n")
    assert not may_enter(site, "Ada")


def test_a_namesake_with_another_staff_number_starts_afresh(site, run, take):
    take("name,staff no,groups\nAda,7,vault\n")
    run("revoke Ada")
    take("name,staff no,groups\nAda,7,vault\nAda,8,visitors\n")
    found = [(person.status, person.groups) for person in list_people(site)]
    assert found == [("active", ("visitors",)), ("revoked", ())]


@pytest.mark.parametrize(
    "newcomer",
    ["Joan Smith", "John Smyth", "John Baker", "John Smith Jr", "J Smith", "Ben Stone"],
)
def test_a_staff_number_given_out_again_does_not_hand_the_rights_to_the_leaver(
    site, run, take, newcomer
):
    take("name,staff no,groups\nJohn Smith,7,visitors\n")
    leaver, before = get_person(site, "John Smith"), dump(site)
    new_list = f"name,staff no,groups\n{newcomer},7,vault\n"
    with pytest.raises(KioskError, match="line 2: staff number 7 belongs to John Smith"):
        take(new_list)
    assert dump(site) == before
    run("set 'John Smith' --staff-number none")
    take(new_list, suspend_missing=True)
    assert get_person(site, newcomer).id != leaver.id
    assert not may_enter(site, "John Smith")


@pytest.mark.parametrize("spelling", ["O'Neil-Roy, Zoe", "Zoe ONeil Roy"])
def test_a_staff_number_follows_the_same_name_written_another_way(site, take, spelling):
    take("name,staff no\nZoe O'Neil-Roy,7\n")
    zoe = get_person(site, "Zoe O'Neil-Roy")
    take(f'name,staff no\n"{spelling}",7\n')
    assert [(person.id, person.name) for person in list_people(site)] == [(zoe.id, spelling)]


def test_a_person_who_was_renamed_keeps_their_number_and_frees_their_old_name(site, run, take):
    take("name,staff no\nAda Byron,7\n")
    ada = get_person(site, "Ada Byron")
    run("rename 'Ada Byron' 'Ada Lovelace'")
    take("name,staff no\nAda Byron,8\nAda Lovelace,7\n")
    assert get_person(site, "Ada Lovelace").id == ada.id != get_person(site, "Ada Byron").id


def test_two_people_can_swap_cards_and_pins_in_one_list(site, take):
    take("name,facility code,card,pin\nAda,1,5,482139\nBen,1,6,590317\n")
    take("name,card,pin\nAda,1:6,590317\nBen,1:5,482139\n")
    rules = site_rules(site)
    assert rules.name_of(rules.card_holder(1 << 16 | 6)) == "Ada"
    assert rules.name_of(pin_holder(rules, "482139")) == "Ben"
    assert b"482139" not in site.path.read_bytes()


def test_an_export_holds_no_live_formula_and_imports_as_no_change(site, take, tmp_path):
    take(CLEAN + '"=cmd|""/c x""!A0",+1,@team,,\n"Stone; =1+1, Jr",-2,,,\n')
    out = tmp_path / "out.csv"
    export_staff_list(site, out)
    for separator in ",;":
        rows = csv.reader(out.read_text("utf-8-sig").splitlines(), delimiter=separator)
        cells = [cell.strip() for row in rows for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []
    assert take(out.read_bytes(), suspend_missing=True).changes == []


@pytest.mark.parametrize("change", ["pin remove Ada", "pin set Ada"])
def test_a_stale_list_gives_back_no_lost_card_and_no_old_pin(site, run, take, change):
    stale = "name,card,pin\nAda,5; 6,482139\n"
    take(stale)
    run("card remove 5")
    run(change)
    before = get_person(site, "Ada")
    outcome = take(stale)
    assert get_person(site, "Ada") == before
    assert [note.partition(" was taken from Ada")[0] for note in outcome.notes] == [
        "line 2: card 0:5",
        "line 2: that PIN",
    ]


def test_a_card_that_was_taken_back_may_be_given_again_or_to_another(site, run, take):
    take("name,card\nAda,5; 6\n")
    run("card remove 5")
    run("card remove 6")
    run("card add Ada 5")
    assert take("name,card\nAda,5\nBen,6\n").notes == []
    assert [person.cards for person in list_people(site)] == [(5,), (6,)]


@pytest.mark.parametrize("spelling", ["Zoe O'Neil", "Zoë ONeil", "O'Neil, Zoë"])
def test_another_spelling_of_a_name_cannot_leave_its_hand_with_every_door(run, take, spelling):
    run('add "Zoë O\'Neil"')
    content = f'name,groups\n"{spelling}",visitors\n'
    with pytest.raises(KioskError, match=r"line 2: is .* as Zoë O'Neil, who is already here"):
        take(content)
    run(f'add "{spelling}" --different-person')
    assert take(content).notes == ["not on the list, and still in the group default: Zoë O'Neil"]


@pytest.mark.parametrize(
    "content",
    [
        "First Name,Last Name\nAda,Byron\n",
        "Surname;Forename;Middle name\nByron;Ada;Augusta\n",
        "name,surname\nAda,Byron\n",
        "first name,name\nAda,Byron\n",
        "Name (Last),Name (First),Display name\nByron,Ada,Addie\n",
    ],
)
def test_a_name_may_be_in_two_columns(site, take, content):
    take(content)
    assert [person.name for person in list_people(site)] == ["Ada Byron"]


def test_an_alarm_panels_export_is_read_as_it_is(site, take):
    take(
        "First Name,Last Name,PIN Code,Access Card 1,Access Card 2,Access Card 3,User Group,"
        "Access Start Date (MM/DD/YYYY),Access End Date DD.MM.YY\n"
        "Ada,Byron,,65541,n/a,65542,staff,02/03/2030,04.05.31\n"
    )
    ada = get_person(site, "Ada Byron")
    assert (ada.cards, ada.groups) == ((65541, 65542), ("staff",))
    assert (ada.valid_from, ada.valid_until) == (date(2030, 2, 3), date(2031, 5, 4))


def test_each_numbered_card_takes_its_own_facility_code(site, take):
    take("name,Card 1,Facility code 1,Card 2,Facility code 2\nAda,5,1,6,2\n")
    assert get_person(site, "Ada").cards == (1 << 16 | 5, 2 << 16 | 6)


def test_the_earliest_of_several_last_days_holds(site, take):
    take("name,Contract end,Termination date\nA,2031-12-31,2030-01-31\nB,2031-12-31,N/A\n")
    assert [p.valid_until for p in list_people(site)] == [date(2030, 1, 31), date(2031, 12, 31)]


def test_namesakes_are_told_apart_once_and_then_import_unedited(site, run, take):
    content = "Member ID,Name,Membership status\n1,Sam Lee,Active\n2,Sam Lee,Lapsed\n"
    with pytest.raises(KioskError, match="line 3: the same name as line 2") as refusal:
        take(content)
    run(str(refusal.value).split("`")[1])
    take(content)
    assert [may_enter(site, name) for name in ("Sam Lee", "Sam Lee (2)")] == [True, False]
    assert take(content).changes == []


def test_a_known_person_is_not_guessed_to_be_one_of_two_namesakes(run, take):
    run("add 'Sam Lee'")
    run("add 'Sam Lee (2)' --staff-number 2")
    with pytest.raises(KioskError, match="line 2: Sam Lee is already here"):
        take("Member ID,Name\n1,Sam Lee\n2,Sam Lee\n")


def test_a_second_import_keeps_only_groups_that_no_list_manages(site, run, take):
    take("name,groups\nAda,staff; vault\nBen,cleaners\n")
    run("group add first-aid")
    for group in "first-aid", "cleaners", "default":
        run(f"group join {group} Ada")
    take("name,groups\nAda,staff\nBen,cleaners\n")
    assert get_person(site, "Ada").groups == ("first-aid", "staff")


def test_a_list_that_makes_the_first_groups_gives_nobody_every_door(site, take):
    take("name,groups\nAda,\nBen,staff\n")
    outcome = take("name\nCleo\n")
    assert [person.groups for person in list_people(site)] == [(), ("staff",), ()]
    assert "no door" in outcome.notes[0]


def test_a_pin_too_short_to_open_a_door_by_itself_is_named(site, take):
    with site.transaction():
        for number in range(500):
            update_person(site, add_person(site, f"P{number}"), pin_hash=number.to_bytes(16))
    (note,) = take("name,pin\nAda,482139\nBen,4821395\n").notes
    assert note.endswith("under 7 digits works only after a card or a hand: Ada")
