import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.engine.space.variables import Input
from simjury.engine.tables import delimited, files
from simjury.engine.tables.points import read_points

INPUTS = {"a": Input(0, 1), "L0": Input(0, 1, unit="mm")}
ROWS = [[0.5, 2.0], [0.25, -1500.0]]


def read(tmp_path, content, inputs=INPUTS):
    (tmp_path / "p.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(tmp_path / "p.csv", inputs).frame


@pytest.mark.parametrize(
    "content",
    [
        "a,L0\n0.5,2\n0.25,-1500\n",
        "\ufeffa,L0\r\n0.5,2\r\n0.25,-1.5E+03",
        "a,L0\r0.5,2\r0.25,-1500\r",
        "a;L0\n0,5;2\n0,25;\N{MINUS SIGN}1500,0\n",
        'a,L0\n"0,5",2\n"0,25",-1500\n',
        "A\tl0 (mm)\n0.5\t2\n0.25\t-1500\n",
        "# a    L0\n 0.5    2\n 0.25  -1500\n",
        "Sweep of a and L0\n\nid,L0 [mm], a ,note\ns1,2,0.5,fine\n,,,\n\ns2, -1500 ,0.25,\n  \n",
        "a,L0\n-,[mm]\n0.5,2\n0.25,-1500\n",
        "sep=;\na;L0;\n0.5;2;\n0.25;-1500;\n",
        "a,L0\n0.5,2,\n0.25,-1500,\n",
        'a,L0\n0.5,2\n0.25,"-1,500.0"\n',
        "a;L0\n0,5;2\n0,25;-1.500,0\n",
        "a;L0\n0,5;\uff12\uff0c0\n0,25;-1\xa0500\n",
        "```csv\na,L0\n0.5,2\n0.25,-1500\n```\n",
        "Messung f\xfcr Proben\na;L0\n0,5;2\n0,25;-1500\n".encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    frame = read(tmp_path, content)
    assert list(frame) == ["a", "L0"]
    assert frame.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,L1\n1,2\n", "no column 'L0'"),
        ("", "is empty"),
        ("a,L0,a\n1,2,3\n", "2 columns for a"),
        ("a,L0 (um)\n1,2\n", "L0 is in um, but must be in mm"),
        ("title\na,L0\n1,2\n\n1,x\n", r"row 2 \(line 5\): L0 = 'x' is not a finite number"),
        ("a,L0\n-,um\n1,2\n", "L0 is in um, but must be in mm"),
        ("a,L0\n1,\n", "row 1 .*L0 is empty"),
        ("a,L0\n1,inf\n", "not a finite number"),
        ("a,L0\nTRUE,2\n", "not a finite number"),
        ("a,L0\n0,5,2,5\n", "line 2: more cells"),
        ("a,L0\n1,2\n0,5,2\n", "line 3: more cells"),
        ("a,L0\n1,2\n0,5,2,5\n", "line 3: more cells"),
        ('a,L0\n1,"1,500"\n', "may be thousands"),
        ("a;L0\n0,5;1,500.5\n", "other numbers have a point"),
        ("a,L0\n1,1.500.25\n", "not a finite number"),
        ("a;L0\n1;1.500\n", "may be thousands"),
        ("a;L0\n0,5;1.500\n", "other numbers have a point"),
        ("a;L0\n0,5;1.000\n", "other numbers have a point"),
        ("a,L0\n1,2\n".encode("utf-16"), "save it as CSV"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_the_place(tmp_path, content, message):
    with pytest.raises(SimjuryError, match=message):
        read(tmp_path, content)


def test_too_many_rows_or_bytes_are_refused_from_a_pipe_too(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_MOST_LINES", 3)
    monkeypatch.setattr(files, "_MOST_BYTES", 30)
    assert len(read(tmp_path, "a,L0\n" + "1,2\n" * 3)) == 3
    with pytest.raises(SimjuryError, match="more than 3 rows"):
        read(tmp_path, "a,L0\r" + "1,2\r" * 4)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe := io.BytesIO(b"a,L0\n" + b"1,2\n" * 100)))
    with pytest.raises(SimjuryError, match="larger than"):
        read_points("-", INPUTS)
    assert pipe.tell() == 31


def test_one_column_may_have_decimal_commas(tmp_path):
    assert read(tmp_path, "a\n0,5\n1\n", {"a": Input(0, 1)})["a"].tolist() == [0.5, 1]


def test_a_ratio_may_be_headed_as_people_write_it(tmp_path):
    inputs = {"a_b": Input(0, 1), "L0_b": Input(0, 1)}
    assert read(tmp_path, "L0 b,a/b\n1,2\n", inputs).to_dict("list") == {"a_b": [2], "L0_b": [1]}


def test_names_that_differ_only_in_case_are_not_confused(tmp_path):
    inputs = {"r": Input(0, 1), "R": Input(0, 1)}
    assert read(tmp_path, "R,r\n1,2\n", inputs).to_dict("list") == {"r": [2], "R": [1]}
    with pytest.raises(SimjuryError, match="no column 'r'"):
        read(tmp_path, "R\n1\n", inputs)


@given(rows=st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 2), min_size=1), separator=st.sampled_from(",;\t"))
def test_numbers_survive_a_file_exactly(tmp_path_factory, rows, separator):
    content = pd.DataFrame([*rows, (0.5, 0.5)], columns=["a", "L0"]).to_csv(
        sep=separator, decimal=".,"[separator == ";"]
    )
    assert read(tmp_path_factory.getbasetemp(), content).to_numpy()[:-1].tolist() == [list(row) for row in rows]


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        np.array(ROWS),
        {"L0": [2, -1500], "a": [0.5, 0.25]},
        [{"a": 0.5, "L0": 2}, {"L0": -1500, "a": 0.25}],
        pd.DataFrame({"id": ["p", "q"], "L0": [2, -1500], "a": [0.5, 0.25]}, index=[7, 3]),
    ],
)
def test_python_tables_of_any_usual_kind_are_accepted(source):
    assert read_points(source, INPUTS).frame.to_numpy().tolist() == ROWS


def read_fixed(tmp_path, heading, cell):
    (tmp_path / "p.csv").write_text(f"a,{heading}\n0.5,{cell}\n")
    return read_points(tmp_path / "p.csv", {"a": Input(0, 1)}, optional=["theta_deg", "nu", "friction"]).frame


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("theta (deg)", 90),
        ("Theta [°]", 90),
        ("θ / degrees", 90),
        ("theta°", 90),
        ("THETA_DEG", 90),
        ("theta_deg (deg)", 90),
        ("theta\n,deg", 90),
        ("theta", "90°"),
        ("theta (rad)", np.pi / 2),
        ("theta_rad", np.pi / 2),
    ],
)
def test_a_name_that_ends_in_a_unit_may_be_written_with_any_unit_of_that_kind(tmp_path, heading, cell):
    assert read_fixed(tmp_path, heading, cell).to_dict("list") == {"a": [0.5], "theta_deg": [pytest.approx(90)]}


@pytest.mark.parametrize(
    ("heading", "message"),
    [
        ("theta", r"has no unit; .*'theta \(deg\)'"),
        ("theta (mm)", "not one of angle"),
        ("theta_deg (rad)", "is in deg and in rad"),
        ("theta (deg),theta_deg", "2 columns for theta_deg"),
        ("nu (%)", "has the unit '%'"),
        ("keel angle (deg)", "may hold theta_deg"),
        ("Poisson's ratio", "may hold nu"),
        ("FrictionCoefficient", "may hold friction"),
    ],
)
def test_a_column_that_may_hold_a_fixed_quantity_is_never_ignored(tmp_path, heading, message):
    with pytest.raises(SimjuryError, match=message):
        read_fixed(tmp_path, heading, 30)


@pytest.mark.parametrize("heading", ["number", "theta_tol (deg)", "A (mm)", "length (µm)"])
def test_a_column_that_only_resembles_a_name_is_ignored(tmp_path, heading):
    assert list(read_fixed(tmp_path, heading, 30)) == ["a"]


def test_a_unit_that_we_do_not_know_is_part_of_a_name_too_and_its_case_counts(tmp_path):
    inputs = {"speed_m_s": Input(0, 1), "P_mW": Input(0, 1), "T": Input(0, 1, unit="K")}
    assert read(tmp_path, "speed (m/s),P [mW],T (K)\n1,2,3\n", inputs).to_numpy().tolist() == [[1, 2, 3]]
    with pytest.raises(SimjuryError, match="no column 'P_mW'"):
        read(tmp_path, "speed (m/s),P [MW],T (K)\n1,2,3\n", inputs)


MICRO = ["\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}", "u"]


@pytest.mark.parametrize("unit", ["m", "s", "g/l"])
@pytest.mark.parametrize("own", MICRO)
def test_all_spellings_of_micro_are_one_prefix(tmp_path, own, unit):
    contents = [f"x ({micro}{unit})\n2\n".encode() for micro in MICRO]
    for content in [*contents, f"x\n\N{MICRO SIGN}{unit}\n2\n".encode("cp1252")]:
        assert read(tmp_path, content, {"x": Input(0, 1, unit=own + unit)})["x"].tolist() == [2]


MASKED = np.ma.array([1.0, 2.0], mask=[False, True])


@pytest.mark.parametrize("points", [{"a": MASKED, "b": 1}, {"a": np.ma.masked, "b": 1}, [MASKED, MASKED]])
def test_a_masked_element_is_an_empty_cell(points):
    with pytest.raises(SimjuryError, match="is empty"):
        read_points(points, dict.fromkeys("ab", Input(0, 2)))
