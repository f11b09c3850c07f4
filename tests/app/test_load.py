import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from campaigns import make_config, nearly_flat, run_in_store

import simjury
from simjury.engine.problem import Result
from simjury.engine.space.variables import Output


def test_the_documented_recipe_lists_each_failure_once_though_outputs_are_arrays(tmp_path, monkeypatch):
    def simulate(x1, x2):
        if x1 > 0.9:
            return Result({}, failure="diverged")
        return Result({**nearly_flat(x1, x2).outputs, "curve": np.ones(3), "field": np.ones((4, 5))})

    outputs = {"y": Output(), "curve": Output(shape=(3,)), "field": Output(shape=(4, 5))}
    campaign = run_in_store(tmp_path / "store", replace(make_config(budget=20), outputs=outputs), simulate=simulate)
    page = (Path(__file__).parents[2] / "docs" / "failures.md").read_text()
    *statements, last = re.search(r"```python\n(.*?)\n```", page, re.DOTALL)[1].splitlines()
    monkeypatch.chdir(tmp_path)
    names = {"simjury": simjury}
    exec("\n".join(statements), names)
    assert campaign.status.failed > 0
    assert eval(last, names)["failure"].tolist() == ["diverged"] * campaign.status.failed
