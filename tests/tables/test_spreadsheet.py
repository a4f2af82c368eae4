import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlwt
from pandas.testing import assert_frame_equal

import rocwise as rw
from rocwise.core.columns import select_columns

ROWS = [["y", "dose", "site"], [0, 1.234, "Forlì"], [1, 1200.25, "Pisa"], [1, -3, "Pisa"]]
EXPECTED = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def workbook(*, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save("study.xlsx")
    return "study.xlsx"


def with_doses(*doses):
    return [ROWS[0], *([y, dose, site] for (y, _, site), dose in zip(ROWS[1:], doses, strict=True))]


def test_ods():
    EXPECTED.to_excel("study.ods", index=False, startrow=2, startcol=1)
    assert_frame_equal(rw.read_table("study.ods"), EXPECTED)


def test_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(ROWS):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    book.save("study.xls")
    assert_frame_equal(rw.read_table("study.xls"), EXPECTED)


FORMS = {
    "plain": ROWS,
    "not at A1": [[], [], *([None, None, *row] for row in ROWS)],
    "title": [["Trial 4"], [], *([None, *row] for row in ROWS)],
    "export details": [["Exported", datetime.date(2020, 1, 2)], ["Rows", 3], [], *ROWS],
    "empty rows and columns": [r for y, *rest in ROWS for r in ([y, None, *rest], [" "])],
    "row numbers": [[number or None, *row] for number, row in enumerate(ROWS)],
    "stray spaces": [[f" {c} " if isinstance(c, str) else c for c in row] for row in ROWS],
    "numbers as text": with_doses("1.234", "1,200.25", "-3"),
    "some numbers as text": with_doses(1.234, "1.200,25", -3),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_clean_table(form):
    path = workbook(Data=FORMS[form])
    assert_frame_equal(rw.read_table(path), EXPECTED, check_exact=True)
    assert_frame_equal(rw.read_table(path, columns=["Site"]), EXPECTED[["site"]])


def test_the_only_table_is_taken():
    path = workbook(Empty=[], Note=[["See Data"]], Data=ROWS, Lists=ROWS[:2], hidden=["Lists"])
    assert_frame_equal(rw.read_table(path), EXPECTED)


def test_several_tables_are_listed_and_one_can_be_chosen():
    path = workbook(Pilot=ROWS[:2], Main=ROWS)
    with pytest.raises(rw.InputError, match=r"'Pilot' and 'Main'.*sheet="):
        rw.read_table(path)
    for sheet in ("Main", "main", 2, "2"):
        assert_frame_equal(rw.read_table(path, sheet=sheet), EXPECTED)
    with pytest.raises(rw.InputError, match=r"no table 0.*counting from 1"):
        rw.read_table(path, sheet=0)


def test_skip_counts_the_sheets_own_rows():
    path = workbook(Data=[[], ["a", "b", "c"], *ROWS])
    assert_frame_equal(rw.read_table(path, skip=2), EXPECTED)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("<0.01", "numbers, but cell C4 of 'Data' in study.xlsx holds '<0.01'"),
        ("#DIV/0!", "cell C4 of 'Data' in study.xlsx holds '#DIV/0!', a spreadsheet error"),
        ("2.345", "cell C4 .* '2.345'.*decimal="),
        (datetime.date(2020, 5, 1), "cell C4 .* '2020-05-01'"),
    ],
)
def test_a_bad_cell_is_named_only_if_its_column_is_used(cell, message):
    table = rw.read_table(workbook(Data=[[], *([None, *r] for r in with_doses(1.234, cell, 0.5))]))
    assert select_columns(table, ["y"])["y"].tolist() == [0, 1, 1]
    with pytest.raises(rw.InputError, match=message):
        select_columns(table, ["dose"])
    repaired = table[table["y"] + table.index != 2]
    assert select_columns(repaired, ["dose"])["dose"].tolist() == [1.234, 0.5]


@pytest.mark.parametrize("decimal", [None, ","])
def test_true_numbers_never_become_thousands(decimal):
    rows = [["x", "typed"], [1.234, "12,5"], ["<0,01", "3,5"], [2.345, "4,5"]]
    table = rw.read_table(workbook(Data=rows), decimal=decimal).replace("<0,01", "0")
    assert select_columns(table, ["x"])["x"].tolist() == [1.234, 0, 2.345]


def test_kinds_of_cell():
    day, long = datetime.datetime(2020, 2, 29), 2**60
    rows = [["x", "flag", "day", "id"], [1.5, True, day, 7], ["#N/A", False, "NA", str(long)]]
    table = rw.read_table(workbook(Data=[*rows, ["NA", None, None, str(long + 1)]]))
    assert table["x"].isna().tolist() == [False, True, True]
    assert table["flag"].tolist() == [True, False, pd.NA]
    assert table["day"].tolist() == [day, pd.NaT, pd.NaT]
    assert table["id"].tolist() == [7, long, long + 1]


def test_verbatim_keeps_text_cells():
    table = rw.read_table(workbook(Data=[["id", "x"], ["007", 1.5], ["008", 2]]), verbatim=True)
    assert table.values.tolist() == [["007", "1.5"], ["008", "2"]]


def test_labels_keep_their_spelling():
    table = rw.read_table(workbook(Data=[["id", "x"], ["01", 1.5], [1, 2]]), labels="id")
    assert table["id"].tolist() == ["01", "1"]


def test_a_row_of_totals_is_left_out():
    with pytest.warns(rw.RocwiseWarning, match="last row"):
        assert_frame_equal(rw.read_table(workbook(Data=[*ROWS, ["Total", 1198.484]])), EXPECTED)
    with pytest.warns(rw.RocwiseWarning, match="counts as a case"):
        assert len(rw.read_table(workbook(Data=[*ROWS, ["Total", 5, "Pisa"]]))) == 4


@pytest.mark.parametrize("first", [1.1, "1.1"])
def test_ids_that_are_one_number_are_not_merged_as_labels(first):
    table = rw.read_table(workbook(Data=[["id", "y"], [first, 0], ["1.10", 1], ["2.5", 1]]))
    assert table["id"].tolist() == [1.1, 1.1, 2.5]
    with pytest.raises(rw.InputError, match="labels="):
        select_columns(table, ["id"], as_labels=["id"])


def test_a_dose_typed_with_the_other_mark_is_the_same_label():
    table = rw.read_table(workbook(Data=with_doses(0.5, "0,5", 2)))
    assert select_columns(table, ["dose"], as_labels=["dose"])["dose"].tolist() == [0.5, 0.5, 2]


def test_refusals():
    with pytest.raises(rw.InputError, match="is empty"):
        rw.read_table(workbook(Data=[]))
    with pytest.raises(rw.InputError, match="header but no rows"):
        rw.read_table(workbook(Data=ROWS[:1]))
    Path("cut.xlsx").write_bytes(Path(workbook(Data=ROWS)).read_bytes()[:2000])
    with pytest.raises(rw.InputError, match="cut short"):
        rw.read_table("cut.xlsx")
    book = openpyxl.load_workbook("study.xlsx")
    book.active["XFD1048576"] = 1
    book.save("vast.xlsx")
    with pytest.raises(rw.InputError, match="too many cells"):
        rw.read_table("vast.xlsx")
