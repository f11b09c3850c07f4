from dataclasses import replace

import numpy as np
import pytest
from inverses import Lab, run_fits, specimens, train, trained

import simjury
from simjury.engine.inverse.calibration import Calibration


@pytest.mark.slow
def test_a_calibration_resumes_at_the_fit_where_it_stopped_and_keeps_its_measurements(tmp_path):
    known, fits = specimens(Lab(0.3, 1.08)), []
    known[1] = replace(known[1], measured=np.array([True, False]))

    def fragile(stage):
        fits.append(stage)
        if len(fits) == 3:
            raise KeyboardInterrupt
        return train("", stage)

    with pytest.raises(KeyboardInterrupt):
        run_fits(tmp_path, Calibration(trained(), known, {"note": 1}), fragile)
    assert simjury.status(tmp_path).state == "interrupted"
    with pytest.raises(simjury.SimjuryError, match="has no model yet"):
        simjury.load(tmp_path)
    run_fits(tmp_path, Calibration(trained(), known, {"note": 1}), fragile)
    assert len(fits) == 5  # three members and the band, and the third member twice
    assert np.array_equal(fits[2].x, fits[3].x)
    assert np.isnan(fits[0].y).any(axis=0).tolist() == [False, True]  # a guess is not fitted
    assert simjury.load(tmp_path).record["note"] == 1

    table = simjury.open_store(tmp_path, "measurements")
    assert set(table["origin"].values) == {"measured"}
    assert table["bend"].values.tolist() == [value for each in known for value in each.repeats[:, 1]]
    with pytest.raises(simjury.SimjuryError, match="other measurements"):
        run_fits(tmp_path, Calibration(trained(), known[:1]), fragile)
    assert simjury.status(tmp_path).state == "complete"


@pytest.mark.slow
def test_boost_removes_a_laboratorys_bias_with_no_store_and_specimens_given_as_lists():
    lab = Lab(0.3, 1.08)
    known = [simjury.Specimen(each.name, each.repeats.tolist(), each.targets.tolist()) for each in specimens(lab)]
    calibrated = simjury.boost(trained(), known)
    true = lab.targets(200)
    measured = lab.measure(true)
    before, after = (np.abs(model.evaluate(measured).value / true - 1).mean() for model in (trained(), calibrated))
    assert after < before / 2
    with pytest.raises(simjury.SimjuryError, match="calibrated already"):
        simjury.boost(calibrated, known)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"repeats": [[1.0, 2.0]]}, "'m0': `repeats` needs one or more rows of size, bend, lip"),
        ({"repeats": [[1.0, 2.0, 3.0], [1.0]]}, "'m0' must be given as arrays of numbers"),
        ({"repeats": [[1.0, np.nan, 0.0]]}, "must be finite"),
        ({"repeats": [[-1.0, 0.0, 0.0]]}, "must be positive"),
        ({"targets": [1.0]}, "a value for each of first, second"),
        ({"uncertainty_modes": [0.1]}, "a value for each of first, second"),
        ({"measured": [False, False]}, "at least one of its targets"),
        ({"name": "m1"}, "a name of its own"),
    ],
)
def test_specimens_that_do_not_fit_the_model_are_refused_before_anything_is_stored(tmp_path, change, cause):
    first, second = specimens(Lab(0.3))
    with pytest.raises(simjury.SimjuryError, match=cause):
        simjury.boost(trained(), [replace(first, **change), second], tmp_path / "store")
    assert not (tmp_path / "store").exists()
