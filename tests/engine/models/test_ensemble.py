import numpy as np
import pytest
from surrogates import points_in, random_surrogate, stacked_surrogate
from threadpoolctl import threadpool_info, threadpool_limits

from simjury.engine.models import base_ensemble, ensemble
from simjury.engine.models.compiled import sum_members

MODELS = {
    "silu": random_surrogate(),
    "relu": random_surrogate(activation="relu"),
    "single precision": random_surrogate(dtype=np.float32),
    "narrower than its inputs": random_surrogate(hidden=(2, 1)),
    "stacked": stacked_surrogate(),
}


def treat_as_large(monkeypatch):
    monkeypatch.setattr(ensemble, "_WORTH_COMPILING", 0)
    monkeypatch.setattr(base_ensemble, "_WORTH_THREADS", 0)
    monkeypatch.setattr(base_ensemble, "_TILE", 1000)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_a_large_table_gives_what_its_rows_give_alone(name, monkeypatch):
    model, points = MODELS[name], points_in(MODELS[name], 300)
    alone = np.vstack([model.evaluate(point[None]) for point in points])
    treat_as_large(monkeypatch)
    scale = np.abs(alone).max(axis=0)
    np.testing.assert_allclose(model.evaluate(points) / scale, alone / scale, rtol=0, atol=1e-13)


def test_threads_change_no_bit_and_leave_blas_as_it_was(monkeypatch):
    treat_as_large(monkeypatch)
    model, found = MODELS["silu"], []
    for threads in (1, 3):
        with threadpool_limits(threads):
            before = threadpool_info()
            found.append(model.evaluate(points_in(model, 1000)))
            assert threadpool_info() == before
    np.testing.assert_array_equal(*found)


def test_compiled_exponentials_are_numpys_to_round_off_at_any_size():
    sizes = np.r_[0, np.geomspace(1e-100, 1, 500), np.linspace(1, 700, 5000), 710, 1e4, 1e30]
    x, silu = np.r_[sizes, -sizes, np.nan][None], ensemble.ACTIVATIONS["silu"]

    def chain(centred, offset, rate):
        """Two activations in a row, with weights of one."""
        kernels = (np.array([[[1.0, 0.0]]]),) * 3
        return sum_members(centred, np.zeros((1, 1, 1)), kernels, offset, np.full((1, 1), rate)) / rate

    with np.errstate(over="ignore"):
        np.testing.assert_allclose(chain(0 * x, x, 1.0), np.expm1(x), rtol=2e-15)
    np.testing.assert_allclose(chain(x, 0 * x, 2.0**-200), silu(silu(x, np), np), rtol=2e-15)
