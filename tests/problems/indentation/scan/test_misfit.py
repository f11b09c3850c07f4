"""Spoilt scans of the example's three metals, none of which is among the shipped shapes."""

import csv
import importlib.util
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import spoiling
from scans import DEPTH, Trial
from scipy import ndimage

import simjury
from simjury.problems.indentation.estimate.from_scans import measure_indent, uncertainty_modes
from simjury.problems.indentation.example import METALS, SURFACES
from simjury.problems.indentation.scan import shapes
from simjury.problems.indentation.scan.defects import DEFECTS
from simjury.problems.indentation.scan.traces import trace_of_processing
from simjury.problems.indentation.scan.view import ScanRefused
from simjury.problems.indentation.surface import Surface

STRAINS = np.linspace(0.02, 0.2, 10)


class Metal:
    def __init__(self, index):
        folder = Path(str(files("simjury.configs"))) / "examples" / "imprint"
        row = list(csv.DictReader((folder / METALS).read_text().splitlines()))[index]
        strength, modulus = float(row["sy_MPa"]), 1000 * float(row["E_GPa"])
        self.stress = strength * (STRAINS * modulus / strength) ** float(row["n"])
        with np.load(folder / SURFACES) as stored:
            self.surface = Surface.from_array(stored["surface"][index].astype(float), 4)
            self.load_N = stored["C_GPa"][index] * DEPTH**2 / 1000

    def trial(self, seed=0, **settings):
        return Trial(self.surface, seed, **{"pixels": 200, "tilt": (0, 0), "dropouts": 0} | settings)

    def estimate(self, scan):
        with warnings.catch_warnings(action="ignore"):
            return simjury.imprint(scan, f"{self.load_N} N")

    def is_covered(self, found):
        lower, upper = (np.interp(STRAINS, found.curve["strain"], found.curve[e]) for e in ("lower_MPa", "upper_MPa"))
        return bool(np.all((lower < self.stress) & (self.stress < upper)))


ALUMINIUM, STEEL, UNKNOWN = (Metal(index) for index in range(3))


def half_width(found):
    return np.mean(np.log(found.curve["upper_MPa"] / found.curve["lower_MPa"])[20:]) / 2


def with_noise(scan):
    """It hides the traces that a defect leaves in the values, so that only the shape is left to show it."""
    return replace(scan, heights=scan.heights + np.random.default_rng(0).normal(0, 0.002 * DEPTH, scan.heights.shape))


@pytest.mark.parametrize(
    ("defect", "strength", "cause"),
    [
        (spoiling.clipped_top, 0.625, "looks clipped or polished off"),  # at 40% of its height
        (spoiling.clipped_bottom, 0.6, "looks clipped at the bottom"),
        (spoiling.gaussian_blur, 0.85, "looks blurred"),
        (spoiling.roughness_filter, 0.75, "looks high-pass filtered"),
        (spoiling.stylus, 0.9, "looks traced by a blunt stylus"),
        (spoiling.lateral_scale, 0.7, "heights are .* times what its widths call for"),
    ],
)
def test_a_gross_defect_is_refused_with_its_cause_and_a_picture(defect, strength, cause):
    with pytest.raises(ScanRefused, match=cause) as refusal:
        ALUMINIUM.estimate(with_noise(defect(ALUMINIUM.trial(), strength)))
    assert refusal.value.view.outline is not None


@pytest.mark.parametrize(
    ("defect", "strength", "cause"),
    [(spoiling.stylus, 0.45, "blunt stylus"), (spoiling.lateral_scale, 0.38, "what its widths call for")],
)
def test_a_lesser_defect_is_named_and_widens_the_band_to_hold_the_truth(defect, strength, cause):
    found = UNKNOWN.estimate(defect(UNKNOWN.trial(), strength))
    assert UNKNOWN.is_covered(found)
    assert half_width(found) > 1.3 * half_width(UNKNOWN.estimate(UNKNOWN.trial().scan))
    assert cause in found.flags[0]


def test_a_distortion_of_no_listed_kind_is_refused():
    trial = STEEL.trial()
    ripple = 0.04 * DEPTH * np.sin(9 * np.hypot(trial.u, trial.v)) * (np.hypot(trial.u, trial.v) < 2.1)
    with pytest.raises(ScanRefused, match="of the depth is unexplained"):
        STEEL.estimate(trial.plus(ripple))


@pytest.mark.slow
@settings(max_examples=8)
@given(st.sampled_from([ALUMINIUM, STEEL, UNKNOWN]), st.integers(100, 220), st.floats(0, 0.01), st.integers(0, 1000))
def test_a_sound_scan_fits_a_simulated_metal(metal, pixels, roughness, seed):
    scan = metal.trial(seed, pixels=pixels, roughness=roughness, tilt=(0.03, -0.02), dropouts=0.1).scan
    assert not [flag for flag in metal.estimate(scan).flags if "No simulated metal" in flag]


def test_slight_smoothing_passes_with_much_the_same_band():
    scan = STEEL.trial().scan
    found = STEEL.estimate(replace(scan, heights=ndimage.gaussian_filter(scan.heights, 0.5)))
    assert not found.flags
    assert half_width(found) == pytest.approx(half_width(STEEL.estimate(scan)), rel=0.15)


def test_repeats_average_out_roughness_but_not_a_defect():
    model = simjury.load("imprint")
    rough = measure_indent(model, STEEL.trial(roughness=0.02).scan, STEEL.load_N, "", {})
    rough = replace(rough, reading=replace(rough.reading, misfit=None))
    probed = measure_indent(model, spoiling.stylus(UNKNOWN.trial(), 0.45), UNKNOWN.load_N, "", {})
    for indent, share in ((rough, 0.5), (probed, 1)):
        one, four = (np.linalg.norm(uncertainty_modes(model, [indent] * count)[:, 0]) for count in (1, 4))
        assert one > 0.005
        assert four == pytest.approx(share * one, rel=0.05)


@pytest.mark.parametrize(
    ("defect", "trace"),
    [
        (spoiling.clipped_top, "clipped at the top"),
        (spoiling.clipped_bottom, "clipped at the bottom"),
        (spoiling.quantised, "rounded to only"),
        (spoiling.flattened_lines, "flattened line by line"),
    ],
)
def test_a_refusal_names_the_traces_that_software_left(defect, trace):
    assert trace_of_processing(STEEL.trial().scan) == ""
    with pytest.raises(ScanRefused, match=trace):
        ALUMINIUM.estimate(defect(ALUMINIUM.trial(), 1))


@pytest.mark.slow
def test_the_shipped_shapes_are_what_the_script_simulates():
    spec = importlib.util.spec_from_file_location("models", Path(__file__).parents[4] / "scripts" / "models.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    surface = next(script.simulate_shapes(slice(0, 1)))
    shipped = shapes.shipped_table()
    assert len(shipped) == len(DEFECTS)
    np.testing.assert_allclose(shapes.tabulate([surface])[:, 0], shipped[:, 0], atol=1e-3)
