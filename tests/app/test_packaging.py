import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"actors": "actors/", "configs": "configs/", "engine": "engine/", "problems": "problems/", "scripts/app": ""}


@pytest.mark.slow
def test_the_wheel_holds_every_source_file_under_one_name(tmp_path):
    uv = shutil.which("uv", path=Path(sys.executable).parent)
    if not uv:
        pytest.skip("needs uv, which scripts/dev.py installs")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        f"simjury/{package}{path.relative_to(tmp_path / folder)}"
        for folder, package in FOLDERS.items()
        for path in (tmp_path / folder).rglob("*.*")
    }
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
