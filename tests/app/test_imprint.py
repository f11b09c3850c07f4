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
from simjury.problems.indentation.estimate.from_scans import measure_indent
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.scan.reading import read_scan

STRAINS = np.linspace(0.02, 0.2, 10)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return simjury.imprint_example(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def scans(lab):
    return {name: read_scan(lab / f"{name}.txt") for name in ("unknown-1", "unknown-2", "steel-1")}


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_stresses_follow_the_load_and_repeats_are_pooled(scans):
    one, double = (simjury.imprint(scans["unknown-1"], load) for load in ("HV1", "HV2"))
    # Not exactly, since the harder metal flattens the diamond more.
    assert double.curve["stress_MPa"][20:].to_numpy() == pytest.approx(2 * one.curve["stress_MPa"][20:], rel=0.005)
    with pytest.warns(RuntimeWarning, match="left out, as at odds with the others: scan 2"):
        pooled = simjury.imprint([scans["unknown-1"], scaled(scans["unknown-1"], 1.2), scans["unknown-2"]], "HV1")
    assert pooled.pooled == ("scan 1", "scan 3")
    assert pooled.yield_MPa.value == pytest.approx(one.yield_MPa.value, rel=0.05)


def scaled(scan, factor, heights=1.0):
    return replace(scan, heights=factor * heights * scan.heights, dx=factor * scan.dx, dy=factor * scan.dy)


@pytest.mark.slow
def test_a_size_effect_is_flagged_and_the_largest_imprint_is_used(scans):
    small = scaled(scans["unknown-1"], 0.5)
    assert len(simjury.imprint([small, scans["unknown-2"]], ["HV0.25", "HV1"]).pooled) == 2
    with pytest.warns(RuntimeWarning, match="hardness changes with load"):
        found = simjury.imprint([small, scans["unknown-2"]], ["HV0.29", "HV1"])
    assert found.pooled == ("scan 2",)
    bulk = np.sqrt(2 - (0.29 / 0.25) ** 2)  # by Nix and Gao's law, over the hardness at HV1
    assert found.yield_MPa.lower < bulk * found.yield_MPa.value
    with pytest.raises(simjury.SimjuryError, match="far from the bulk's hardness"):
        simjury.imprint([small, scans["unknown-2"]], ["HV0.35", "HV1"])


def as_calibrated(folder, name, spans, reference=None):
    """A file of the bundled model's networks, with the record of a calibration."""
    model = simjury.load(name)
    specimens = {"reference": reference or [1.0] * len(model.features.names)}
    path = folder / f"{len(list(folder.iterdir()))}.npz"
    path.write_bytes(replace(model, record={**model.record, "specimens": specimens, "spans": spans}).to_bytes())
    return path


def width(interval):
    return np.log(interval.upper / interval.lower)


@pytest.mark.slow
def test_the_band_widens_with_the_distance_from_a_calibrations_hardness(scans, tmp_path):
    def estimate(hardest):
        model = as_calibrated(tmp_path, "imprint", {"hardness": [40, hardest], "depth": [12, 16]})
        return simjury.imprint(scans["unknown-1"], "HV1", model=model)

    like = estimate(150)
    with pytest.warns(RuntimeWarning, match="outside the calibration's range, 40 to [69]0"):
        near, far = estimate(90), estimate(60)
    assert not like.flags
    assert width(like.yield_MPa) < width(near.yield_MPa) < width(far.yield_MPa)
    assert far.yield_MPa.value == like.yield_MPa.value


@pytest.mark.slow
def test_a_calibration_that_records_loads_is_held_to_their_depths_and_allows_for_the_diamond_once(scans, tmp_path):
    scan = scans["unknown-1"]
    features = measure_indent(simjury.load("imprint"), scan, 9.80665, "", {}).features
    spans = {"hardness": [150, 200], "load": [9.8, 9.8]}
    found = simjury.imprint(scan, "HV1", model=as_calibrated(tmp_path, "imprint", spans, features.tolist()))
    uncorrected = simjury.load("imprint").evaluate(features[None]).value[0, 0]
    assert found.E_GPa.value == pytest.approx(uncorrected)
    assert simjury.imprint(scan, "HV1").E_GPa.value > 1.003 * uncorrected
    with pytest.raises(simjury.SimjuryError, match="far from the calibration's"):
        simjury.imprint(scan, "HV1", model=as_calibrated(tmp_path, "imprint", spans | {"load": [294, 294]}))


@pytest.mark.slow
@pytest.mark.parametrize("load", ["HV10", "HV0.1", "9.81 mN", "1 g", "981 N"])
def test_a_mistyped_load_implies_no_metal_and_is_refused(scans, load):
    with pytest.raises(simjury.SimjuryError, match="which no metal has; check the load"):
        simjury.imprint(scans["unknown-1"], load)


@pytest.mark.slow
def test_a_known_modulus_narrows_the_yield_stress_and_refuses_a_load_that_contradicts_it(scans, lab):
    alone = simjury.imprint(scans["steel-1"], "HV1")
    known = simjury.imprint(scans["steel-1"], "HV1", modulus=205)
    assert known.E_GPa.value == 205
    assert known.curve["stress_MPa"][1] == pytest.approx(205)
    assert width(known.yield_MPa) < width(alone.yield_MPa)
    shown = commands.simjury("imprint", lab / "steel-1.txt", "--load", "HV0.3", "--modulus", "205 GPa")
    assert (shown.returncode, shown.stdout) == (2, "")
    assert "contradicts the given 205 GPa; check the load" in shown.stderr


def test_a_tiny_imprint_is_refused_and_a_small_one_may_be_softer_than_it_reads(scans):
    scan = scans["unknown-1"]
    large = simjury.imprint(scan, "HV1").yield_MPa
    small = simjury.imprint(scaled(scan, 0.1), "HV0.01").yield_MPa
    assert (small.value, small.upper) == pytest.approx((large.value, large.upper), rel=0.01)
    assert small.lower < 0.97 * large.lower
    with pytest.raises(simjury.SimjuryError, match="too shallow"):
        simjury.imprint(scaled(scan, 0.05), "HV0.0025")


@pytest.mark.slow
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
        (scan, {"model": "load-depth"}, "`load=` is for scans"),
    ]:
        with pytest.raises(simjury.SimjuryError, match=reason):
            simjury.imprint(given_, **{"load": "HV1"} | options)
    assert (tmp_path / "why.png").exists()


def table(curvature, stiffness, plastic_work, depth_um):
    """C and S are in GPa."""
    columns = {"C_GPa": curvature, "S_GPa": stiffness, "Wp_Wt": plastic_work, "hm (um)": depth_um}
    return pd.DataFrame(dict(zip(columns, np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True)))


# The means of measured indents, from Lu et al., PNAS 117 (2020).
ALUMINIUM = 27.4, 489, 0.896
TITANIUM = 137.7, 792, 0.726


def test_a_table_of_berkovich_indents_gives_the_stress_and_modulus_that_made_it():
    """Case 1006 of Lu et al.: sy = 699 MPa and n = 0.248 in Swift's law, and E = 83.5 GPa under a rigid indenter.

    Under a diamond, that reduced modulus belongs to a metal of 90.8 GPa.
    """
    found = simjury.imprint(table(68.46, 509.7, 0.7804, 10), model="load-depth")
    true = 699 * (1 + 0.033 * 83518 / 699) ** 0.248
    assert np.interp(0.033 + true / 83518, found.curve["strain"], found.curve["stress_MPa"]) == pytest.approx(
        true, rel=0.1
    )
    rigid = simjury.load("load-depth").evaluate(np.array([[68.46, 509.7, 0.7804]])).value[0, 0]
    assert found.E_GPa.value / rigid == pytest.approx(90.8 / 83.5, rel=0.01)
    assert found.E_GPa.lower < 90.8 < found.E_GPa.upper
    assert found.hardness_HV is None


def test_a_known_modulus_takes_out_part_of_an_error_in_the_tips_area():
    def error(modulus):
        curvature, stiffness, plastic_work = ALUMINIUM
        tables = table(*ALUMINIUM, 10), table(1.2 * curvature, 1.2**0.5 * stiffness, plastic_work - 0.012, 10)
        sound, blunt = (simjury.imprint(each, model="load-depth", modulus=modulus).curve for each in tables)
        return np.log(blunt["stress_MPa"] / sound["stress_MPa"])[sound["strain"] == 0.1].item()

    assert 0 < error("68000 MPa") < 0.75 * error(None)


@pytest.mark.parametrize(
    ("indents", "modulus", "reason"),
    [
        (table(*TITANIUM, 0.25), None, "0.25 um is too shallow"),
        (table(109.5, 271.3, 0.356, 1.93), None, "for metals only"),  # fused silica
        (table(109.5, 271.3, 0.356, 1.93), 73, "for metals only"),
        (table(274, 4890, 0.896, 10), None, "which no metal has"),
        (table(2.74, 48.9, 0.896, 10), None, "which no metal has"),
        (table(*ALUMINIUM, 10), 200, "contradicts the given 200 GPa"),
        (table(*ALUMINIUM, 10), 70000, "check its unit"),
        (table(*ALUMINIUM, 10), 0, "check its unit"),
        (table(*ALUMINIUM, 10), "stiff", "not a finite number"),
    ],
)
def test_a_table_that_cannot_give_a_metals_curve_is_refused_with_its_reason(indents, modulus, reason):
    with pytest.raises(simjury.SimjuryError, match=reason):
        simjury.imprint(indents, model="load-depth", modulus=modulus)


def test_of_a_series_of_loads_only_the_deep_indents_are_used():
    series = table(np.array([1.8, 1.8, 1, 1]) * ALUMINIUM[0], *ALUMINIUM[1:], [0.2, 0.21, 10, 10.1])
    with pytest.warns(RuntimeWarning, match="left out, as less than 1 um deep"):
        found = simjury.imprint(series, model="load-depth")
    assert [label[-1] for label in found.pooled] == ["3", "4"]


def test_the_limit_of_depth_does_not_pick_the_softer_indents_at_one_load():
    hardness = np.geomspace(0.85, 1.15, 9)
    indents = table(hardness * ALUMINIUM[0], *ALUMINIUM[1:], 1.02 / np.sqrt(hardness))
    assert (indents["hm (um)"] < 1).any()
    assert len(simjury.imprint(indents, model="load-depth").pooled) == 9


def test_widely_scattered_indents_are_all_pooled_and_the_band_covers_most():
    """As from coarse grains: hardness differs by a factor of two, in two clusters of unequal size."""
    hardness = np.r_[np.geomspace(0.6, 0.8, 10), np.geomspace(1.1, 1.5, 14)]
    indents = table(80 * hardness, 800 * hardness**0.3, 1 - 0.16 * hardness**0.7, 5 / np.sqrt(hardness))
    with pytest.warns(RuntimeWarning, match="scatter widely"):
        found = simjury.imprint(indents, model="load-depth")
    each = simjury.load("load-depth").evaluate(indents.to_numpy()[:, :3]).value[:, 1]
    assert len(found.pooled) == 24
    assert found.yield_MPa.value == pytest.approx(np.exp(np.log(each).mean()), rel=0.03)
    assert np.mean((found.yield_MPa.lower < each) & (each < found.yield_MPa.upper)) >= 0.9


def test_a_calibration_holds_only_near_its_own_depths_and_a_shallow_one_only_for_like_metals(tmp_path):
    shallow = as_calibrated(tmp_path, "load-depth", {"hardness": [120, 160], "depth": [0.23, 0.28]})
    deep = as_calibrated(tmp_path, "load-depth", {"hardness": [25, 160], "depth": [8, 11]})
    assert simjury.imprint(table(*TITANIUM, 0.3), model=shallow).calibrated_on
    assert simjury.imprint(table(*TITANIUM, 6), model=deep).calibrated_on
    for indents, model, reason in [
        (table(*TITANIUM, 10), shallow, "far from the calibration's, 0.23 to 0.28 um"),
        (table(*TITANIUM, 0.1), shallow, "far from the calibration's"),
        (table(*ALUMINIUM, 0.25), shallow, "only for like metals"),
        (table(*TITANIUM, 0.25), deep, "far from the calibration's, 8 to 11 um"),
        (table(*TITANIUM, 2), deep, "far from the calibration's"),
    ]:
        with pytest.raises(simjury.SimjuryError, match=reason):
            simjury.imprint(indents, model=model)


def test_a_calibration_of_tables_that_records_no_depths_gives_way_to_the_bundled_model(tmp_path):
    model = as_calibrated(tmp_path, "load-depth", {"hardness": [25, 160]})
    with pytest.warns(RuntimeWarning, match="does not record its depths"):
        assert not simjury.imprint(table(*ALUMINIUM, 10), model=model).calibrated_on
    with pytest.raises(simjury.SimjuryError, match=r"too shallow"), pytest.warns(RuntimeWarning):
        simjury.imprint(table(*TITANIUM, 0.25), model=model)


def test_shallow_and_deep_references_are_not_calibrated_together(lab, tmp_path):
    table(*ALUMINIUM, 10).to_csv(tmp_path / "deep.csv", index=False)
    table(*TITANIUM, 0.25).to_csv(tmp_path / "shallow.csv", index=False)
    references = pd.DataFrame(
        {
            "scan": [tmp_path / "deep.csv", tmp_path / "shallow.csv"],
            "tensile": [lab / "aluminium-tensile.csv", lab / "unknown-tensile.csv"],
        }
    )
    with pytest.raises(simjury.SimjuryError, match=r"from 0\.25 to 10 um deep"):
        simjury.calibrate(references, tmp_path / "store", model="load-depth")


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
