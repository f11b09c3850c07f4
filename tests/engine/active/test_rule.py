import sys
from pathlib import Path

import campaigns
import numpy as np
import pytest
from campaigns import fit_planes, make_campaign, make_config, nearly_flat, run_in_store
from scipy.spatial.distance import pdist

import simjury
from simjury.engine.active import rules
from simjury.engine.space.variables import Box


@pytest.fixture
def with_one_more_file(monkeypatch):
    monkeypatch.setattr(
        rules, "__path__", [*rules.__path__, str(Path(campaigns.__file__).parent / "plugins" / "rules")]
    )
    yield
    sys.modules.pop(f"{rules.__name__}.farthest", None)


@pytest.mark.slow
def test_an_acquisition_in_one_new_file_chooses_the_queries_and_the_claim_still_holds(tmp_path, with_one_more_file):
    results = []

    def fit(stage):
        results.append(fit_planes(stage))
        return results[-1]

    config = make_config(rule="farthest", tolerance=0.01, checks=32)
    table = run_in_store(tmp_path, config, fit=fit).table
    box = Box(config.inputs.values())
    queries = box.to_unit(table.matrix(config.inputs))[table.columns["origin"] == "query"]
    assert len(queries) >= 24
    assert pdist(queries).min() > 0.05
    assert ((queries > 0) & (queries < 1)).all()  # the default acquisition goes to the corners
    assert all(result.disagreement > 0 for result in results)  # which the acquisition never looked at
    status = simjury.status(tmp_path)
    x1, x2 = box.from_unit(np.random.default_rng(0).random((5000, 2))).T
    errors = simjury.predict(tmp_path, {"x1": x1, "x2": x2})["y"] / nearly_flat(x1, x2).outputs["y"] - 1
    assert status.state == "converged"
    assert np.abs(errors).max() <= status.claimed_error


@pytest.mark.parametrize("name", ["defualt", "farthest", "../campaign", "os"])
def test_only_a_module_of_the_package_is_a_rule(name):
    with pytest.raises(simjury.SimjuryError, match=r"campaign\.rule cannot be .*default"):
        make_campaign(make_config(rule=name))
