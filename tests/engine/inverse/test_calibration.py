from dataclasses import replace

import numpy as np
import pytest
from inverses import Lab, specimens, train, trained

import simjury
from simjury.engine.inverse.calibration import Calibration
from simjury.engine.inverse.course import Course


def test_a_calibration_resumes_at_the_fit_where_it_stopped_and_keeps_its_measurements(tmp_path):
    known, fits = specimens(Lab(0.3, 1.08)), []
    known[1] = replace(known[1], measured=np.array([True, False]))
    plan = Calibration(trained(), known, {"note": 1})

    def fragile(stage):
        fits.append(stage)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return train("", stage)

    with pytest.raises(KeyboardInterrupt), Course(tmp_path, plan) as course:
        course.finish(fragile)
    assert simjury.status(tmp_path).state == "interrupted"
    with pytest.raises(simjury.SimjuryError, match="has no model yet"):
        simjury.load(tmp_path)
    with Course(tmp_path, plan) as course:
        course.finish(fragile)
    assert len(fits) == 5  # three members and the band, and the third member twice
    assert np.array_equal(fits[2].x, fits[3].x)
    assert np.isnan(fits[0].y).any(axis=0).tolist() == [False, True]  # a guess is not fitted
    assert simjury.load(tmp_path).record["note"] == 1

    table = simjury.open_store(tmp_path, "measurements")
    assert set(table["origin"].values) == {"measured"}
    assert table["bend"].values.tolist() == [value for each in known for value in each.repeats[:, 1]]
    with (
        pytest.raises(simjury.SimjuryError, match="other measurements"),
        Course(tmp_path, replace(plan, specimens=known[:1])),
    ):
        pass
    assert simjury.status(tmp_path).state == "complete"
