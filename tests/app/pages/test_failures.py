import numpy as np
from snapshots import made_up_rows
from surrogates import INPUTS, random_surrogate

from simjury.pages.failures import group_causes, telling_inputs
from simjury.pages.snapshot import ScalarTable


def test_messages_that_differ_only_in_numbers_are_one_cause_and_the_commonest_leads():
    columns = made_up_rows(random_surrogate(), 6)
    columns["status"][1:4] = "timeout", "failed", "failed"
    columns["failure"][1:4] = "no result in 60 s", "residual 1.5e+30 at step 7", "residual -2 at step 112"
    causes = group_causes(ScalarTable(columns), INPUTS)
    assert [(cause.rows, cause.message) for cause in causes] == [
        ([2, 3], "residual 1.5e+30 at step 7"),
        ([1], "no result in 60 s"),
    ]
    assert causes[0].point["x"] == columns["x"][2]


def test_the_input_that_decides_failure_is_the_most_telling():
    columns = made_up_rows(random_surrogate(), 200)
    columns["status"][np.abs(columns["narrow"] - 1e9 - 1.5) < 0.4] = "failed"
    assert telling_inputs(ScalarTable(columns), INPUTS)[0] == "narrow"
