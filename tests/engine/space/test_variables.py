import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.engine.space.variables import Box, Input, Output, require_floors


@given(st.floats(1e-9, 1e9), st.floats(1.01, 1e6), st.sampled_from(["linear", "log"]), st.floats(0, 1))
def test_the_unit_cube_maps_onto_the_box_and_back(low, ratio, scale, position):
    box = Box([Input(low, low * ratio, scale)])
    points = box.from_unit(np.array([[0.0], [1.0], [position]]))
    assert points[:2, 0].tolist() == [low, low * ratio]
    assert low <= points[2, 0] <= low * ratio
    assert box.to_unit(points)[2, 0] == pytest.approx(position, abs=1e-9)


@pytest.mark.parametrize("values", [[-30, 50], [0, 2e-6], [0, 0], [1e-17, 1]])
def test_an_output_that_reaches_zero_gets_a_floor_that_works(values):
    column = np.array(values, float)[:, None]
    with pytest.raises(SimjuryError, match=r"'y'.*outputs\.y\.floor=") as error:
        require_floors({"y": Output()}, column)
    floor = float(re.search(r"floor=(\S+)`", str(error.value))[1])
    assert 0 < floor <= (np.abs(column).max() or 1)
    require_floors({"y": Output(floor)}, column)
