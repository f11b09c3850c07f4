import io
import json
import subprocess
import sys
from dataclasses import replace

import commands
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simjury
from simjury.problems.indentation import stress_strain
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.scan.reading import read_scan

STRAINS = np.linspace(0.02, 0.2, 10)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return simjury.imprint_example(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def scans(lab):
    return {name: read_scan(lab / f"{name}.txt") for name in ("unknown-1", "unknown-2", "steel-1")}


@pytest.mark.parametrize("metal", ["aluminium", "steel", "unknown"])
def test_the_curve_of_a_scan_with_a_true_scale_is_close_and_inside_its_band(lab, metal):
    scan, true = read_scan(lab / f"{metal}-1.txt"), pd.read_csv(lab / f"{metal}-tensile.csv")
    found = simjury.imprint(replace(scan, dx=scan.dx / 1.015, dy=scan.dy / 1.015), "HV1")
    stress, lower, upper = (
        np.interp(STRAINS, found.curve["strain"], found.curve[name]) for name in found.curve.columns[1:]
    )
    expected = np.interp(STRAINS, *true.to_numpy().T)
    assert np.abs(stress / expected - 1).mean() < 0.034
    assert ((lower < expected) & (expected < upper)).all()
    assert np.mean((upper - lower) / stress) / 2 < 0.1
    assert found.E_GPa.lower < true.iloc[1, 1] / true.iloc[1, 0] / 1000 < found.E_GPa.upper
    assert 2.7 < 9.807 * found.hardness_HV.value / np.interp(0.08, *true.to_numpy().T) < 3.3  # Tabor's rule
    assert not found.flags


def test_the_command_prints_the_functions_curve_draws_it_and_needs_no_heavy_library(lab, tmp_path):
    arguments = ["imprint", str(lab / "unknown-1.txt"), "--load", "1 kgf"]
    timed = subprocess.run(
        [sys.executable, "-X", "importtime", *commands.COMMAND[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"ray", "jax", "gmsh", "numba", "zarr", "matplotlib"}
    table, found = pd.read_csv(io.StringIO(timed.stdout)), simjury.imprint(lab / "unknown-1.txt", "9.80665 N")
    assert list(table) == ["strain", "stress_MPa", "lower_MPa", "upper_MPa"]
    assert table.to_numpy() == pytest.approx(found.curve.to_numpy(), rel=1e-4)
    assert f"{found.hardness_HV.value:.0f} HV" in timed.stderr
    shown = json.loads(commands.simjury(*arguments, "--json", "--plot", tmp_path / "a.svg").stdout)
    assert shown["yield_MPa"] == pytest.approx(found.yield_MPa._asdict())
    assert "unknown-1.txt" in (tmp_path / "a.svg").read_text()


def test_stresses_follow_the_load_and_repeats_are_pooled(scans):
    one, double = (simjury.imprint(scans["unknown-1"], load) for load in ("HV1", "HV2"))
    assert double.curve.iloc[:, 1:].to_numpy() == pytest.approx(2 * one.curve.iloc[:, 1:].to_numpy())
    with pytest.warns(RuntimeWarning, match="left out, as at odds with the others: scan 2"):
        pooled = simjury.imprint([scans["unknown-1"], scaled(scans["unknown-1"], 1.2), scans["unknown-2"]], "HV1")
    assert pooled.pooled == ("scan 1", "scan 3")
    assert pooled.yield_MPa.value == pytest.approx(one.yield_MPa.value, rel=0.05)


def scaled(scan, factor, heights=1.0):
    return replace(scan, heights=factor * heights * scan.heights, dx=factor * scan.dx, dy=factor * scan.dy)


def test_a_size_effect_is_flagged_and_the_largest_imprint_is_used(scans):
    small = scaled(scans["unknown-1"], 0.5)
    assert len(simjury.imprint([small, scans["unknown-2"]], ["HV0.25", "HV1"]).pooled) == 2
    with pytest.warns(RuntimeWarning, match="hardness changes with load"):
        assert simjury.imprint([small, scans["unknown-2"]], ["HV0.3", "HV1"]).pooled == ("scan 2",)


def test_use_outside_a_calibrations_range_is_flagged(scans, tmp_path):
    model = simjury.load("imprint")
    record = {**model.record, "spans": {"hardness": [60, 90], "load": [5, 10]}}
    (tmp_path / "soft.npz").write_bytes(replace(model, record=record).to_bytes())
    with pytest.warns(RuntimeWarning, match="outside the calibration's range, 60 to 90"):
        assert len(simjury.imprint(scans["unknown-1"], "HV1", model=tmp_path / "soft.npz").flags) == 1


def test_what_cannot_be_trusted_is_refused_with_its_reason(scans, lab, tmp_path):
    scan = scans["unknown-1"]
    y, x = np.ogrid[-1:1:300j, -1:1:300j]
    moat = replace(scan, heights=scan.heights - 1.5 * np.exp(-(((np.hypot(x, y) - 0.35) / 0.05) ** 2)))
    for given_, options, reason in [
        (scan, {"load": None}, "give the test load"),
        (scan, {"load": ["HV1", "HV2"]}, "once for each"),
        (scan, {"hardness": "300 HV1"}, "but 300 HV was measured"),
        ([scan, scaled(scans["unknown-2"], 1.2)], {}, "disagree by more than the band"),
        ([scan, scans["unknown-2"]], {"load": ["HV10", "HV1"]}, "in the order of the scans"),
        ([lab / "steel-1.txt", lab / "." / "steel-1.txt"], {}, "given twice"),
        (moat, {}, "far from anything simulated"),
        (scaled(scan, 1, 1000), {"plot": tmp_path / "why.png"}, "unit"),
        (scan, {"model": "pentagon"}, "is a forward surrogate"),
        (scan, {"model": "load-depth"}, "--load is for scans"),
    ]:
        with pytest.raises(simjury.SimjuryError, match=reason):
            simjury.imprint(given_, **{"load": "HV1"} | options)
    assert (tmp_path / "why.png").exists()


def test_a_table_of_berkovich_indents_gives_the_stress_that_made_it():
    """Case 1006 of Lu et al., PNAS 117 (2020): E = 83.5 GPa, sy = 699 MPa and n = 0.248 in Swift's law."""
    table = pd.DataFrame({"C (GPa)": [68.46], "dP/dh (N/m)": [101945], "Wp/Wt": [0.7804], "hm (um)": [0.2]})
    found = simjury.imprint(table, model="load-depth")
    true = 699 * (1 + 0.033 * 83518 / 699) ** 0.248
    assert np.interp(0.033 + true / 83518, found.curve["strain"], found.curve["stress_MPa"]) == pytest.approx(
        true, rel=0.1
    )
    assert found.hardness_HV is None


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("scan,tensile\nsteel-1.txt,steel-tensile.csv", "has no load"),
        ("scan,load,tensile\nsteel-1.txt,HV1,aluminium-tensile.csv", "the files belong together"),
        ("scan,load,tensile\nsteel-1.txt,1 N,steel-tensile.csv", "the files belong together"),
    ],
)
def test_references_that_cannot_be_right_are_refused_before_a_store_is_made(lab, tmp_path, rows, reason):
    (lab / "wrong.csv").write_text(rows)
    with pytest.raises(simjury.SimjuryError, match=reason):
        simjury.calibrate(lab / "wrong.csv", tmp_path / "store")
    assert not (tmp_path / "store").exists()


@given(st.floats(20, 500), st.lists(st.floats(50, 3000), min_size=len(FLOW), max_size=len(FLOW)), st.floats(1, 2))
def test_a_curve_never_falls_and_a_band_keeps_its_order_whatever_the_networks_say(modulus, flow, factor):
    values = {"E_GPa": modulus, **dict(zip(FLOW, flow, strict=True))}
    curve = stress_strain.stresses(values)
    wider = {name: value * factor ** (index % 3) for index, (name, value) in enumerate(values.items(), 1)}
    assert (np.diff(curve) >= -1e-9).all()
    assert (stress_strain.stresses(wider) >= curve - 1e-9).all()


@given(st.floats(100, 1500), st.floats(100, 1500), st.integers(10, 45))
def test_the_laws_that_are_fitted_to_their_own_curves_come_back(sy, k, percent):
    n, plastic = percent / 100, np.array(list(FLOW.values()))
    flow = np.full(len(FLOW), sy)
    for _ in range(60):
        flow = sy * (plastic * 2e5 / sy + flow / sy) ** n
    hollomon, ludwik = ({"E_GPa": 200, **dict(zip(FLOW, each, strict=True))} for each in (flow, sy + k * plastic**n))
    assert stress_strain.fit_hollomon(hollomon) == pytest.approx({"sy_MPa": sy, "n": n})
    assert stress_strain.fit_ludwik(ludwik) == pytest.approx({"sy_MPa": sy, "K_MPa": k, "n": n})
    assert stress_strain.stresses(hollomon, STRAINS) == pytest.approx(sy * (STRAINS * 2e5 / sy) ** n, rel=0.005)
