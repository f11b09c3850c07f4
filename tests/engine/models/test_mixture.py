from dataclasses import replace

import numpy as np
import pytest
from functions import crease
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from literature import ishigami
from surrogates import mixed_surrogate, points_in, random_surrogate

from simjury import SimjuryError
from simjury.engine.models.archive import read_metadata, write_archive
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.loading import read_model
from simjury.engine.models.mixture import weigh_kinds
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.surrogate_file import surrogate_to_entries
from simjury.engine.space.design import scatter

ALL = np.ones((2, 1), bool)


@given(arrays(float, (3, 2, 4), elements=st.floats(-32, 14)))
def test_weights_add_up_to_one_and_never_favour_the_kind_that_was_always_worse(scores):
    weights = weigh_kinds(list(scores), np.ones((2, 4), bool))
    np.testing.assert_allclose(weights.sum(axis=0), 1)
    always_worse = (scores[:, 0] > scores[:, 1]).all(axis=0)
    assert (weights[0] <= weights[1])[always_worse].all()


def test_a_kind_with_three_times_the_error_has_no_weight_and_one_lucky_batch_does_not_restore_it():
    worse, lucky = np.log([[3.0], [1.0]]), np.log([[0.8], [1.0]])
    assert weigh_kinds([worse], ALL).tolist() == [[0], [1]]
    assert weigh_kinds([lucky, 2 * worse, 2 * worse], ALL)[0] < 0.05


def test_a_kind_with_no_weight_cannot_spoil_the_mean():
    model = mixed_surrogate()
    networks, process = model.ensemble.kinds
    wild = replace(networks, kernels=tuple(np.nan * kernel for kernel in networks.kernels))
    mixture = replace(model.ensemble, kinds=(wild, process), weights=np.repeat([[0.0], [1.0]], 4, axis=1))
    unit = scatter(3, 20, seed=0)
    np.testing.assert_array_equal(mixture.mean(unit), process.mean(unit))


@pytest.mark.slow
@pytest.mark.parametrize(("function", "inputs", "rows", "winner"), [(ishigami, 3, 120, 1), (crease, 2, 120, 0)])
def test_with_no_earlier_round_held_out_rows_give_the_weight_to_the_better_kind(function, inputs, rows, winner):
    x, fresh = scatter(inputs, rows, seed=0), scatter(inputs, 2000, seed=1)
    learner = load_learner(CommitteeSettings(members=4))
    committee = learner.train(TrainingSet(x, function(x)[:, None], np.zeros(1)), seed=0, threads=1)
    mixture = committee.ensemble()
    errors = [np.abs(each.mean(fresh)[:, 0] / function(fresh) - 1).max() for each in (*mixture.kinds, mixture)]
    assert errors[winner] < errors[1 - winner]
    assert errors[-1] < 1.2 * errors[winner]
    assert committee.disagreement(fresh).max() < 2 * committee.kinds[winner].disagreement(fresh).max()


def test_a_mixture_keeps_its_predictions_in_a_file_of_the_second_format(tmp_path):
    model = mixed_surrogate()
    (tmp_path / "model.npz").write_bytes(model.to_bytes())
    points = points_in(model, 50)
    np.testing.assert_array_equal(read_model(tmp_path / "model.npz").evaluate(points), model.evaluate(points))
    assert read_metadata(surrogate_to_entries(model))["format"] == 2
    assert read_metadata(surrogate_to_entries(random_surrogate()))["format"] == 1


@pytest.mark.parametrize("entry", ["kind_weights", "kind1.member.rows", "kind1.member.joint", "kind0.kernel0"])
def test_a_mixture_whose_arrays_do_not_fit_is_refused(tmp_path, entry):
    entries = surrogate_to_entries(mixed_surrogate())
    entries[entry] = entries[entry][:, 1:]
    (tmp_path / "model.npz").write_bytes(write_archive(entries))
    with pytest.raises(SimjuryError, match="damaged"):
        read_model(tmp_path / "model.npz")
