"""All specimens here are synthetic."""

import csv
import io
import os
import re
import subprocess
from functools import partial
from xml.etree import ElementTree

import pandas as pd
import pytest
from commands import COMMAND
from commands import simjury as command

import simjury
from simjury.cli.messages import with_options

K = "K_IC_MPa_sqrt_m"
CLEAN = (
    "id,a (nm),b (um),w (um),L0 (um),L1 (um),P (mN),note\n"
    "007,620,2.05,3.1,0.55,8.4,0.59,=A1\n"
    "1e3,710,2.4,2.6,0.7,9.2,0.5,-3\n"
)
GERMAN = (
    "Biegebalken für Charge 3;;;\r\n\r\nProbe;a (µm);b (nm);w [um];L0 (nm);L1 (µm);P (µN);Prüfer\r\n"
    "1;0,62;2050;3,1;550;8,4;590;Jürgen\r\n2;0,71;2400;2,6;700;9,2;500;1,50\r\n;;;;;;;\r\n"
)

toughness = partial(simjury.toughness, shape="pentagon")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    return tmp_path


def test_the_users_columns_come_first_as_text_and_nothing_heavy_is_imported(folder):
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    options = ["--shape", "pentagon", "--tolerance", "P=2%", "--nu", "0,25"]
    finished = command("toughness", "clean.csv", *options, cwd=folder, env=traced)
    rows = list(csv.reader(io.StringIO(finished.stdout)))
    assert [",".join(row[:8]) for row in rows] == CLEAN.replace("=A1", "'=A1").splitlines()
    twin = toughness(folder / "clean.csv", tolerances={"P": "2%"}, nu=0.25)
    assert twin[["id", "note", "a (nm)"]].to_numpy().tolist() == [["007", "=A1", 620], ["1e3", "-3", 710]]
    assert rows[0] == list(twin.columns)
    assert [float(row[8]) for row in rows[1:]] == pytest.approx(twin[K].tolist(), rel=1e-5)
    assert with_options(twin.attrs["summary"]) in finished.stderr
    for fact in (
        f"mean {twin[K].mean():.4g}",
        "theta = 45 deg, nu = 0.25",
        "2% (median)",
        "elastic bulk",
        "sharp",
        "bridges",
        "isotropic",
    ):
        assert fact in finished.stderr
    imported = set(re.findall(r"\| +(\w+)", finished.stderr))
    assert "pandas" in imported
    assert not imported & {"ray", "jax", "gmsh", "zarr", "scipy", "matplotlib"}


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_another_locale_gives_the_same_numbers_and_keeps_its_text(folder, encoding):
    arguments = [*COMMAND, "toughness", "-", "--theta", "45"]
    output = subprocess.run(arguments, input=GERMAN.encode(encoding), capture_output=True).stdout
    table = pd.read_csv(io.BytesIO(output), encoding=encoding)
    assert table[K].tolist() == pytest.approx(toughness(folder / "clean.csv")[K].tolist(), rel=1e-5)
    assert table["Prüfer"].tolist() == ["Jürgen", "1,50"]


def test_a_workbook_and_a_frame_give_the_same_numbers_as_the_text(folder):
    frame = pd.read_csv(folder / "clean.csv", dtype={"id": str}).set_axis(["p", "q"])
    frame.to_excel(folder / "book.xlsx", index=False, startrow=2, startcol=1)
    text, book, twin = map(toughness, (folder / "clean.csv", folder / "book.xlsx", frame))
    assert text[K].tolist() == book[K].tolist() == twin[K].tolist()
    assert book["id"].tolist() == ["007", "1e3"]
    pd.testing.assert_frame_equal(twin.iloc[:, :8], frame, check_column_type=False)


def test_results_can_be_read_again_and_no_column_is_lost(folder):
    (first := toughness(folder / "clean.csv")).to_csv(folder / "results.csv", index=False)
    with pytest.warns(RuntimeWarning, match="now end in _old"):
        again = simjury.toughness(folder / "results.csv", theta=90)
    assert again[f"{K}_old"].astype(float).tolist() == first[K].tolist()
    assert (again[K] > first[K]).all()  # a keel stiffens the beam


def test_the_template_runs_as_it_is_and_is_never_overwritten(tmp_path):
    table, drawing = command("toughness", "--template", tmp_path / "lab").stdout.splitlines()
    assert simjury.toughness(table)["validity"].tolist() == ["valid"] * 3
    assert {"a", "b", "w", "L0", "L1", "P", "total_height", "tilt"} <= set(
        ElementTree.parse(drawing).getroot().itertext()
    )
    with pytest.raises(simjury.SimjuryError, match="already exists"):
        simjury.toughness_template(tmp_path / "lab")


def test_the_plot_shows_the_batch_in_the_format_of_its_name(folder):
    table = toughness(folder / "clean.csv", yield_stress="1 GPa", plot=folder / "batch.svg")
    assert {"conditional", f"mean {table[K].mean():.4g}"} <= set(
        ElementTree.parse(folder / "batch.svg").getroot().itertext()
    )
    toughness(table.iloc[:1, :7], plot=folder / "one.PNG")
    assert (folder / "one.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_load_in_the_wrong_unit_is_named_and_spoils_neither_summary_nor_plot(folder):
    (folder / "slip.csv").write_text(CLEAN + "x,650,2.2,2.9,0.6,8.8,540,\n")
    with pytest.warns(RuntimeWarning, match=r"row 3 \(line 4\): K_IC = .* left out of the summary"):
        table = toughness(folder / "slip.csv", plot=folder / "batch.svg")
    mean = f"mean {toughness(folder / 'clean.csv')[K].mean():.4g}"
    assert table["in_summary"].tolist() == ["yes", "yes", "no"]
    assert mean in table.attrs["summary"]
    assert "left out     row 3" in table.attrs["summary"]
    assert mean in set(ElementTree.parse(folder / "batch.svg").getroot().itertext())


def test_a_batch_with_no_majority_has_no_mean(folder):
    (folder / "slip.csv").write_text(CLEAN.replace("0.59", "590"))
    with pytest.warns(RuntimeWarning, match="left out of the summary"):
        table = toughness(folder / "slip.csv", plot=folder / "batch.svg")
    assert "no mean" in table.attrs["summary"]
    assert not any(text.startswith("mean") for text in ElementTree.parse(folder / "batch.svg").getroot().itertext())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give either a table"),
        ("bare.csv", "bare.csv, row 1 (line 2): a has no unit"),
        ("clean.csv", "row 1 (line 2): the section is not stated"),
        ("clean.csv --tolerance a", "NAME=VALUE"),
        ("clean.csv --tolerance L=1%", "nothing of that name is measured"),
        ("clean.csv --yield-stress 7", "--yield-stress: '7' has no unit"),
        ("clean.csv --plot clean.csv", "must end in .svg"),
        ("clean.csv --plot absent/batch.svg", "choose a folder that exists"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2(folder, arguments, message):
    (folder / "bare.csv").write_text(CLEAN.replace("a (nm)", "a"))
    finished = command("toughness", *arguments.split(), cwd=folder)
    assert (finished.returncode, finished.stdout, len(finished.stderr.splitlines())) == (2, "", 1)
    assert message in finished.stderr
