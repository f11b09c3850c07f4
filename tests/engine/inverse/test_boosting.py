import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inverses import Lab, configured, simulated, specimens, train, trained

from simjury import SimjuryError, Specimen
from simjury.engine.inverse.boosting import boost, convex_weights, require_consistent
from simjury.engine.inverse.gaps import rank_variants
from simjury.engine.inverse.trainer import InverseTrainer
from simjury.engine.inverse.training import train_inverse

pytestmark = pytest.mark.slow


@functools.cache
def boosted():
    return boost(trained(), specimens(Lab(0.3, 1.08)), train)


@given(st.lists(st.floats(-30, 30), max_size=4))
def test_the_weights_are_convex(raw):
    weights = convex_weights(np.array(raw))
    assert (len(weights), weights.sum(), weights.min() >= 0) == (len(raw) + 1, pytest.approx(1), True)


def test_the_weights_are_chens():
    assert convex_weights(np.log([0.19 / 0.81, 0.33 / 0.67])) == pytest.approx([0.19, 0.81 * 0.33, 0.81 * 0.67])


@pytest.mark.parametrize(("variant", "grip"), [(0, 0.2), (1, 0.1), (2, 0.3), (3, 0.4)])
def test_the_true_variant_ranks_first_and_the_bias_is_found(variant, grip):
    best = rank_variants(InverseTrainer.of(trained()), specimens(Lab(grip, 0.93, variant)))[0]
    assert (best.variant, best.bias[0]) == (variant, pytest.approx(np.log(0.93), abs=0.015))


def test_an_uncertain_target_does_not_pass_for_bias():
    trainer, (sound,) = InverseTrainer.of(trained()), specimens(Lab(0.2), 1)
    wrong = sound.targets * 1.1
    exact, uncertain = (
        rank_variants(trainer, [Specimen("m", sound.repeats, wrong, sound.measured, np.full((1, 2), error))])[0].bias[0]
        for error in (0, 0.3)
    )
    assert (exact, uncertain) == (pytest.approx(-0.095, abs=0.02), pytest.approx(0, abs=0.01))


def test_boosting_removes_a_laboratorys_bias_and_narrows_the_band():
    lab = Lab(0.3, 1.08, seed=1)
    features = lab.measure(true := lab.targets(400))
    before, after = trained().evaluate(features), boosted().evaluate(features)
    assert np.abs(after.value / true - 1).mean() < 0.025 < 0.06 < np.abs(before.value / true - 1).mean()
    assert np.mean(after.upper / after.lower) < np.mean(before.upper / before.lower)
    assert np.mean((after.lower < true) & (true < after.upper)) > 0.85
    assert (len(boosted().jury.members), int(np.argmax(boosted().jury.weights))) == (3, 0)


def test_specimens_whose_targets_are_swapped_are_refused():
    one, other = specimens(Lab(0.2, seed=3))
    require_consistent(trained(), [one, other])
    with pytest.raises(SimjuryError, match="the files belong together"):
        require_consistent(
            trained(), [Specimen("m", one.repeats, other.targets[::-1] * 2, one.measured, one.uncertainty_modes)]
        )


def trained_without_discrepancy(has_failed):
    """A model with `lift = false`, from the simulations that `has_failed(columns)` leaves."""
    config = configured(lambda document: document["inverse"].update(lift=False))
    spec = replace(config.spec, committee=replace(config.spec.committee, soap_steps=100))
    simulations = {}
    for name, table in simulated(config).items():
        good = ~has_failed(table.columns)
        simulations[name] = replace(table, columns={key: values[good] for key, values in table.columns.items()})
    return train_inverse(spec, simulations, train)


def test_without_a_discrepancy_model_the_band_covers_though_a_variant_has_no_held_out_row():
    model = trained_without_discrepancy(lambda columns: (columns["grip"] == 0.3) & (columns["row"] % 5 == 4))
    lab = Lab(0.3, 1.08)
    calibrated = boost(model, specimens(lab), train)
    true = lab.targets(200)
    estimate = calibrated.evaluate(lab.measure(true))
    assert np.mean((estimate.lower < true) & (true < estimate.upper)) > 0.85


def test_without_a_discrepancy_model_a_variant_that_always_failed_is_refused():
    model = trained_without_discrepancy(lambda columns: columns["grip"] == 0.3)
    with pytest.raises(SimjuryError, match=r"no simulation to train on at the variant \{'grip': 0.3\}"):
        require_consistent(model, specimens(Lab(0.2)))
