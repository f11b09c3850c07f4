from contextlib import suppress

import numpy as np
import pytest
from campaigns import finish, make_campaign, make_config
from hypothesis import given, settings
from hypothesis import strategies as st
from surrogates import points_in, random_surrogate, with_region

from simjury import SimjuryError
from simjury.engine.errors import DamagedModel
from simjury.engine.models import surrogate, surrogate_file
from simjury.engine.models.formulas import warp
from simjury.engine.models.loading import read_model
from simjury.engine.models.surrogate_file import surrogate_to_entries
from simjury.engine.space.variables import Output


@pytest.fixture(scope="module")
def model():
    return finish(make_campaign(make_config(budget=40), fixed={"nu": 0.3})).model


def test_a_saved_model_predicts_the_same_and_keeps_its_claim(model, tmp_path):
    (tmp_path / "m.npz").write_bytes(model.to_bytes())
    loaded, points = read_model(tmp_path / "m.npz"), {"x1": [0, 0.3, 1], "x2": 10}
    assert loaded.predict(points).equals(model.predict(points))
    assert (loaded.claim, loaded.inputs, loaded.outputs) == (model.claim, model.inputs, model.outputs)


def test_a_point_outside_the_box_is_refused_by_row_unless_extrapolating(model):
    points = {"x1": [0.5, 1.001], "x2": 1}
    with pytest.raises(SimjuryError, match=r"row 2: x1 = 1\.001 is outside.*0 to 1.*extrapolate=True"):
        model.predict(points)
    assert model.predict(points, extrapolate=True)["y"].tolist() == pytest.approx([10.51, 11.05], rel=0.01)
    with pytest.raises(SimjuryError, match="must be positive"):
        model.predict({"x1": 0.5, "x2": 0}, extrapolate=True)


def test_a_column_that_contradicts_a_fixed_setting_is_refused(model):
    with pytest.raises(SimjuryError, match=r"row 2: nu = 0\.2, but this model holds only for nu = 0\.3"):
        model.predict({"x1": 0.5, "x2": 1, "nu": [0.3, 0.2]})


def test_a_row_does_not_depend_on_its_neighbours(model):
    points = np.random.default_rng(0).uniform(0.1, 1, (70_000, 2))
    np.testing.assert_allclose(model.evaluate(points)[-1], model.evaluate(points[-1:])[0], rtol=1e-13)
    assert model.predict(points[:0]).shape == (0, 3)


@pytest.mark.filterwarnings("error")
def test_many_outputs_give_no_warning_and_too_many_predictions_are_refused(monkeypatch):
    wide = random_surrogate(outputs={f"y{n}": Output() for n in range(256)})
    monkeypatch.setattr(surrogate, "_MOST_PREDICTIONS", 1024)
    assert wide.predict(points_in(wide, 4)).shape == (4, 259)
    with pytest.raises(SimjuryError, match="predicts 4 rows at once"):
        wide.predict(points_in(wide, 5))


def test_a_pickle_or_a_damaged_or_newer_file_is_refused(model, tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "pickle.npz", metadata=np.array([Trap()], object))
    (tmp_path / "short.npz").write_bytes(model.to_bytes()[:-100])
    np.savez(tmp_path / "misfit.npz", **surrogate_to_entries(model) | {"kernel0": model.ensemble.kernels[0][..., 1:]})
    for name in ("pickle.npz", "short.npz", "misfit.npz"):
        with pytest.raises(SimjuryError, match="not a simjury model"):
            read_model(tmp_path / name)
    assert not (tmp_path / "ran").exists()
    with monkeypatch.context() as patch:
        patch.setattr(surrogate_file, "FORMAT", 99)
        (tmp_path / "new.npz").write_bytes(model.to_bytes())
    with pytest.raises(SimjuryError, match="upgrade"):
        read_model(tmp_path / "new.npz")


@given(st.floats(-0.95, 0.95))
def test_the_warp_rises_everywhere_so_extrapolation_meets_no_pole(bend):
    assert (np.diff(warp(np.linspace(-30, 30, 6001), bend, np)) > 0).all()


@pytest.mark.slow
@settings(max_examples=200)
@given(share=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7))
def test_a_flipped_bit_is_found_or_changes_nothing(tmp_path_factory, share, bit):
    model = with_region(random_surrogate(members=1, hidden=(2,)), known=10)
    content = bytearray(model.to_bytes())
    content[int(share * len(content))] ^= 1 << bit
    path = tmp_path_factory.getbasetemp() / "flipped.npz"
    path.write_bytes(content)
    with suppress(DamagedModel):
        assert read_model(path).to_bytes() == model.to_bytes()
