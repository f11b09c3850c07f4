import math
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imprints import imprint_surface
from scans import DEFECTS, DEPTH, Trial, dark_diagonal, errors, simulate

from simjury.problems.indentation.scan.measuring import measure_scan
from simjury.problems.indentation.scan.reading import HeightMap
from simjury.problems.indentation.scan.view import ScanRefused

PILE_UP, SINK_IN, TRIANGLE = imprint_surface(0.1), imprint_surface(-0.08), imprint_surface(0.05, faces=3)
# About the standard deviation that roughness of 0.5% of the depth causes. Smooth scans must be biased by less.
NOISE = {"log area": 0.003, "slope": 0.002, "peak": 0.0012, "volume": 0.005, "centre_inner": 1e-4}


def trial(surface=PILE_UP, seed=0, **settings):
    return Trial(surface, seed, **{"pixels": 200} | settings)


def assert_within(reading, surface, deviations):
    found = errors(reading.imprint, surface)
    assert {name: found[name] / noise for name, noise in NOISE.items() if abs(found[name]) > deviations * noise} == {}


@pytest.mark.slow
@settings(max_examples=12)  # 0.15 is above the highest pile-up of any simulated metal
@given(st.floats(-0.1, 0.15), st.floats(-45, 45), st.floats(3, 6), st.integers(0, 1000))
def test_a_smooth_scan_has_the_features_and_pose_of_its_surface(pile_up, rotation, reach, seed):
    made = trial(imprint_surface(pile_up), seed, rotation_deg=rotation, reach=reach, pixels=300, roughness=0)
    reading = measure_scan(made.scan)
    assert_within(reading, made.surface, 1)
    assert (reading.rotation_deg - rotation + 45) % 90 - 45 == pytest.approx(0, abs=0.02)
    assert reading.centre == pytest.approx(-made.radius * np.array([made.u[0, 0], made.v[0, 0]]), abs=0.01)
    assert reading.missing == pytest.approx(0.02, abs=0.005)
    assert not reading.flags


@pytest.mark.slow
def test_the_scatter_of_the_faces_is_the_noise_of_their_mean():
    readings = [measure_scan(trial(seed=seed, pixels=120).scan) for seed in range(24)]
    actual = math.sqrt(np.mean([errors(reading.imprint, PILE_UP)["volume"] ** 2 for reading in readings]))
    scatter = [np.var([face.pile_up.volume for face in reading.by_face], ddof=1) / 4 for reading in readings]
    assert actual / math.sqrt(np.mean(scatter)) == pytest.approx(1, abs=0.5)
    assert np.mean([reading.roughness for reading in readings]) == pytest.approx(0.005 * DEPTH, rel=0.1)
    assert sum(bool(reading.flags) for reading in readings) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("yield_strain", "n"), [(3e-3, 0.02), (1e-3, 0.45)])
def test_the_diagonals_end_where_a_simulated_edge_stops_looking_dark(yield_strain, n):
    surface = simulate(yield_strain, n, mesh=0.5)
    reading = measure_scan(trial(surface, roughness=0).scan)
    assert reading.diagonals == pytest.approx([dark_diagonal(surface)] * 2, rel=0.015)
    # Pile-up makes a barrel, whose area exceeds the square on its corners, and sink-in a pincushion.
    assert (reading.imprint.area > np.prod(reading.diagonals) / 2) == (n < 0.1)
    assert_within(reading, surface, 1)


@pytest.mark.slow
@pytest.mark.parametrize("surface", [PILE_UP, SINK_IN], ids=["pile-up", "sink-in"])
@pytest.mark.parametrize(
    ("defect", "flag"),
    [
        ("100 pixels", ""),
        ("small, off-centre", ""),
        ("1% spikes", ""),
        ("dust", ""),
        ("60% of flanks dark", ""),
        ("border at 1.9", ""),
        ("sphere 50", "curved, with a radius of about 1.[23] mm"),
        ("cylinder 100, reach 3", "curved"),
        ("saddle 100", "curved"),
        ("step 0.02 at 0.4", "A straight step"),
        ("step 0.2 at 2.4", "A straight step of up to about 2 um"),
        ("oblique step 0.05 at 1", "A straight step"),
        ("four tiles 0.03", "straight step"),
        ("neighbour at 6.5", "neighbouring"),
        ("neighbour at 6, reach 8", "A neighbouring imprint lies 1[45]. um"),
    ],
)
def test_a_defect_is_corrected_and_named(surface, defect, flag):
    chosen, spoil = DEFECTS[defect]
    reading = measure_scan(spoil(trial(surface, **{"pixels": 300, "roughness": 0.002} | chosen)))
    assert_within(reading, surface, 2.5)
    assert [bool(re.search(flag, sentence)) for sentence in reading.flags] == [True] * bool(flag)


def test_oblong_pixels_a_dark_face_and_a_marker_for_gaps_change_nothing():
    made = trial(rotation_deg=0, roughness=0, pixels=400)
    heights = np.where((abs(made.v) < made.u) & (made.u < 0.9), -9999, made.scan.heights)
    assert_within(measure_scan(HeightMap(heights[::2], made.scan.dx, 2 * made.scan.dy)), PILE_UP, 1)


def test_pile_up_on_two_faces_only_is_flagged_and_averaged():
    made = trial(rotation_deg=0, roughness=0.002)
    r = np.hypot(made.u, made.v)
    reading = measure_scan(made.plus(0.2 * (made.u**2 - made.v**2) / r**2 * np.exp(-((r - 1.4) ** 2) / 0.1)))
    assert_within(reading, PILE_UP, 2.5)
    first, second, third, fourth = (face.pile_up.volume for face in reading.by_face)
    assert min(first, third) > max(second, fourth) + 0.05
    assert "anisotropy" in reading.flags[0]


def test_a_triangle_is_measured_when_three_faces_are_asked_for():
    reading = measure_scan(trial(TRIANGLE, rotation_deg=50, reach=6, roughness=0).scan, faces=3)
    assert_within(reading, TRIANGLE, 1)
    assert (reading.rotation_deg, len(reading.by_face)) == (pytest.approx(50, abs=0.05), 3)


def scaled(factor, surface=PILE_UP, **settings):
    scan = trial(surface, **settings).scan
    return replace(scan, heights=factor * scan.heights)


def hidden(where):
    made = trial(rotation_deg=0)
    return made.plus(np.where(where(np.maximum(abs(made.u), abs(made.v))), np.nan, 0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: HeightMap(np.zeros((100, 100)), 1, 1), "has no imprint"),
        (lambda: HeightMap(np.random.default_rng(0).normal(size=(150, 150)).cumsum(0).cumsum(1), 9, 9), "no imprint"),
        (lambda: HeightMap(-5.0 * np.outer(*[np.arange(200) % 50 < 25] * 2), 1, 1), "has no imprint"),
        (lambda: HeightMap(np.full((50, 50), np.nan), 1, 1), "missing: 100%"),
        (lambda: HeightMap(np.zeros((3, 500)), 1, 1), "too few pixels: 500 by 3"),
        (lambda: trial(TRIANGLE).scan, "is three-sided"),
        (lambda: scaled(-1000, TRIANGLE, reach=1.8), "is three-sided"),
        (lambda: trial(imprint_surface(faces=0)).scan, "is round"),
        (lambda: replace(scan := trial().scan, dy=1.2 * scan.dx), "longer than it is wide"),
        (lambda: replace(scan := trial().scan, dy=3 * scan.dx), "times as long as it is wide"),
        (lambda: scaled(1000), "1,000 times too large"),
        (lambda: scaled(1e-6), "1,000,000 times too small"),
        (lambda: scaled(0.5), "about 2 times too small"),
        (lambda: scaled(-1), "inverted"),
        (lambda: trial(reach=2.2).scan, "cut off.*at least 150 um wide"),
        (lambda: trial(offset=(3.6, 0)).scan, "cut off"),
        (lambda: trial(pixels=55).scan, "too few pixels: 12 across"),
        (lambda: hidden(lambda distance: abs(distance - 1) < 0.12), "missing.*of the rim"),
        (lambda: hidden(lambda distance: distance < 0.97), "too many pixels are missing"),
        (lambda: hidden(lambda distance: distance > 2.2), "missing.*of the far field"),
        (lambda: trial().beside(4), "neighbouring imprint lies"),
        (lambda: trial().curved(12), "too curved"),
        (lambda: trial(reach=2.9).curved(200), "too tight"),
    ],
)
def test_a_scan_that_cannot_be_trusted_is_refused_with_the_reason(make, reason):
    with pytest.raises(ScanRefused, match=reason):
        measure_scan(make())


def test_a_refusal_shows_the_levelled_map_and_the_outline():
    made = trial(TRIANGLE, tilt=(0.1, 0), offset=(0, 0))
    with pytest.raises(ScanRefused) as refusal:
        measure_scan(made.scan)
    view = refusal.value.view
    assert np.nanmax(np.abs(view.heights[:, [0, -1]])) < 0.05 * DEPTH
    assert view.outline[:-1].mean(0) == pytest.approx(np.array(made.scan.size) / 2, abs=0.05 * made.radius)


def test_the_picture_still_shows_a_neighbour_that_was_taken_away():
    view = measure_scan(trial(reach=7).beside(6)).view
    assert np.nanmin(view.heights[view.left_out]) < -0.7 * DEPTH


def test_scans_need_no_heavy_library():
    script = (
        "import sys; from simjury.problems.indentation.scan import measuring, reading, synthetic;"
        "print(*{'ray', 'jax', 'numba', 'gmsh', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-Pc", script], text=True).split() == []
