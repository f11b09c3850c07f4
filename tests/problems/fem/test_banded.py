import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.problems.fem.banded import PANEL, BandMatrix


@given(st.integers(1, 70), st.integers(0, 40), st.integers(0, 1000))
def test_any_unsymmetric_band_is_solved_as_lapack_solves_it(size, width, seed):
    rng = np.random.default_rng(seed)
    dense = np.triu(np.tril(rng.normal(size=(size, size)), width), -width) + (2 * width + 5) * np.eye(size)
    band, (rows, columns), load = BandMatrix(size, width), np.nonzero(dense), rng.normal(size=size)
    band.values[rows * band.stride + columns] = dense[rows, columns]
    assert band.solve(load) == pytest.approx(np.linalg.solve(dense, load), abs=1e-12)


@given(st.integers(1, 70), st.integers(0, 40), st.integers(0, 1000))
def test_renewing_the_later_rows_keeps_the_factors_of_the_earlier_ones(size, width, seed):
    rng = np.random.default_rng(seed)
    old, new = np.triu(np.tril(rng.normal(size=(2, size, size)), width), -width) + (2 * width + 5) * np.eye(size)
    band, load, first = BandMatrix(size, width), rng.normal(size=size), PANEL * rng.integers(size // PANEL + 1)
    for dense, start in ((old, 0), (new, first)):
        band.clear(start)
        rows, columns = np.nonzero(dense * (np.arange(size) >= start)[:, None])
        band.values[rows * band.stride + columns] += dense[rows, columns]
        found = band.solve(load, start)
    assert found == pytest.approx(np.linalg.solve(np.r_[old[:first], new[first:]], load), abs=1e-12)
