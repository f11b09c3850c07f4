import re

import pytest

from simjury.engine.obstacles import LICENCE_ERROR


@pytest.mark.parametrize(
    "line",
    [
        "All licenses in use (-22)",
        "All 4 solver licences are currently in use",
        "FLEXlm error: -4,132",
        "FlexNet Licensing error:-15,570",
        "Not enough licenses available",
        "Insufficient licenses for 8 cores",
        "Licensed number of users already reached.",
        "License checkout failed.",
        "License Manager Error -4",
        "The license server is down",
        "ERROR: no valid licence was found",
        "Error checking out Abaqus license.",
        "Could not check out a licence",
    ],
)
def test_a_licence_that_could_not_be_had_is_recognised(line):
    assert re.search(LICENCE_ERROR, line)


@pytest.mark.parametrize(
    "line",
    [
        "toysolve 2.1 comes with no warranty; see the LICENSE file",
        "This program comes with ABSOLUTELY NO WARRANTY, see the licence for details",
        "NO WARRANTY see LICENSE",
        "Licensed to ACME Ltd, error estimator on",
        "Licence checked out with no errors",
        "No license is required for this edition",
        "Licence checked out; the mesh failed",
        "License expires in 30 days",
    ],
)
def test_a_banner_or_a_licence_that_was_had_is_no_obstacle(line):
    assert not re.search(LICENCE_ERROR, line)
