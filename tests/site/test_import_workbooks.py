import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.styles import Font

from kiosk.access.pins import pin_holder
from kiosk.errors import KioskError
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.people import list_people
from kiosk_admin.staff_import import workbook


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(["Our staff"])
    book.active.append([])
    book.active.append(["Name", "Staff no", "Active", "End date", "Card", "PIN"])
    book.active.append(["Ada", 17.0, True, datetime(2031, 3, 4), 786532, 48213])
    book.active.append(["Ben", 18, False])
    book.active["F4"].number_format = "000000"
    return book


def saved(book, old=b"", new=b""):
    """The workbook's bytes, with `old` replaced in its XML."""
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new))
    return out.getvalue()


def test_a_workbook_is_read_as_its_cells_show(site, take, book):
    take(saved(book, b'ref="A1:F5"', b'ref="A1:B4"'))
    assert [(p.staff_number, p.status, p.valid_until, p.cards) for p in list_people(site)] == [
        ("17", "active", date(2031, 3, 4), (786532,)),
        ("18", "suspended", None, ()),
    ]
    assert pin_holder(site_rules(site), "048213") == list_people(site)[0].id


def test_people_on_two_sheets_need_a_choice(site, take, book):
    book.create_sheet("Leavers").append(["Name"])
    book["Leavers"].append(["Cy"])
    with pytest.raises(KioskError, match="--sheet"):
        take(saved(book))
    take(saved(book), sheet_title="sheet")
    assert [person.name for person in list_people(site)] == ["Ada", "Ben"]


def test_a_sheet_named_for_leavers_admits_nobody(take):
    book = openpyxl.Workbook()
    book.active.title = "Leavers"
    book.active.append(["Name"])
    book.active.append(["Cy"])
    with pytest.raises(KioskError, match="'Leavers' seems to mark leavers"):
        take(saved(book))


def test_a_formula_counts_only_with_its_result(site, take, book):
    book.active["D4"] = "=DATE(2020,1,31)"
    with pytest.raises(KioskError, match=r"cell D4 .* no result"):
        take(saved(book))
    book.save(content := io.BytesIO())
    xml = zipfile.ZipFile(content).read("xl/worksheets/sheet1.xml")
    empty_result = xml.partition(b"</f>")[2].partition(b"</c>")[0]
    take(saved(book, empty_result, b"<v>43861</v>"))
    assert list_people(site)[0].valid_until == date(2020, 1, 31)


def test_a_name_that_is_struck_out_stops_the_import(take, book):
    book.active["A4"].font = Font(strike=True)
    with pytest.raises(KioskError, match="A4 is struck out"):
        take(saved(book))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"</sheetData>", b"", "damaged"),
        (b"<v>18</v>", b"<v>x</v>", "damaged"),
        (b'<row r="5"', b'<row r="999999999"', "more than 1000 cells"),
    ],
)
def test_a_broken_workbook_is_refused(take, book, monkeypatch, old, new, message):
    monkeypatch.setattr("kiosk_admin.staff_import.sheet.MAX_CELLS", 1000)
    with pytest.raises(KioskError, match=message):
        take(saved(book, old, new))


def test_a_workbook_that_unpacks_too_far_is_refused(take, book, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(KioskError, match="unpacks"):
        take(saved(book))
