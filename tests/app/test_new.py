import math
import re

import pytest

import simjury
from simjury.api.new import new


@pytest.mark.slow
@pytest.mark.parametrize("uncomment", [False, True])
@pytest.mark.parametrize("kind", ["python", "command"])
def test_a_new_problem_works_as_it_is_and_with_its_optional_keys(tmp_path, kind, uncomment):
    config = new(tmp_path / "my fin", kind)
    if uncomment:
        (config.parent / "tables").mkdir()
        (config.parent / "tables" / "steel.csv").touch()
        text = re.sub(r"(?m)^# (?!efficiency|cores)(\w+ = )", r"\1", config.read_text())
        config.write_text(text.replace('"solver", "--version"', '"python3", "--version"'))
    table = simjury.simulate(config, {"length": [50], "thickness": [2], "film": [80]})
    assert table["efficiency"][0] == pytest.approx(math.tanh(1), rel=1e-6)


@pytest.mark.parametrize("existing", ["fin", "fin/model.py"])
def test_existing_files_are_left_alone(tmp_path, existing):
    (tmp_path / existing).parent.mkdir(exist_ok=True)
    (tmp_path / existing).write_text("mine")
    with pytest.raises(simjury.SimjuryError, match="already exists"):
        new(tmp_path / "fin")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_unknown_kind_makes_no_folder(tmp_path):
    with pytest.raises(simjury.SimjuryError, match="did you mean 'calculix'"):
        new(tmp_path / "plate", "calculx")
    assert not any(tmp_path.iterdir())
