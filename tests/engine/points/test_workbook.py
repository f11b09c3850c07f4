import datetime
import zipfile

import openpyxl
import pytest

from simjury import SimjuryError
from simjury.engine.points.measurements import Measurements, Quantity
from simjury.engine.points.table import read_points
from simjury.engine.points.units import LENGTH
from simjury.engine.variables import Input

INPUTS = {"a": Input(0, 1), "L0": Input(0, 1, unit="mm")}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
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
