import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from simjury.problems.fem.plasticity import Plasticity, stiffened

METAL = Plasticity(0.3, np.array([0, 0.1, 1.0]), np.array([0.002, 0.004, 0.005]))


def strain_by(gradients, share=0.0):
    state = METAL.respond(np.eye(3)[None], np.eye(3)[None], np.zeros(1))
    for gradient in gradients:
        begun = METAL.anticipate(state, share)
        state = METAL.respond(np.ascontiguousarray(gradient[None]), begun.stretch, begun.plastic_strain)
    return state


def tensor(state):
    return state.axes[0].T @ np.diag(state.stress[0]) @ state.axes[0]


@pytest.mark.parametrize("steps", [1, 7])
@pytest.mark.parametrize(("plastic", "stress"), [(0, 0.001), (0.05, 0.003), (0.55, 0.0045), (1.9, 0.006)])
def test_tension_follows_the_flow_curve_in_any_number_of_steps(steps, plastic, stress):
    strain = plastic + stress / (3 * METAL.shear_modulus)
    state = strain_by([np.diag(np.exp(np.array([1, -0.5, -0.5]) * strain / steps))] * steps)
    assert (np.ptp(state.stress), state.plastic_strain[0]) == pytest.approx((stress, plastic))


@given(st.integers(0, 1000))
def test_a_rotation_turns_the_stress_and_adds_no_plastic_strain(seed):
    rng = np.random.default_rng(seed)
    gradient, turn = np.eye(3) + 0.1 * rng.normal(size=(3, 3)), Rotation.random(rng=rng).as_matrix()
    before, after = strain_by([gradient]), strain_by([gradient, turn])
    assert tensor(after) == pytest.approx(turn @ tensor(before) @ turn.T, abs=1e-9)
    assert after.plastic_strain == pytest.approx(before.plastic_strain)


def test_anticipating_the_flow_lessens_the_lag_in_simple_shear():
    def normal_stress(steps, share):
        return tensor(strain_by([np.eye(3) + np.diag([1 / steps, 0], 1)] * steps, share))[0, 0]

    limit = normal_stress(2000, 0)
    assert abs(normal_stress(10, 0.4) - limit) < 0.5 * abs(normal_stress(10, 0) - limit)


def test_the_tangent_is_stiffened_only_while_the_stress_turns():
    pulled, sheared = strain_by([np.diag([1.1, 1 / 1.1, 1])]), strain_by([np.eye(3) + np.diag([0.2, 0], 1)])
    assert stiffened(pulled, pulled).softening == pytest.approx(pulled.softening)
    assert abs(stiffened(pulled, sheared).softening) < 0.2 * pulled.softening


@given(st.integers(1, 200), st.integers(0, 1000))
def test_any_number_of_elastic_points_get_the_stress_of_their_own_logarithmic_strain(count, seed):
    rng, unit = np.random.default_rng(seed), np.tile(np.eye(3), (count, 1, 1))
    gradient = unit + 0.1 * rng.normal(size=unit.shape) * rng.integers(2, size=unit.shape)
    state = Plasticity(0.3, np.array([0, 1.0]), np.full(2, 99.0)).respond(gradient, unit, np.zeros(count))
    squares, axes = np.linalg.eigh(gradient @ gradient.mT)
    stress = METAL.shear_modulus * (np.log(squares) - np.log(squares).mean(axis=1, keepdims=True))
    found = state.axes.mT * state.stress[:, None] @ state.axes
    np.testing.assert_allclose(found, axes * stress[:, None] @ axes.mT, atol=1e-8)
