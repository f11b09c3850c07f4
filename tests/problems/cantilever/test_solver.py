import math
import shutil
from dataclasses import replace

import calculix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.mesh import mesh_beam
from simjury.problems.cantilever.solver import indenter, plane_stress_intensity, stress_intensity, strip

needs_calculix = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX (Debian's calculix-ccx)")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "y", "y_mid"),
    [  # from a separate solver with cubic bricks, which quartic ones confirm to 0.05%
        ((0.1, 1, 0.1, 5), 5.6907, 5.6351),
        ((0.1, 3, 0.1, 2), 8.7794, 9.6383),
        ((0.8, 1, 0.4, 2), 11.9024, 12.3233),
        ((0.8, 3, 0.1, 5), 7.4480, 7.6530),
        ((0.45, 2, 0.25, 3.5), 7.3655, 7.4894),
    ],
)
def test_corners_and_centre_match_converged_values(shape, y, y_mid):
    result = stress_intensity(Beam(*shape))
    assert result.y == pytest.approx(y, rel=0.003)
    assert result.y_mid == pytest.approx(y_mid, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("a", "factor"), [(0.2, 1.055), (0.5, 1.497)])
def test_pure_bending_matches_the_handbook(a, factor):
    """An edge crack in a strip, K = factor sigma sqrt(pi a). With nu = 0 a rectangular beam is that strip."""
    beam = Beam(a, w_b=1, L0_b=3, L1_b=3, theta_deg=90, nu=0)

    def end_moment(mesh, force, _):
        """A couple of P L1 from two line loads, across the top and bottom edges of the end face."""
        template, sweep = mesh.template, mesh.prisms.sweep
        depth = mesh.prisms.section.interpolate(mesh.prisms.section.mesh.p[1])[template.free_end]
        for node, sign in ((depth.argmin(), 1), (depth.argmax(), -1)):
            force[template.free_end[node], 0] = sign * beam.L1_b / 2 * sweep.mass @ sweep.one

    result = stress_intensity(beam, end_moment)
    assert result.y / (6 * math.sqrt(math.pi)) == pytest.approx(factor, rel=0.003)
    assert result.y_mid == pytest.approx(result.y, rel=1e-6)
    plane = plane_stress_intensity(replace(beam, w_b=20, nu=0.3), end_moment)  # any nu, in plane strain
    assert plane / (6 * math.sqrt(math.pi)) == pytest.approx(factor, rel=0.003)


@pytest.mark.slow
@needs_calculix
@pytest.mark.parametrize("shape", [(0.1, 0.1, 2), (0.6, 0.3, 4)])
def test_the_plane_beam_agrees_with_calculix_where_nothing_varies_across_the_width(shape):
    a, L0, L1 = shape
    peer = calculix.stress_intensity(a, 1, L0, L1, 90, 0.0, "strip", calculix.Grid(1.1, 0.06, 1, strip_edge=0.005))
    assert plane_stress_intensity(Beam(a, 20, L0, L1, 90, 0.0), strip) == pytest.approx(peer.y, rel=0.003)


@pytest.mark.slow
@needs_calculix
@pytest.mark.parametrize(
    ("shape", "loading"),
    [
        ((0.3, 1.5, 0.2, 3, 63, 0.17), indenter),
        ((0.6, 2.5, 0.3, 4, 90, 0.42), indenter),
        ((0.8, 1, 0.4, 5, 45, 0.3), strip),  # where the strip's singular edge matters most
        ((0.3, 0.7, 1.5, 7, 55, 0.25), indenter),  # outside the paper's box
    ],
)
def test_agrees_with_the_compliance_derivative_in_calculix(shape, loading):
    peer = calculix.stress_intensity(*shape, loading.__name__, calculix.Grid(1.1, 0.06, 3, strip_edge=0.005))
    assert stress_intensity(Beam(*shape), loading).y == pytest.approx(peer.y, rel=0.003)


@pytest.mark.slow
@needs_calculix
@pytest.mark.parametrize(
    ("shape", "loading"),
    [((0.25, 1.4, 0.08, 6, 60, 0.2), indenter), ((0.5, 0.8, 0.15, 3, 90, 0.33), strip)],
)
def test_an_elastic_root_agrees_with_calculix(shape, loading):
    grid = calculix.Grid(1.2, 0.12, 3, strip_edge=0.005, bulk=12)
    peer = calculix.stress_intensity(*shape, loading.__name__, grid)
    assert stress_intensity(Beam(*shape), loading, root="elastic").y == pytest.approx(peer.y, rel=0.005)


@pytest.mark.parametrize(("L0", "percent_low"), [(0.1, 16), (0.2, 10), (0.3, 6.5), (0.4, 3.9), (1, 0.3)])
def test_a_rigid_root_holds_the_plane_crack_shut_as_in_a_separate_model(L0, percent_low):
    beam = Beam(0.3, 20, L0, 5, theta_deg=90, nu=0.25)
    low = 1 - plane_stress_intensity(beam) / plane_stress_intensity(beam, root="elastic")
    assert 100 * low == pytest.approx(percent_low, rel=0.05, abs=0.1)


@pytest.mark.slow
def test_far_from_the_notch_the_root_does_not_matter():
    beam = Beam(0.4, 0.3, 4, 12, theta_deg=70)
    assert stress_intensity(beam, root="elastic").y == pytest.approx(stress_intensity(beam).y, rel=0.001)


@pytest.mark.slow
def test_a_finer_mesh_confirms_a_hard_corner():
    beam = Beam(0.1, 3, 0.1, 2, theta_deg=90, nu=0.45)
    coarse, fine = stress_intensity(beam), stress_intensity(beam, level=2)
    assert coarse.y != fine.y
    assert coarse.y == pytest.approx(fine.y, rel=0.003)
    assert coarse.y_mid == pytest.approx(fine.y_mid, rel=0.01)


@pytest.mark.slow
def test_the_response_is_smooth_where_the_nearest_face_changes():
    """At a = L0 a `min` in the mesh rule would leave a kink."""
    depths = np.linspace(0.22, 0.28, 9)
    y = np.array([stress_intensity(Beam(a, 2, 0.25, 3)).y for a in depths])
    assert np.abs(np.polynomial.Polynomial.fit(depths, y, 4)(depths) / y - 1).max() < 1e-6


def logarithmic(low, high):
    return st.floats(math.log(low), math.log(high)).map(lambda value: min(max(math.exp(value), low), high))


@pytest.mark.slow
@given(
    st.floats(0.001, 0.995),
    logarithmic(0.02, 20),
    logarithmic(0.002, 50),
    logarithmic(0.1, 200),
    st.floats(20, 90),
    st.sampled_from(["rigid", "elastic"]),
)
def test_any_valid_shape_is_meshed_without_overlap(a, w, L0, L1, theta, root):
    """Volumes are unsigned, so an element turned inside out would add to the total."""
    beam = Beam(a, w, L0, L1, theta)
    volume = beam.length * w / 2 * (1 + beam.height) / 2
    assert mesh_beam(beam, root=root).prisms.volume.sum() == pytest.approx(volume, rel=1e-9)


def test_one_template_serves_the_whole_box():
    centre = Beam(0.45, 2, 0.25, 3.5)
    extremes = [Beam(0.1, 3, 0.1, 5), Beam(0.8, 1, 0.4, 2), replace(centre, theta_deg=90, nu=0.45)]
    assert all(mesh_beam(beam).template is mesh_beam(centre).template for beam in extremes)


def test_one_template_serves_all_the_beams_that_are_milled():
    small = mesh_beam(Beam(0.1, 0.5, 0.05, 2, 90, 0.05), root="elastic")
    large = mesh_beam(Beam(0.8, 3, 2, 10, 45, 0.45), root="elastic")
    assert small.template is large.template
    assert small.bulk.template is large.bulk.template
    assert small.bulk.prisms.volume.shape == large.bulk.prisms.volume.shape
