import math
from dataclasses import astuple
from functools import cache

import numpy as np
import pytest

from simjury.engine.errors import SolverFailure
from simjury.problems.fem import newton
from simjury.problems.fem.plasticity import Plasticity
from simjury.problems.indentation.features import measure
from simjury.problems.indentation.hardening import hollomon, swift
from simjury.problems.indentation.solver.indent import indent
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import average_strips


@cache
def steel(shape="cone", friction=0.15, n=0.14, tip=0.0, level=1.0):
    return indent(Indenter(*SHAPES[shape], tip), Plasticity(0.3, *hollomon(520 / 205e3, n)), friction, level)


def imprint(result):
    return measure(result.surface.profile(), result.surface.faces)


def test_a_blunt_elastic_cone_gives_sneddons_load_and_leaves_nothing():
    cone = Indenter(0, 89.5)
    found = indent(cone, Plasticity(0.3, *swift(1, 0)), 0).curve.features()
    curvature = 2 / math.pi * cone.spread / (1 - 0.3**2)
    assert (found.curvature, found.stiffness) == pytest.approx((curvature, 2 * curvature), rel=0.02)
    assert (found.residual_depth, found.plastic_work) == pytest.approx((0, 0), abs=0.01)


def test_a_round_elastic_tip_gives_hertzs_load():
    found = indent(Indenter(0, 89.5, 40_000), Plasticity(0.3, *swift(1, 0)), 0).curve
    assert found.load[[25, 50]] == pytest.approx(4 / 3 * 200 / (1 - 0.3**2) * np.array([0.5, 1]) ** 1.5, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "modulus", "yield_stress", "n", "curvature", "plastic_work"),
    [  # Lu et al., PNAS 117 (2020): cases 3 and 5 of the cone, and 1006 of the Berkovich pyramid, in GPa
        ("cone", 10, 0.03, 0.3, 4.9515, 0.8714),
        ("cone", 10, 0.1, 0, 7.0002, 0.8305),
        ("berkovich", 83.518, 0.6986, 0.2485, 68.461, 0.7804),
    ],
)
def test_the_load_curve_agrees_with_published_abaqus_runs(shape, modulus, yield_stress, n, curvature, plastic_work):
    found = indent(Indenter(*SHAPES[shape]), Plasticity(0.3, *swift(yield_stress / modulus, n)), 0).curve.features()
    assert (modulus * found.curvature, found.plastic_work) == pytest.approx((curvature, plastic_work), rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "friction", "curvature", "volume"),
    [  # CalculiX 2.20, from scripts/bench/indentation_calculix.py
        ("cone", 0, 66.48, 0.3696),
        ("cone", 0.15, 66.11, 0.3210),
        ("vickers", 0.15, 67.43, 0.3087),
    ],
)
def test_load_and_pile_up_agree_with_calculix(shape, friction, curvature, volume):
    result = steel(shape, friction)
    found = 205 * result.curve.features().curvature, imprint(result).pile_up.volume
    assert found == pytest.approx((curvature, volume), rel=0.03)


@pytest.mark.slow
def test_a_finer_mesh_changes_little():
    default, fine = steel(), steel(level=1.5)
    assert astuple(default.curve.features()) == pytest.approx(astuple(fine.curve.features()), rel=0.003)
    assert imprint(default).area == pytest.approx(imprint(fine).area, rel=0.003)
    assert imprint(default).pile_up.volume == pytest.approx(imprint(fine).pile_up.volume, rel=0.005)


@pytest.mark.slow
def test_hardening_turns_pile_up_smoothly_into_sink_in():
    n = np.linspace(0.14, 0.5, 7)
    found = [imprint(steel(n=value)).pile_up for value in n.tolist()]
    for values in np.array([(f.peak / 0.1, f.volume / 0.25) for f in found]).T:  # in units of their floors
        assert values[0] > 0 > values[-1]
        assert values == pytest.approx(np.polyval(np.polyfit(n, values, 3), n), abs=0.005)


def test_hardness_is_the_mean_pressure_of_tabor():
    result = steel()
    flow_stress = np.interp(0.08, *hollomon(520 / 205e3, 0.14))
    assert 2.7 < result.curve.features().curvature / imprint(result).area / flow_stress < 3.1


def test_a_rounded_tip_acts_as_a_sharp_one_that_is_deeper_by_its_truncation():
    deeper = 1 + Indenter(*SHAPES["cone"], 2.0).truncation
    sharp, rounded = steel(), steel(tip=2.0)
    assert rounded.curve.features().curvature == pytest.approx(sharp.curve.features().curvature * deeper**2, rel=0.01)
    assert imprint(rounded).radius == pytest.approx(imprint(sharp).radius * deeper, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["cone", "vickers"])
def test_a_scan_of_a_simulated_surface_has_its_features(shape):
    surface = steel(shape).surface
    x, y = np.meshgrid(*[np.linspace(-10, 10, 801)] * 2)
    heights = surface.heights_at(x, y)
    heights[np.random.default_rng(0).random(heights.shape) < 0.05] = np.nan
    scanned = measure(average_strips(7 * x, 7 * y, 7 * heights + 3, surface.faces, 0.175), surface.faces)
    assert scanned.radius == pytest.approx(7 * imprint(steel(shape)).radius, rel=0.001)
    assert astuple(scanned.pile_up) == pytest.approx(astuple(imprint(steel(shape)).pile_up), abs=0.001)


def test_the_softest_metal_converges_without_friction_or_hardening():
    result = indent(Indenter(*SHAPES["cone"]), Plasticity(0.4, *hollomon(50 / 300e3, 0)), 0)
    # A rigid-plastic metal has a hardness of a little under three times its yield stress.
    assert 2.4 < result.curve.features().curvature / imprint(result).area / (50 / 300e3) < 2.8


@pytest.mark.slow
def test_keeping_the_factors_of_the_elastic_rings_changes_no_result(monkeypatch):
    kept = steel().curve.features(), steel().surface.heights
    monkeypatch.setattr(newton, "_RENEWAL_STRAIN", 0.0)
    renewed = steel.__wrapped__()
    assert astuple(renewed.curve.features()) == pytest.approx(astuple(kept[0]), rel=1e-5)
    assert renewed.surface.heights == pytest.approx(kept[1], abs=1e-6)


def test_a_solve_that_does_not_converge_fails_with_its_cause(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_ITERATIONS", 1)
    with pytest.raises(SolverFailure, match=r"no convergence at .* of the depth: no equilibrium"):
        steel(n=0.123)
