"""All tables here are synthetic."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.engine.space.variables import Input
from simjury.engine.tables.points import read_points

BATCH = np.array(
    [
        [612, 2.04, 3.17, 0.553, 8.41],
        [655, 2.19, 3.02, 0.618, 8.13],
        [731, 2.42, 3.26, 0.704, 9.27],
        [590, 2.11, 3.38, 0.571, 8.66],
    ]
)
NAMES = ["s1", "s2", "s3", "s4"]


def read(folder, rows, labels=None):
    table = pd.DataFrame(np.array(rows, float)).add_prefix("x")
    inputs = dict.fromkeys(table, Input(0, 1))
    if labels:
        table.insert(0, "name", labels)
    table.to_csv(folder / "p.csv", index=False)
    return read_points(folder / "p.csv", inputs).frame


def rounded(values, digits):
    return [float(f"{value:.{digits}g}") for value in values]


@pytest.mark.parametrize("label", [None, "", "Keskiarvo"])
@pytest.mark.parametrize("digits", [3, 15])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("means", BATCH.mean(axis=0)),
        ("medians", np.median(BATCH, axis=0)),
        ("totals", BATCH.sum(axis=0)),
        ("standard deviations", BATCH.std(axis=0, ddof=1)),
    ],
)
def test_a_summary_is_known_by_its_values_whatever_its_label(tmp_path, name, values, digits, label):
    with pytest.raises(SimjuryError, match=f"row 5 .*the {name} of rows 1 to 4"):
        read(tmp_path, [*BATCH, rounded(values, digits)], None if label is None else [*NAMES, label])


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([*BATCH, BATCH[0] + 1], [*NAMES, "Mean value"], "'Mean value' sums up"),
        ([BATCH.mean(axis=0), *BATCH], None, "row 1 .*means of rows 2 to 5"),
        ([*BATCH, BATCH.mean(axis=0), *(1.5 * BATCH)], None, "row 5 .*means of rows 1 to 4"),
        ([*BATCH[:2], BATCH[:2].mean(axis=0)], ["s1", "s2", "both"], "means of rows 1 to 2"),
        ([[3, 0.173], [3, 0.17], [3, 0.181], [3, 0.17467]], ["A", "B", "C", "Keskiarvo"], "means"),
        ([*BATCH, BATCH.max(axis=0)], [*NAMES, "max"], "greatest values"),
        ([*BATCH, BATCH.mean(axis=0) + np.eye(5)[0] * 7], None, "means"),  # a cell was corrected later
        ([[1, 10], [2, 20], [4, 40], [5, 50], [3, 30]], [*NAMES, "mean of all"], "means"),
    ],
)
def test_a_summary_is_found_in_any_place_and_form(tmp_path, rows, labels, message):
    with pytest.raises(SimjuryError, match=message):
        read(tmp_path, rows, labels)


def test_a_data_frame_is_judged_by_its_labels_but_a_program_may_ask_about_a_centroid():
    table = pd.DataFrame([*BATCH, BATCH.mean(axis=0)]).add_prefix("x")
    inputs = dict.fromkeys(table, Input(0, 1))
    assert len(read_points(table, inputs).frame) == 5
    with pytest.raises(SimjuryError, match="row 5: its values are the means"):
        read_points(table.set_axis([*NAMES, "centroid"]), inputs)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([BATCH[0]] * 4, NAMES),
        ([BATCH[0]] * 3, ["s1", "s2", ""]),
        (BATCH, ["Sum1", "Sum2", "Sum 3", "Summit"]),
        (BATCH, ["Ann", "Max", "Tom", "SD"]),
        (BATCH[:3], ["min", "mean", "max"]),
        ([BATCH[0], BATCH[2], BATCH[[0, 2]].mean(axis=0)], ["s1", "s2", "s3"]),
        ([BATCH[0], BATCH[2], BATCH[[0, 2]].mean(axis=0)], ["low", "high", "between"]),
        ([*np.eye(3), [1 / 3] * 3], None),  # a mixture design
        ([*(BATCH[0] * (1 + 0.1 * np.eye(5))), BATCH[0]], None),  # one input at a time, then the base case
        (np.outer([1, 2, 3, 6], BATCH[0]), None),
    ],
)
def test_genuine_rows_are_kept(tmp_path, rows, labels):
    assert len(read(tmp_path, rows, labels)) == len(rows)


@given(lows=st.lists(st.floats(0.1, 100), min_size=1, max_size=4), levels=st.integers(2, 4), named=st.booleans())
def test_the_centre_of_a_factorial_design_or_an_even_sweep_is_kept(tmp_path_factory, lows, levels, named):
    grid = itertools.product(*(np.linspace(low, 1.7 * low, levels) for low in lows))
    rows = [rounded(row, 6) for row in (*grid, 1.35 * np.array(lows))]
    labels = [*(f"run {number}" for number in range(1, len(rows))), "centre"] if named else None
    assert len(read(tmp_path_factory.getbasetemp(), rows, labels)) == len(rows)
