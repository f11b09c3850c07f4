"""Three fidelities in one store, with a committee of planes: each level is a plane in the one below and the inputs."""

from contextlib import suppress
from itertools import count

import numpy as np
import pytest
from campaigns import assert_same_outcome, make_problem, steps

import simjury
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.config.loading import load_config
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Result
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.sources import read_reuse
from simjury.engine.study.store import StudyStore

pytestmark = pytest.mark.slow

CONFIG = """
[problem]
python = "model.py:fine"
[inputs]
x1 = { min = 0.0, max = 1.0 }
x2 = { min = 1.0, max = 2.0 }
[outputs]
y = { floor = 0.1 }
[campaign]
tolerance = 0.001
budget = 48

[fidelities.line]
problem = { python = "model.py:line" }
inputs = { t = { min = 0.0, max = 2.0 } }
outputs = { z = { floor = 0.1 } }
features.product = { output = "z", at = { t = "x1 * x2" } }
campaign = { budget = 40 }

[fidelities.coarse]
problem = { python = "model.py:coarse" }
campaign = { budget = 44 }
"""
SOLVERS = {
    "line": lambda t: Result({"z": 1 + 3 * t}),
    "coarse": lambda x1, x2: Result({"y": 5 + x1 * x2 - x2}),
    "": lambda x1, x2: Result({"y": 9 + 2 * x1 * x2 + x1}),
}


def configure(folder, text=CONFIG, overrides=()):
    (folder / "config.toml").write_text(text)
    return load_config(folder / "config.toml", overrides)


class BrokenOff(Exception):
    pass


def sequence_of(config, imported=()):
    return MultiFidelityCampaign(
        config, [make_problem(own, model=name) for name, own in config.levels.items()], imported
    )


def run(root, config, stop=None, solvers=SOLVERS, imported=()):
    """Commit after each step, and break off after `stop` of them."""
    sequence, taken = sequence_of(config, imported), count(1)

    def drive(campaign):
        for _ in steps(campaign, solvers[campaign.name]):
            commit("")
            if next(taken) == stop:
                raise BrokenOff

    with suppress(BrokenOff), StudyStore.writing(root, sequence) as commit:
        sequence.run(drive)
        commit("")
    return sequence


def test_the_delivered_model_carries_every_level(tmp_path):
    sequence = run(tmp_path / "store", configure(tmp_path))
    status = simjury.status(tmp_path / "store")
    assert status == sequence.status
    assert status.state == "converged"
    assert status.fidelities == {
        name: simjury.open_store(tmp_path / "store", f"{name}.simulations").sizes["row"] for name in ("line", "coarse")
    }
    x1, x2 = np.random.default_rng(0).uniform([0, 1], [1, 2], (100, 2)).T
    model = simjury.load(simjury.export(tmp_path / "store", "npz", tmp_path / "alone.npz"))
    assert len(model.levels) == 3
    np.testing.assert_allclose(model.predict({"x1": x1, "x2": x2})["y"], 9 + 2 * x1 * x2 + x1, rtol=1e-6)
    page = simjury.report(tmp_path / "store", tmp_path / "report.html").read_text()
    assert "Simulations of coarse" in page
    assert "fidelities.line.features.product" in page


def test_a_run_broken_off_at_any_level_resumes_to_the_same_model_and_repeats_nothing(tmp_path):
    config, calls, waited_for = configure(tmp_path), [], set()
    counted = {name: lambda name=name, **x: calls.append(name) or SOLVERS[name](**x) for name in SOLVERS}
    while (sequence := run(tmp_path / "broken", config, stop=5, solvers=counted)).status.state == "running":
        assert simjury.status(tmp_path / "broken").state == "interrupted"
        waited_for.add(sequence.status.message.partition(" is")[0])
    assert waited_for == {"fidelity 'line'", "fidelity 'coarse'", ""}
    for resumed, whole in zip(sequence.levels, run(tmp_path / "whole", config).levels, strict=True):
        assert_same_outcome(resumed, whole)
        assert calls.count(resumed.name) == len(whole.table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONFIG.replace("model.py:line", "model.py:other"), "fidelity 'line', problem.python was"),
        (CONFIG.replace("max = 2.0 } }", "max = 3.0 } }"), "fidelity 'line', inputs.t.max was"),
        (CONFIG.replace("fidelities.line", "fidelities.other"), "fidelity 'line', the config no longer lists it"),
    ],
    ids=["physics", "box", "name"],
)
def test_a_changed_or_missing_fidelity_is_refused_and_nothing_is_lost(tmp_path, text, cause):
    run(tmp_path / "store", configure(tmp_path), stop=4)
    before = simjury.status(tmp_path / "store")
    with pytest.raises(SimjuryError, match=cause):
        run(tmp_path / "store", configure(tmp_path, text))
    assert simjury.status(tmp_path / "store") == before
    assert before.fidelities["line"] > 0


def test_a_high_fidelity_solver_that_only_fails_can_be_mended_without_losing_the_lower_results(tmp_path):
    with pytest.raises(SimjuryError, match="all failed"):
        run(tmp_path / "store", configure(tmp_path), solvers=SOLVERS | {"": lambda **_: Result({}, failure="typo")})
    mended = configure(tmp_path, CONFIG.replace("model.py:fine", "model.py:mended"))
    status = run(tmp_path / "store", mended, solvers={"line": None, "coarse": None, "": SOLVERS[""]}).status
    assert (status.state, status.failed) == ("converged", 0)


def test_fidelities_can_be_put_under_a_campaign_that_spent_its_budget(tmp_path):
    alone = run(tmp_path / "store", configure(tmp_path, CONFIG.partition("[fidelities")[0]))
    assert alone.status.state == "budget-spent"
    stacked = run(tmp_path / "store", configure(tmp_path, overrides={"campaign.budget": 100}))
    assert stacked.status.state == "converged"
    np.testing.assert_equal(stacked.highest.table.columns["y"][:48], alone.highest.table.columns["y"])


def test_reuse_gives_each_level_the_results_of_its_own_physics(tmp_path):
    first = run(tmp_path / "first", configure(tmp_path))
    config = configure(tmp_path, CONFIG.replace("model.py:fine", "model.py:finer"))
    with pytest.warns(UserWarning, match="the problem has changed"):
        imported = read_reuse(tmp_path / "first", sequence_of(config).levels)
    line, coarse, fine = run(tmp_path / "second", config, imported=imported).levels
    assert {"line": line.status.imported, "coarse": coarse.status.imported} == first.status.fidelities
    assert fine.status.imported == 0


def test_while_a_low_level_runs_the_store_can_be_reported_on_and_keeps_the_highest_levels_imports(tmp_path):
    imported = ImportedResults(np.array([[0.5, 1.5]]), np.array([[11.0]]), trusted=True)
    run(tmp_path / "store", configure(tmp_path), stop=3, imported=[imported])
    assert "There is no model yet" in simjury.report(tmp_path / "store", tmp_path / "report.html").read_text()
    assert run(tmp_path / "store", configure(tmp_path), stop=1).status.imported == 1


def test_the_damaged_models_of_all_levels_are_trained_again_with_no_simulation(tmp_path):
    first = run(tmp_path / "store", configure(tmp_path))
    for path in (tmp_path / "store" / "models").iterdir():
        path.write_bytes(b"")
    with pytest.warns(RuntimeWarning, match="is trained again"):
        second = run(tmp_path / "store", configure(tmp_path), solvers=dict.fromkeys(SOLVERS))
    for before, after in zip(first.levels, second.levels, strict=True):
        assert_same_outcome(before, after)
