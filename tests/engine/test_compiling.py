import runpy

import numba
import pytest

SOURCE = """
from simjury.engine.compiling import compile_cached

@compile_cached
def double(x):
    return 2 * x
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Define the function anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(SOURCE)
    return lambda: runpy.run_module("doubling", run_name=__name__)["double"]


def test_a_function_is_compiled_where_no_cache_folder_can_be_made(load, tmp_path):
    for folder in ("__pycache__", "home"):
        (tmp_path / folder).touch()  # a file in its place stops even root
    assert load()(2) == 4
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced_and_then_used(load, tmp_path, ending):
    assert load()(2) == 4
    next(tmp_path.rglob(f"*.{ending}")).write_bytes(b"cut short")
    assert load()(2) == 4
    third = load()
    assert third(2) == 4
    assert sum(third.stats.cache_hits.values()) == 1
