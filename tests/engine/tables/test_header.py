import pytest

from simjury import SimjuryError
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import ANGLE, LENGTH, RATIO

WANTED = {
    "a": Quantity(LENGTH),
    "total_height": Quantity(LENGTH),
    "a_tol": Quantity(LENGTH, ("a_tolerance",)),
    "theta": Quantity(ANGLE),
    "S": Quantity(RATIO),
}


def measure(tmp_path, header, row="s1,600,3000,20"):
    (tmp_path / "m.csv").write_text(f"{header}\n{row}\n")
    return Measurements(tmp_path / "m.csv", WANTED)


@pytest.mark.parametrize(
    "header",
    [
        "Values,,,\nid,a (nm),total height (nm),a_tol (nm)",
        ",Sizes (nm),,\nid,a,total height,a_tol",
        ",Sizes in nm,,\nid,a,total height,a_tol",
        ",Sizes (um),,\nid,a (nm),total height (nm),a_tol (nm)",
        ",nm,nm,nm\nid,a,total height,a_tol",
        "id,a (nm),total,a\n,,height (nm),tol (nm)",
        ",,total,a\nid,a,height,tol\n,nm,nm,nm",
        "id,a,total,a_tol\n,(nm),height (nm),[nm]",
        "Beam,Measured,,Tolerance\nid,a,total height,a\n\n-,nm,nm,nm",
        "id,a (nm),total height (nm),a (nm)\n,value,,tolerance",
        "id,a,total height,a_tol\ns,in nm,in nm,in nm",
        "id a (nm) total_height [nm] a_tol (nm)",
    ],
)
def test_a_header_of_several_rows_reads_like_one(tmp_path, header):
    row = "s1,600,3000,20" if "," in header else "s1 600 3000 20"
    columns = measure(tmp_path, header, row).read()
    found = {name: column.values.item() for name, column in columns.items()}
    assert found == pytest.approx({"a": 600e-9, "total_height": 3e-6, "a_tol": 20e-9}, rel=1e-12, abs=0)


def test_a_group_in_a_text_file_does_not_rename_the_columns_after_it(tmp_path):
    table = measure(tmp_path, ",,Tolerance (nm),\nid,a (nm),a,theta", "s1,600,20,90")
    assert list(table.table) == ["id", "a (nm)", "a Tolerance (nm)", "theta"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (",,,theta\nid,a (nm),total height (nm),by eye", "'theta' stands over 'by eye'"),
        (",Left,,Right\nid,a (nm),total height (nm),a (nm)", "2 columns for a"),
        ("id,a,total height,theta\n,nm,nm,gon", "theta has the unit 'gon'"),
    ],
)
def test_a_header_that_cannot_be_joined_with_certainty_is_refused(tmp_path, header, message):
    with pytest.raises(SimjuryError, match=message):
        measure(tmp_path, header).read()


def test_headings_with_spaces_between_spaces_are_not_put_over_the_wrong_columns(tmp_path):
    with pytest.raises(SimjuryError, match="more words than its rows have cells"):
        measure(tmp_path, "beam id theta a_nm", "1 90 600")
