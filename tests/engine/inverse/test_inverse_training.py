from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inverses import Lab, configured, simulated, train, trained

import simjury
from simjury.engine.inverse.examples import gather
from simjury.engine.inverse.trainer import InverseTrainer
from simjury.engine.inverse.training import score
from simjury.engine.models.inverse.estimate import Known
from simjury.engine.models.inverse.model import Jury
from simjury.engine.models.settings import CommitteeSettings


def test_the_band_covers_nine_in_ten_measurements_from_laboratories_like_the_configs():
    random, inside, errors = np.random.default_rng(0), [], []
    for seed in range(300):
        lab = Lab(random.choice([0.2, 0.2, 0.1, 0.3, 0.4]), np.exp(random.normal(0, 0.05)), seed)
        found = trained().evaluate(lab.measure(true := lab.targets(2)))
        inside.append((found.lower < true) & (true < found.upper))
        errors.append(np.abs(found.value / true - 1))
    assert 0.85 < np.mean(inside) < 0.95
    assert 0.03 < np.mean(errors) < 0.06  # the gauge alone gives 4%


@given(st.floats(1e-6, 1e6))
def test_proportional_targets_follow_the_proportional_feature_exactly(factor):
    features = (lab := Lab(0.2)).measure(lab.targets(3))
    assert trained().evaluate(features * [factor, 1, 1]).upper == pytest.approx(
        factor * trained().evaluate(features).upper
    )


def test_held_out_rows_are_never_trained_on():
    config, seen = configured(), []
    trainer = InverseTrainer(config.spec, *gather(config.spec, simulated(config)), {})
    trainer.errors = trainer.errors[:0]
    trainer.train_y1(lambda name, stage: seen.append(stage.y[:, 1] - stage.y[:, 0]))
    held = np.diff(trainer.high_fidelity.for_testing().targets).ravel()
    assert len(held) > 25
    for ratios in (seen[0], np.diff(InverseTrainer.of(trained()).simulated().targets).ravel()):
        assert np.abs(ratios[:, None] - held).min() > 1e-9


def test_repeats_narrow_the_band_and_scatter_widens_it():
    one = (lab := Lab(0.2)).measure(lab.targets(1))
    widths = [
        (found := trained().pool(repeats)).upper / found.lower
        for repeats in (np.repeat(one, 8, axis=0), one, one * [[0.8, 1, 1], [1.25, 1, 1]])
    ]
    assert (np.diff(widths, axis=0) > 0).all()
    assert trained().pool(one).upper == pytest.approx(trained().evaluate(one).upper[0])
    assert trained().agreement(one * [[1, 1, 1], [1.01, 1, 1], [1.5, 1, 1]]).ordinary.tolist() == [True, True, False]


def test_a_known_target_corrects_another_that_shares_its_error_and_the_band_still_covers():
    random = np.random.default_rng(0)
    alone, given, covered = [], [], []
    for seed in range(100):
        lab = Lab(0.2, np.exp(0.05 * random.standard_normal()), seed)
        true = lab.targets(1)[0]
        features = lab.measure(true[None])
        found = trained().pool(features, known=Known("first", true[0], 0.001))
        alone.append(np.log(trained().pool(features).value[1] / true[1]))
        given.append(np.log(found.value[1] / true[1]))
        covered.append(found.lower[1] < true[1] < found.upper[1])
    assert np.std(given) < 0.6 * np.std(alone)
    assert np.mean(covered) >= 0.85


def test_a_wide_scatter_keeps_its_tails_and_loses_only_a_stray():
    lab = Lab(0.2)
    sizes = np.r_[np.geomspace(0.75, 1.3, 20), 4]
    repeats = lab.measure(lab.targets(1)) * np.c_[sizes, np.ones((len(sizes), 2))]
    agreement = trained().agreement(repeats)
    assert agreement.scatter > 1
    assert agreement.ordinary.tolist() == [True] * 20 + [False]


def test_a_model_file_predicts_the_same_and_refuses_what_was_never_simulated(tmp_path):
    (tmp_path / "model.npz").write_bytes(trained().to_bytes())
    features = (lab := Lab(0.3)).measure(lab.targets(1200))
    table = simjury.predict(tmp_path / "model.npz", features)
    assert list(table)[3:6] == ["first", "first_lower", "first_upper"]
    assert np.array_equal(table[["first", "second"]], trained().evaluate(features).value)
    assert trained().remoteness(features)[:5] == pytest.approx(trained().remoteness(features[:5]), rel=1e-4)
    with pytest.raises(simjury.SimjuryError, match="far from anything simulated"):
        simjury.predict(tmp_path / "model.npz", {"size": 1, "bend": 0, "lip": 2})
    with pytest.raises(simjury.SimjuryError, match="needs a forward surrogate"):
        simjury.export(tmp_path / "model.npz", "onnx", tmp_path)


@pytest.mark.slow
def test_the_papers_network_learns_and_a_target_of_one_family_ignores_the_others():
    config = configured(lambda document: document["targets"].update(idle={"family": "narrow"}))
    spec = replace(config.spec, committee=CommitteeSettings("adam", members=2, steps=4000))
    trainer = InverseTrainer(spec, *gather(spec, simulated(config)), {})
    member = trainer.invert(train, "y1", trainer.low_fidelity.for_training())
    assert [kernel.shape[1] for kernel in member.ensemble.kernels] == [32] * 6 + [3]
    errors = score(Jury(spec, (member,)), trainer.low_fidelity.for_testing())
    assert errors["first"] < 0.02
    assert 0.15 < errors["idle"] < 0.35  # it leaves no trace, and guessing its middle is 0.25 off
