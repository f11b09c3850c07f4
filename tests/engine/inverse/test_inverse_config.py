import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inverses import configured

from simjury import SimjuryError
from simjury.engine.bundled import bundled_inverse_configs
from simjury.engine.config.loading import load_config, load_with
from simjury.engine.inverse.config import build_inverse
from simjury.engine.inverse.sampling import design


@given(st.integers(20, 90), st.integers(5, 40), st.floats(0.2, 5), st.integers(0, 99))
def test_high_fidelity_rows_repeat_the_low_fidelity_ones_and_the_counts_add_up(first, further, share, seed):
    def change(document):
        document["inverse"] |= {"simulations": first, "further_simulations": further, "seed": seed}
        document["families"]["wide"]["share"] = share

    config, grips, total = configured(change), [], 0
    for family in config.shares:
        low, high = design(config, f"cheap-{family}"), design(config, f"dear-{family}")
        assert np.array_equal(low[: len(high), :-1], high[:, :-1])
        assert set(low[:, -1]) == {0.2}
        grips, total = grips + high[:, -1].tolist(), total + len(low)
    assert (total, [grips.count(grip) for grip in (0.2, 0.1, 0.3, 0.4)]) == (500, [first, *[further] * 3])


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        ("features", {"sise": {}}, "features.sise: the family 'wide' has no such column; did you mean 'size'"),
        ("targets", {"idle": {}}, "the family 'wide' has no such column"),
        ("targets", {"idle": {"family": "narow"}}, "did you mean 'narrow'"),
        ("targets", {"bend": {}}, "both a feature and a target"),
        ("features", {"size": {"proportional": True}}, 'needs scale = "log"'),
        ("features", {"size": {}}, "one feature and one target"),
        ("noise", {"blur": {"bnd": 0.1}}, "noise.blur: 'bnd' is not a feature"),
        ("bias", {"lip": "1%"}, "should be a standard deviation"),
        ("inverse", {"cheap_simulations": 100}, "at least 150, since each high-fidelity simulation repeats"),
        ("inverse", {"simulations": 19}, "inverse.simulations must be at least 20, not 19"),
        ("inverse", {"variants": []}, "inverse.variants must list at least 1 and at most 64 items, not 0"),
        ("families", {"odd": {"inputs": {}, "share": np.inf}}, "families.odd.share must be finite and above 0"),
        ("families", {"odd": {"inputs": {}, "share": np.nan}}, "families.odd.share must be finite and above 0"),
        ("inverse", {"variants": [{"grip": 0.1}, {"slip": 0.2}]}, "the same keys"),
        ("inverse", {"variants": [{"first": 1.0}, {"first": 2.0}]}, "is in inverse.variants too"),
    ],
)
def test_a_mistake_is_named(table, changes, message):
    with pytest.raises(SimjuryError, match=message):
        configured(lambda document: document[table].update(changes))


@pytest.mark.parametrize("name", bundled_inverse_configs())
def test_bundled_configs_suit_their_problem_and_only_run_takes_them(name):
    config = load_with(build_inverse, name)
    for table, level in config.levels.items():
        problem = level.problem.find()(level.problem.settings, level.inputs, level.outputs)
        for point in design(config, table)[:20]:
            problem.check(dict(zip(level.inputs, point, strict=True)))
    with pytest.raises(SimjuryError, match="inverse campaign"):
        load_config(name)
