import pytest
from commands import write_problem

from simjury import SimjuryError
from simjury.engine.config.loading import load_config
from simjury.engine.execute.files import FrozenFiles
from simjury.engine.execute.sandbox import Sandbox

MODEL = """
import pathlib, numpy
from parts import first
def simulate(x1, x2):
    import late
    beside = float((pathlib.Path(__file__).parent / "data/a.txt").read_text())
    return {"y": first.VALUE + late.VALUE + beside + float(open("../shared.txt").read())}
"""
FILES = {
    "parts/first.py": "from .second import VALUE",
    "parts/second.py": "VALUE = 1",
    "late.py": "VALUE = 10",
    "data/a.txt": "100",
    "../shared.txt": "1000",
}
DECLARED = {"problem.files": ["data", "../*.txt"]}


@pytest.fixture
def config(tmp_path):
    for name, text in (FILES | {"unused.py": "", "data/.secret": "", "data/store/.writer/lock": ""}).items():
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "study" / name).write_text(text)
    return write_problem(tmp_path / "study", MODEL)


def test_runs_use_the_local_imports_and_declared_files_as_they_were(config):
    setup = load_config(config, DECLARED).freeze()
    assert set(setup.files.contents) == {"model.py", *FILES}
    for name in setup.files.contents:
        (config.parent / name).unlink()
    with Sandbox(setup) as sandbox:
        assert sandbox.simulate({"x1": 0, "x2": 1}).outputs == {"y": 1111}


def test_a_file_that_was_not_declared_fails_with_the_remedy(config):
    with Sandbox(load_config(config).freeze()) as sandbox:
        failure = sandbox.simulate({"x1": 0, "x2": 1}).failure
    assert "'data/a.txt'" in failure and "problem.files" in failure


def test_the_stored_copy_shows_what_has_changed(config, tmp_path):
    (config.parent / "late.py").chmod(0o755)
    old = load_config(config, DECLARED).freeze().files
    (tmp_path / "old.zip").write_bytes(old.to_bytes())
    assert FrozenFiles.read(tmp_path / "old.zip") == old
    (config.parent / "parts/second.py").write_text("VALUE = 2")
    (config.parent / "data/b.txt").touch()
    assert list(load_config(config, DECLARED).freeze().files.changes_since(old)) == [
        "data/b.txt is new",
        "parts/second.py, line 1, was 'VALUE = 1', now 'VALUE = 2'",
    ]


def test_a_whole_folder_leaves_out_the_config_whose_budget_may_change(config):
    assert "config.toml" not in load_config(config, {"problem.files": ["."]}).freeze().files.contents


def test_a_missing_or_huge_file_is_refused(config):
    with pytest.raises(SimjuryError, match="nothing matches mesh"):
        load_config(config, {"problem.files": ["mesh"]}).freeze()
    with (config.parent / "mesh").open("wb") as sparse:
        sparse.truncate(2**30)
    with pytest.raises(SimjuryError, match="512 MiB"):
        load_config(config, {"problem.files": ["mesh"]}).freeze()
