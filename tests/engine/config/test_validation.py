import math
from dataclasses import dataclass
from typing import Annotated

import pytest
from annotated_types import Ge, Interval, Len

from simjury import SimjuryError
from simjury.engine.config.validation import validate


@dataclass(frozen=True)
class Settings:
    count: Annotated[int, Interval(ge=2, le=100_000)] = 2
    steps: Annotated[int, Interval(ge=1, le=9)] | None = None
    ratio: Annotated[float, Interval(ge=0, lt=0.5)] = 0.0
    size: Annotated[float, Interval(gt=0, lt=math.inf)] = 1.0
    floor: Annotated[float, Ge(0)] = 0.0
    widths: Annotated[tuple[Annotated[int, Interval(ge=1, le=8)], ...], Len(1, 2)] | None = None
    either: str | Annotated[float, Interval(gt=0)] = ""


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"count": 1}, "t.count must lie between 2 and 100,000, not 1"),
        ({"steps": 10}, "t.steps must lie between 1 and 9, not 10"),
        ({"ratio": 0.5}, "t.ratio must be at least 0 and below 0.5, not 0.5"),
        ({"ratio": math.nan}, "t.ratio must be at least 0 and below 0.5, not nan"),
        ({"size": math.inf}, "t.size must be finite and above 0, not inf"),
        ({"floor": -1}, "t.floor must be at least 0, not -1"),
        ({"floor": math.nan}, "t.floor must be at least 0, not nan"),
        ({"widths": []}, "t.widths must list at least 1 and at most 2 items, not 0"),
        ({"widths": [1, 2, 3]}, "t.widths must list at least 1 and at most 2 items, not 3"),
        ({"widths": [9]}, "t.widths.0 must lie between 1 and 8, not 9"),
        ({"either": -2}, "t.either must be above 0, not -2"),
        ({"either": True}, "t.either should be a valid string, not True"),
    ],
)
def test_a_value_out_of_range_is_named_with_its_key_and_its_bounds(table, message):
    with pytest.raises(SimjuryError) as error:
        validate(Settings, table, "t")
    assert str(error.value) == message


def test_the_ends_of_a_closed_range_are_taken():
    assert validate(Settings, {"count": 100_000, "widths": [1, 8]}, "t") == Settings(100_000, widths=(1, 8))
