import pandas as pd
import pytest
from openpyxl import Workbook

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.references import Reference, read_references


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "scans").mkdir()
    for name in ("scans/a1.txt", "scans/a2.txt", "scans/b[1].txt", "al.csv", "steel.csv", "indents.csv"):
        (tmp_path / name).touch()
    return tmp_path.resolve()


def read(lab, text):
    (lab / "table.csv").write_text(text)
    return read_references(lab / "table.csv")


def wanted(lab):
    return [
        Reference(
            "al", ((lab / "scans/a1.txt", 2.942), (lab / "scans/a2.txt", 2.942)), lab / "al.csv", "ksi", "true", 69
        ),
        Reference("steel", ((lab / "scans/b[1].txt", 10),), lab / "steel.csv"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "scan,load,tensile,stress_unit,kind,E (GPa)\n"
        "scans/a*.txt,2.942 N,al.csv,ksi,true,69\nscans/b[1].txt,10 N,steel.csv",
        "Lab 2\n\nScan;Load (N);Tensile;Stress unit;Kind;E [MPa]\nscans\\a1.txt;2,942;al.csv;KSI;;\n;;;;;\n"
        "Scans\\A2.TXT;2,942;;;TRUE;69000\nscans\\b[1].txt;10;.\\steel.csv;;;",
        "material,scan,load,tensile,unit,kind,E_GPa\nal,scans/a1.txt,2.942N,,,true,69\n"
        "steel,scans/b*,10 N,steel.csv\nAL.,scans/a2.txt,2.942 N,al.csv,ksi,true,69.0",
    ],
)
def test_every_way_of_writing_the_table_gives_the_same_references(lab, text):
    assert read(lab, text) == wanted(lab)


def test_a_workbook_and_a_data_frame_are_read_alike(lab, monkeypatch):
    rows = [["scan", "load (N)", "tensile", "stress_unit", "kind", "E (GPa)"]]
    rows += [["scans/a?.txt", 2.942, "al.csv", "ksi", True, 69], ["scans/b*", 10, "steel.csv", None, None, None]]
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(lab / "table.xlsx")
    assert read_references(lab / "table.xlsx") == wanted(lab)
    monkeypatch.chdir(lab)
    assert read_references(pd.DataFrame(rows[1:], columns=rows[0])) == wanted(lab)


def test_merged_cells_serve_every_row_and_a_load_between_two_others_is_no_mean(lab):
    book = Workbook()
    book.active.append(["material", "scan", "load", "tensile"])
    book.active.append([None, None, "HV", None])
    for row in (["al", "scans/a1.txt", 1, "al.csv"], ["steel", "scans/a2.txt", 3, "steel.csv"], [None, "scans/b*", 2]):
        book.active.append(row)
    book.active.merge_cells("D4:D5")
    book.save(lab / "table.xlsx")
    _, steel = read_references(lab / "table.xlsx")
    assert [load for _, load in steel.scans] == pytest.approx([3 * 9.80665, 2 * 9.80665])


def test_a_pattern_passes_over_the_table_and_the_curves_and_indents_need_no_load(lab):
    (lab / "steel.csv").unlink()
    assert read(lab, "scan,tensile\n*.csv,al.csv") == [Reference("al", ((lab / "indents.csv", None),), lab / "al.csv")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,scans/*.txt,HV1,steel.csv", "a1.txt is listed already, in .*row 1"),
        ("x,scans/c.txt,HV1,steel.csv", "there is no file 'scans/c.txt'"),
        ("x,scans,HV1,steel.csv", "is a folder"),
        ("x,al.csv,HV1,steel.csv", "not a scan"),
        ("x,scans/a2.txt,HV1,*.csv", "matches several files"),
        ("x,scans/a2.txt,HV1", "has no tensile file"),
        ("x,,,steel.csv", "has no scan"),
        ("Al,scans/a2.txt,HV1,steel.csv", "tensile is .*steel.csv, but the same material has .*al.csv in .*row 1"),
        (",scans/a2.txt,HV1,al.csv,,70", "E_GPa is 70.0, but"),
        ("Al,scans/a2.txt,9.81", "has no unit"),
        ("Al,scans/a2.txt", "the load is empty"),
        ("Al,scans/a2.txt,HV1,,real", "'true' or 'engineering'"),
        ("x,scans/a2.txt,HV1,steel.csv,,200000", "E in GPa must lie"),
    ],
)
def test_a_fault_is_refused_by_its_row(lab, row, message):
    with pytest.raises(SimjuryError, match=rf"row 2 \(line 3\): .*{message}"):
        read(lab, f"material,scan,load,tensile,kind,E (GPa)\nAl,scans/a1.txt,HV1,al.csv,,69\n{row}")


@pytest.mark.parametrize(("text", "message"), [("scan,load", "no column 'tensile'"), ("scan,tensile", "no references")])
def test_a_table_without_references_is_refused(lab, text, message):
    with pytest.raises(SimjuryError, match=message):
        read(lab, text)
