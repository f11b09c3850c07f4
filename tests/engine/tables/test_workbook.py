import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from simjury import SimjuryError
from simjury.engine.space.variables import Input
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.points import read_points
from simjury.engine.tables.units import ANGLE, LENGTH, TEXT

INPUTS = {"a": Input(0, 1), "L0": Input(0, 1, unit="mm")}
LAB = {"a": Quantity(LENGTH), "b": Quantity(LENGTH), "theta": Quantity(ANGLE), "shape": Quantity(TEXT)}
OLD_XLS = Path(__file__).with_name("old.xls")  # written by xlwt, which saves formulas without their values


def workbook(path, merges=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    book.save(path)
    return path


def test_the_table_is_found_under_a_title_on_any_sheet_and_its_numbers_are_exact(tmp_path):
    rows = [[], [None, "Sweep"], [None, "L0", "A"], [None, "mm"], [None, 1.5, 1 / 3], [], [None, 1500, "1.250"]]
    path = workbook(tmp_path / "p.xlsx", notes=[["about a"]], blank=[], data=rows)
    table = read_points(path, INPUTS)
    assert table.frame.to_numpy().tolist() == [[1 / 3, 1.5], [1.25, 1500]]
    assert table.name_row(1) == f"{path}#data, row 2 (line 7)"


def test_of_two_sheets_with_tables_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "p.xlsx", one=[["a", "L0"], [1, 2]], two=[["a", "L0"], [3, 4]])
    with pytest.raises(SimjuryError, match="sheets 'one' and 'two'"):
        read_points(path, INPUTS)
    assert read_points(f"{path}#two", INPUTS).frame.to_numpy().tolist() == [[3, 4]]
    with pytest.raises(SimjuryError, match="did you mean 'two'"):
        read_points(f"{path}#twoo", INPUTS)


@pytest.mark.parametrize("cell", ["#DIV/0!", True, datetime.date(2020, 5, 1)])
def test_an_error_a_truth_value_or_a_date_is_no_number(tmp_path, cell):
    with pytest.raises(SimjuryError, match=r"row 1 \(line 2\): L0 = '.+' is not a finite number"):
        read_points(workbook(tmp_path / "p.xlsx", one=[["a", "L0"], [1, cell]]), INPUTS)


def test_a_damaged_workbook_or_another_archive_is_refused(tmp_path):
    path = workbook(tmp_path / "p.xlsx", one=[["a", "L0"], [1, 2]])
    path.write_bytes(path.read_bytes()[:900])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("p.csv", "a,L0\n1,2\n")
    for bad in (path, tmp_path / "other.zip"):
        with pytest.raises(SimjuryError, match="not an xlsx or xls workbook, or is damaged"):
            read_points(bad, INPUTS)


def test_a_cell_that_shows_two_percent_is_not_read_as_a_hundredth_of_that(tmp_path):
    path = workbook(tmp_path / "p.xlsx", one=[["a (%)"], [0.02]])
    wanted = {"a": Quantity(LENGTH.or_percent())}
    assert Measurements(path, wanted).read()["a"].values == pytest.approx([0.0002])
    book = openpyxl.load_workbook(path)
    book.active["A2"].number_format = "0%"
    book.save(path)
    with pytest.raises(SimjuryError, match="shown as a percentage"):
        Measurements(path, wanted).read()


def rewrite(path, old, new):
    """Change the XML of the first sheet, to get what another program would have saved."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ([["a (um)", "b (um)", "theta", "shape"], [1, 2, 90, "bar"], [3, 4]], ["C2:C3", "D2:D3"]),
        (
            [["Sizes (um)", None, "theta", "shape"], ["a", "b"], [1, 2, 90, "bar"], [3, 4, 90, "bar"]],
            ["A1:B1", "C1:C2"],
        ),
        ([["a", "b", "theta", "shape"], ["um"], [1, 2, 90, "bar"], [3, 4, 90, "bar"]], ["A2:B2", "C1:C2", "D1:D2"]),
        ([["Beams"], ["a (um)", "b (um)", "theta", "shape"], [1, 2, 90, "bar"], [3, 4, 90, "bar"]], ["A1:F1"]),
        (  # cells that are merged only to look wider or taller
            [["a (um)", None, "b (um)", "theta", "shape"], [1, None, 2, 90, "bar"], [], [3, None, 4, 90, "bar"]],
            ["A1:B1", "A2:B3", "A4:B4", "C2:C3", "D2:D3", "E2:E3"],
        ),
    ],
)
def test_merged_cells_read_as_they_look(tmp_path, rows, merges):
    table = Measurements(workbook(tmp_path / "p.xlsx", merges, one=rows), LAB)
    columns = table.read()
    assert [*columns["a"].values, *columns["b"].values] == pytest.approx([1e-6, 3e-6, 2e-6, 4e-6])
    assert columns["theta"].values.tolist() == [90, 90]
    assert table.text("shape") == ["bar", "bar"]


@pytest.mark.parametrize(
    ("last", "merges", "message"),
    [
        ([3, 4], ["B3:C3"], "line 3: 'theta' is merged with the cell on its left"),
        ([None, None, None, "more"], ["A2:A3", "B2:B3", "C2:C3"], "line 3: .* merged with the row above"),
    ],
)
def test_a_merged_cell_with_two_meanings_is_refused(tmp_path, last, merges, message):
    rows = [["a (um)", "b (um)", "theta", "note"], [1, 2, 90, "first"], last]
    with pytest.raises(SimjuryError, match=message):
        Measurements(workbook(tmp_path / "p.xlsx", merges, one=rows), LAB)


@pytest.mark.parametrize(
    "rows",
    [
        [["a (um)", "theta"], [1, 90], [2, "=45*2"]],
        [["a (um)", "shape"], [1, "bar"], [2, "=B2"]],
        [["a (um)", "theta"], [1, 90], ["=A2", "=B2"]],
        [["a (um)", '="theta"'], [1, 90]],
    ],
)
def test_a_formula_with_no_saved_value_is_never_an_empty_cell(tmp_path, rows):
    with pytest.raises(SimjuryError, match="is a formula with no saved value"):
        Measurements(workbook(tmp_path / "p.xlsx", one=rows), LAB)


def test_a_formula_gives_its_saved_value_unless_that_is_a_placeholder(tmp_path):
    def saved_as(value):
        path = workbook(tmp_path / "p.xlsx", one=[["a (um)", "theta"], [1, "=45*2"]])
        return rewrite(path, b"><f>45*2</f><v />", value)

    assert Measurements(saved_as(b"><f>45*2</f><v>90</v>"), LAB).read()["theta"].values.tolist() == [90]
    assert Measurements(saved_as(b' t="str"><f>""</f><v></v>'), LAB).text("theta") == [""]
    with pytest.raises(SimjuryError, match="no saved value"):
        Measurements(saved_as(b"><f>45*2</f><v>0</v>"), LAB)


def test_formulas_in_other_columns_do_no_harm(tmp_path):
    rows = [["a", "L0", "ratio"], [1, 2, "=A2/B2"], [None, None, "=A3/B3"]]
    assert read_points(workbook(tmp_path / "p.xlsx", one=rows), INPUTS).frame.to_numpy().tolist() == [[1, 2]]


def test_an_error_is_no_text(tmp_path):
    table = Measurements(workbook(tmp_path / "p.xlsx", one=[["a (um)", "shape"], [1, "#N/A"]]), LAB)
    with pytest.raises(SimjuryError, match="shape = '#N/A' is a spreadsheet's error"):
        table.text("shape")


def test_an_old_xls_workbook_is_read_by_the_same_rules():
    assert read_points(f"{OLD_XLS}#merged", INPUTS).frame.to_numpy().tolist() == [[0.5, 2], [0.25, 2]]
    with pytest.raises(SimjuryError, match="no saved value"):
        read_points(f"{OLD_XLS}#formula", INPUTS)
