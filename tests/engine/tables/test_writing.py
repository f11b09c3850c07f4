import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.tables.writing import write_csv, write_numbers


def written(cell):
    write_csv(file := io.StringIO(), [(cell, [cell]), ("x", ["1"])])
    (heading, _), (body, _) = csv.reader(io.StringIO(file.getvalue(), newline=""))
    assert heading == body
    return body


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n+A1", "-x"])
def test_what_a_spreadsheet_would_run_is_marked_as_text(cell):
    assert written(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-3,5", "+1e-3", "-", "-5%", "a=b", "", "a\nb"])
def test_signed_numbers_and_plain_text_are_left_alone(cell):
    assert written(cell) == cell


@given(st.text(st.sampled_from("=-1a,;\"' \n\r\tµ")))
def test_any_text_survives_in_one_cell(cell):
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    assert written(cell) in (text, f"'{text}")


@given(st.lists(st.tuples(st.floats(), st.floats(), st.booleans()), min_size=1))
def test_numbers_and_flags_read_back_exactly(rows):
    write_numbers(file := io.StringIO(), table := pd.DataFrame(rows, columns=["NaN", "true", "excluded"]))
    assert pd.read_csv(io.StringIO(file.getvalue()), dtype=dict(table.dtypes)).equals(table)


@pytest.mark.parametrize("rows", [0, 50_000])
def test_an_empty_or_long_table_is_written_as_pandas_would(rows):
    table = pd.DataFrame({"x": np.arange(rows) / 7, "y": np.nan, "excluded": np.arange(rows) % 2 == 0})
    write_numbers(file := io.StringIO(), table)
    assert file.getvalue() == table.to_csv(index=False)
