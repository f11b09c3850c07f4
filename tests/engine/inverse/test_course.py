import numpy as np
import pytest
from campaigns import make_setup
from inverses import configured

import simjury
from simjury.engine.inverse.campaign import InverseCampaign
from simjury.engine.inverse.course import Course
from simjury.engine.inverse.sampling import design
from simjury.engine.problem import Result


def plan(version="v1", **changes):
    config = configured(lambda document: document["inverse"].update(changes))
    return InverseCampaign(config, {name: make_setup(level, version) for name, level in config.levels.items()})


def test_a_table_without_results_takes_the_new_configs_points_and_one_with_results_is_guarded(tmp_path):
    with Course(tmp_path, plan()) as course:
        course.samplings[0].tell({0: Result({"size": 1.0, "bend": 0.0, "lip": 0.0})})
        course.commit()
    with Course(tmp_path, changed := plan(simulations=40)):
        pass
    stored = simjury.open_store(tmp_path, "dear-wide", pending=True)
    assert np.array_equal(stored["grip"], design(changed.config, "dear-wide")[:, -1])
    assert simjury.status(tmp_path).simulations == 1
    with pytest.raises(simjury.SimjuryError, match="the solver of 'cheap-wide' changed"), Course(tmp_path, plan("v2")):
        pass


def test_a_solver_that_only_fails_stops_the_campaign_and_gets_another_try(tmp_path):
    with pytest.raises(simjury.SimjuryError, match="all failed; row 0: no licence"), Course(tmp_path, plan()) as course:
        course.samplings[0].tell({row: Result({}, failure="no licence") for row in range(8)})
        course.samplings[0].ask()
    assert simjury.status(tmp_path).state == "failed"
    with Course(tmp_path, plan("v2")) as course:
        assert len(course.samplings[0].ask()[0].points) == 375
