"""All specimens here are synthetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.problems.cantilever.outliers import find_outliers
from simjury.problems.cantilever.specimen_table import read_specimens
from simjury.problems.cantilever.specimens import Geometry

BEAM = {"a (um)": 0.6, "b (um)": 2, "w (um)": 3, "L0 (um)": 0.5, "L1 (um)": 9, "P (mN)": 0.2}
ASTM = {"a (um)": 0.6, "W (um)": 2, "B (um)": 3, "L0 (um)": 0.5, "L (um)": 9, "F (mN)": 0.2}


def read(table, tolerances=None, **options):
    return read_specimens(table, options, tolerances or {})[1]


def geometry(table, **options):
    return {name: values.tolist() for name, values in vars(Geometry.of(read(table, **options).measured)).items()}


def renamed(table, **names):
    """The table with other letters in its headings."""
    parts = (heading.split(" ") for heading in table)
    return {f"{names.get(name, name)} {unit}": value for (name, unit), value in zip(parts, table.values(), strict=True)}


@pytest.mark.parametrize(
    ("columns", "options", "theta"),
    [
        ({"shape": ["Rectangular", "pentagon"]}, {}, [90, 45]),
        ({"Geometry": ["rectangle", "Pentagonal", ""]}, {"theta": 90}, [90, 45, 90]),
        ({"shape": ["rectangle", "pentagon", ""]}, {"theta": 60}, [90, 60, 60]),
        ({"shape": "pentagon", "theta": [55, np.nan]}, {}, [55, 45]),
        ({"total_height (um)": [2, 3.5]}, {"shape": "rectangle"}, [90, 45]),
        ({"shape": "rectangle", "total_height (um)": 2.02}, {}, [90]),
        ({}, {"shape": "Rectangle"}, [90]),
        ({}, {"shape": "pentagon", "theta": 60}, [60]),
    ],
)
def test_what_a_row_states_of_its_section_comes_before_the_options(columns, options, theta):
    assert geometry(BEAM | columns, **options)["theta"] == pytest.approx(theta)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {}, "row 1: the section is not stated"),
        ({"theta": [90, np.nan]}, {}, "row 2: the section is not stated"),
        ({"b (um)": np.nan, "total_height (um)": 2}, {}, "the section is not stated"),
        ({"shape": ["rectangle", "triangular"]}, {"theta": 90}, "row 2: 'triangular' is no section"),
        ({"shape": "rectangle", "theta": 45}, {}, "its shape contradicts theta = 45"),
        ({"shape": "pentagon", "total_height (um)": 2}, {}, "its shape contradicts theta = 90"),
        ({"shape": "rectangle", "total_height (um)": 3.5}, {}, "do not add up"),
        ({}, {"shape": "round"}, "`shape=`: 'round' is no section"),
        ({}, {"shape": "rectangle", "theta": 45}, "contradicts `theta=45`"),
    ],
)
def test_a_section_that_is_missing_or_contradictory_is_refused(columns, options, message):
    with pytest.raises(SimjuryError, match=message):
        read(BEAM | columns, **options)


@pytest.mark.parametrize(
    "table",
    [
        ASTM,
        renamed(ASTM, a="A", F="P"),
        renamed(BEAM, a="A", b="B", w="W"),
        renamed(BEAM, P="F"),
        BEAM | {"L (um)": "about 10", "F (mN)": 7},
    ],
)
def test_each_notation_gives_the_same_beam(table):
    assert geometry(table, theta=90, tilt=52) == geometry(BEAM, theta=90, tilt=52)


def test_tolerances_follow_the_tables_letters():
    specimens = read(ASTM | {"B_tol (nm)": 30, "L_tol (nm)": 90}, {"W": "20 nm", "F": "1%"}, theta=90)
    bands = {name: band[0] for name, band in specimens.tolerances.items()}
    assert bands == pytest.approx({"w": 30e-9, "L1": 90e-9, "b": 20e-9, "P": 2e-6})
    with pytest.raises(SimjuryError, match="`tolerances=w`: nothing of that name"):
        read(ASTM, {"w": "20 nm"}, theta=90)


@pytest.mark.parametrize(
    "table",
    [
        renamed(BEAM, b="B"),
        renamed(BEAM, w="W"),
        renamed(BEAM, b="B", w="W"),
        renamed(BEAM, L1="L"),
        renamed(ASTM, W="w"),
        renamed(ASTM, B="b"),
    ],
)
def test_a_mixture_of_notations_is_refused(table):
    with pytest.raises(SimjuryError, match="either of b and w could be the height"):
        read(table, theta=90)


def test_astms_notation_is_for_rectangles_and_errors_use_its_letters():
    with pytest.raises(SimjuryError, match="B, W and L describe a rectangle"):
        read(ASTM, shape="pentagon")
    with pytest.raises(SimjuryError, match="must be shallower than W = 2 um"):
        read(ASTM | {"a (um)": 2.5}, theta=90)


@given(st.lists(st.floats(0.5, 2), min_size=3, max_size=30), st.sampled_from([1e-6, 1e-3, 1e3, 1e6]), st.data())
def test_a_minority_in_the_wrong_unit_is_found_and_nothing_else(values, slip, data):
    wrong = data.draw(st.sets(st.integers(0, len(values) - 1), max_size=(len(values) - 1) // 2))
    toughness = [value * slip if row in wrong else value for row, value in enumerate(values)]
    assert set(np.flatnonzero(find_outliers(np.array([*toughness, np.nan])))) == wrong
