"""Run a command in the project's own environment, which is first made or updated if need be.

    python3 scripts/dev.py simjury run pentagon --store runs/pentagon
    python3 scripts/dev.py pytest

It needs only the standard library. `.pins.txt` holds the versions that it installs.
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / ".venv" / "bin"
SOURCES = ("actors", "configs", "engine", "problems", "scripts/app")


def call(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"set-up failed at: {' '.join(map(str, command))}")


def fingerprint() -> str:
    """The editable install links each file, so it is out of date when one is added or the checkout moves."""
    files = [path for folder in SOURCES for path in (ROOT / folder).rglob("*.*") if "__pycache__" not in path.parts]
    settings = [(ROOT / name).read_text() for name in ("pyproject.toml", ".pins.txt")]
    return hashlib.sha256(repr([sorted(files), settings]).encode()).hexdigest()


def install() -> None:
    print("Setting up .venv", file=sys.stderr)
    if not (BIN / "uv").exists():
        venv.create(BIN.parent, with_pip=True, symlinks=True)
        call(BIN / "python", "-m", "pip", "install", "--quiet", "uv")
    call(
        *(BIN / "uv", "pip", "install", "--quiet", "--python", BIN / "python", "--compile-bytecode"),
        *("--constraints", ".pins.txt", "--editable", ".[dev]", "--reinstall-package", "simjury"),
        *("--config-settings-package", "simjury:editable_mode=strict"),
    )
    # Slim container images lack gmsh's libraries. Where we may not install them, the solver names them.
    gmsh_loads = subprocess.run([BIN / "python", "-c", "import gmsh"], capture_output=True).returncode == 0
    if not gmsh_loads and os.geteuid() == 0 and shutil.which("apt-get"):
        packages = runpy.run_path(str(ROOT / "problems" / "fem" / "system.py"))["GMSH_PACKAGES"]
        print(f"Installing the system libraries that gmsh needs: {packages}", file=sys.stderr)
        call("apt-get", "update", "-qq")
        call("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages.split())


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("simjury needs Python 3.11 or later")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    stamp = BIN.parent / "installed"
    if not (stamp.exists() and stamp.read_text() == fingerprint() and (ROOT / "build").exists()):
        install()
        stamp.write_text(fingerprint())
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
