import io
import zipfile

import pytest

from qagn.errors import InputError

openpyxl = pytest.importorskip("openpyxl")


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    rows = [
        ["Our mills"],
        [],
        ["name", "operator", "built", "code", "age"],
        ["Orvale Mill", None, None, "n/a", "=2027-C4"],
        ["Kalmo Mill", None, 1902, None, "=2027-C5"],
        ["Dunn Mill"],
    ]
    for row in rows:
        book.active.append(row)
    book.create_sheet("Other").append(["name", "built"])
    book["Other"].append(["Dunn Mill"])
    return book


def test_formulas_and_formatting_survive_and_a_filled_cell_is_marked_with_its_evidence(fill, book, lookup):
    sheet = book.active
    sheet["B4"].font = openpyxl.styles.Font(bold=True)
    sheet["B4"].comment = openpyxl.comments.Comment("Ask around", "me")
    sheet.column_dimensions["B"].width = 31
    sheet.merge_cells("A5:B5")
    sheet.add_chart(chart := openpyxl.chart.BarChart(), "G1")
    chart.add_data(openpyxl.chart.Reference(sheet, 3, 4, 3, 6))
    content = fill(saved(book), "sheet.xlsx")
    filled = openpyxl.load_workbook(io.BytesIO(content))
    sheet = filled.active
    assert list(sheet.values)[3:] == [
        ("Orvale Mill", "Renn Brothers", 1871, "n/a", "=2027-C4"),
        ("Kalmo Mill", None, 1902, "007", "=2027-C5"),
        ("Dunn Mill", '=HYPERLINK("x"), b;c', 1888, "@SUM(A1) ", None),
    ]
    assert (sheet["B6"].data_type, sheet["B6"].quotePrefix, sheet["E4"].data_type) == ("s", True, "f")
    assert sheet["B4"].font.bold and sheet.column_dimensions["B"].width == 31 and "A5:B5" in sheet.merged_cells
    assert sheet["B4"].comment.text.startswith("Ask around\n\nqagn: stated, probability 0.75\nO.md\noperator: Renn")
    marked = [cell.coordinate for row in sheet for cell in row if cell.fill.fill_type]
    assert marked == ["B4", "C4", "D5", "B6", "C6", "D6"] and filled["Other"]["B2"].value is None
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert "age Orvale Mill" not in lookup.system.model.asked


def test_a_worksheet_is_chosen_by_name(fill, book):
    filled = openpyxl.load_workbook(io.BytesIO(fill(saved(book), "sheet.xlsx", worksheet="Other")))
    assert filled["Other"]["B2"].value == "1888" and filled["Sheet"]["C6"].value is None
    with pytest.raises(InputError, match=r"no worksheet 'Third'; .*: Sheet, Other"):
        fill(saved(book), "sheet.xlsx", worksheet="Third")


def test_a_subject_that_is_a_formula_with_no_result_is_refused(fill, book):
    book.active["A6"] = "=Other!A2"
    with pytest.raises(InputError, match="A6 holds a formula with no saved result"):
        fill(saved(book), "sheet.xlsx")


def test_a_workbook_with_parts_that_would_be_lost_is_refused(fill, book):
    sparklines = b'<extLst><ext uri="{05C60535-1F16-4fd2-B633-F4F36F0B64E0}"/></extLst></worksheet>'
    with zipfile.ZipFile(io.BytesIO(saved(book))) as old, zipfile.ZipFile(content := io.BytesIO(), "w") as new:
        for part in old.namelist():
            new.writestr(part, old.read(part).replace(b"</worksheet>", sparklines))
        new.writestr("xl/slicers/slicer1.xml", "<slicers/>")
    with pytest.raises(InputError, match="sparkline group, slicers, which would be lost"):
        fill(content.getvalue(), "sheet.xlsx")
