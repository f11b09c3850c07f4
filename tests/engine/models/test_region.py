import numpy as np
import pytest
from scipy.spatial.distance import cdist
from surrogates import random_surrogate, with_region

from simjury.engine.models.region import REACH, FailingRegion
from simjury.engine.models.surrogate_file import surrogate_from_entries, surrogate_to_entries


@pytest.mark.parametrize(("inputs", "asked"), [(3, 10), (3, 300), (14, 300)])
def test_a_region_follows_its_definition_for_few_or_many_points_and_inputs(inputs, asked):
    rng = np.random.default_rng(inputs)
    known, weights = rng.random((3000, inputs)), rng.uniform(0.5, 1, inputs)
    failed, succeeded = known[known[:, 0] > 0.9], known[known[:, 0] <= 0.9]
    points = np.vstack([failed[:2], succeeded[-2:], rng.random((asked, inputs))])
    to_failure, to_success = (cdist(points * weights, each * weights).min(axis=1) for each in (failed, succeeded))
    found = FailingRegion(weights, failed, succeeded).contains(points)
    assert found.tolist() == (to_failure <= REACH * to_success).tolist()


def test_a_file_keeps_the_share_and_a_grown_region_finds_its_own():
    model = with_region(random_surrogate())
    region = surrogate_from_entries(surrogate_to_entries(model)).excluded
    assert region.known_share == region.share == model.excluded.share
    assert region.with_failures(np.full((1, 3), 0.2)).share > region.share
