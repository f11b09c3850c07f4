import pytest

from simjury import SimjuryError
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import FORCE, LENGTH, TEXT

WANTED = {"a": Quantity(LENGTH, ("notch_depth",)), "P": Quantity(FORCE)}


def measure(tmp_path, content):
    (tmp_path / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Measurements(tmp_path / "m.csv", WANTED)


@pytest.mark.parametrize(
    "content",
    [
        "a (nm),P (mN)\n350,0.5\n1250,2\n",
        "Versuch 3: a, P\n;\nP [µN];a [µm];\n500;0,35;\n2000,0;1,25;\n",
        "Probe f\xfcr;a (\xb5m);P (mN)\nx;0,35;0,5\ny;1,25;2\n".encode("cp1252"),
        "a (um);P (uN)\n350 nm;500\n1,250;2000\n",
        "A (UM)\tP (MN)\n0.35\t0.5\n1.25\t2\n",
        "a_nm,P / mN,A (um2)\n350,0.5,7\n1250,2,7\n",
        "Notch depth in nm,P N\n350,0.0005\n1250,2e-3\n",
        "a,P\n[nm],mN\n350,0.5\n1250,2\n",
        "a (nm),P (mN)\n-,mN\n350,0.5\n1250,2\n",
        "a,P (mN)\n350 nm,500 uN\n1.25µm,2\n",
        '"a\n(nm)","P\n(mN)"\n350,0.5\n1250,2\n',
        'A 6" wafer,"cut\na (nm),P (mN)\n350,0.5\n1250,2\n',
    ],
)
def test_units_may_stand_wherever_people_put_them(tmp_path, content):
    columns = measure(tmp_path, content).read()
    assert columns["a"].values == pytest.approx([350e-9, 1250e-9], rel=1e-12, abs=0)
    assert columns["P"].values == pytest.approx([5e-4, 2e-3], rel=1e-12)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,P (mN)\n350 nm,1\n400,1\n", r"row 2 \(line 3\): a has no unit; .*'a \(nm\)'"),
        ("a (mN),P (mN)\n350,1\n", "row 1 .*a has the unit 'mN', which is not one of length"),
        ("a (nm),P (MN)\n350,1\n", "M is mega"),
        ("a (nm),P (mN)\num,mN\n350,1\n", "has the unit 'um' under it"),
        ("a (nm),a (um),P (mN)\n350,0.35,1\n", "2 columns for a"),
        ("a (nm),P (mN)\n3_50,1\n", "'3_50' is not a finite number"),
        ("a (nm);P (mN)\n1.250;2\n", "may be thousands"),
        ("a (nm);P (mN)\n1.250 nm;0,5\n", "other numbers have a point"),
        ("id,a (nm),P (mN)\nx,350,1\nMean,350,1\n", r"row 2 \(line 3\): 'Mean' sums up other rows"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place(tmp_path, content, message):
    with pytest.raises(SimjuryError, match=message):
        measure(tmp_path, content).read()


def test_other_columns_keep_their_text_and_their_headings(tmp_path):
    table = measure(tmp_path, '#;a;x;x;;P;run #\n;nm;K;;;mN\n007;1,50;1,10;NA;"a;""b""\nc";2;1e5\n')
    table.read()
    assert list(table.table.columns) == ["#", "a (nm)", "x (K)", "x", "", "P (mN)", "run #"]
    assert table.table.to_numpy().tolist() == [["007", "1.50", "1,10", "NA", 'a;"b"\nc', "2", "1e5"]]


def test_a_text_column_is_read_as_trimmed_words_and_left_out_of_the_numbers():
    quantities = {"a": Quantity(LENGTH), "shape": Quantity(TEXT), "note": Quantity(TEXT)}
    table = Measurements({"a (nm)": [1, 2, 3], "Shape": [" pentagon ", None, "n/a"]}, quantities)
    assert table.text("shape") == ["pentagon", "", ""]
    assert table.text("note") == ["", "", ""]
    assert list(table.read()) == ["a"]
