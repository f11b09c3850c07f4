import numpy as np

from simjury.engine.analysis.sobol import total_indices


def test_the_ishigami_function_gets_its_known_indices_whatever_its_offset():
    def ishigami(unit):
        x1, x2, x3, _ = (2 * np.pi * (unit - 0.5)).T
        y = np.sin(x1) + 7 * np.sin(x2) ** 2 + 0.1 * x3**4 * np.sin(x1)
        return np.c_[y, 1e6 + y]

    first, second, joint = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225
    exact = np.array([first + joint, second, joint, 0]) / (first + second + joint)
    np.testing.assert_allclose(total_indices(ishigami, 4).indices, np.c_[exact, exact], atol=0.01)


def test_on_a_triangle_the_indices_are_the_triangle_s_and_the_rest_is_never_evaluated():
    """On x + y < 1, Var(x + y) = 1/18 and E Var(x | y) = 1/24. Merely dropping excluded pairs would give 0.9."""

    def excluded(unit):
        return unit.sum(axis=1) > 1

    def total(unit):
        assert not excluded(unit).any()
        return unit.sum(axis=1, keepdims=True)

    np.testing.assert_allclose(total_indices(total, 2, excluded, samples=2**15).indices, 0.75, atol=0.02)


def test_a_constant_depends_on_nothing():
    assert not total_indices(lambda unit: np.full((len(unit), 1), 0.1), 2).indices.any()


def test_nothing_is_said_when_nearly_all_is_excluded():
    assert total_indices(lambda unit: unit, 2, lambda unit: unit[:, 0] > 0.001) is None


def test_the_standard_error_is_of_the_size_of_the_scatter_between_seeds():
    runs = [total_indices(lambda u: np.exp(u @ np.linspace(2, 0.5, 8))[:, None], 8, None, 512, n) for n in range(40)]
    ratio = np.mean([run.standard_errors for run in runs], axis=0) / np.std([run.indices for run in runs], axis=0)
    assert 0.7 < ratio.min() <= ratio.max() < 3
