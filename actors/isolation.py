"""The environment of a private Ray instance.

Left to its defaults, Ray listens on every interface, probes cloud metadata addresses, opens a socket towards
public DNS to learn its own address, and joins any cluster that it finds. It reads most of the remedies from
the environment at import, which is why local mode runs in a process of its own.
"""

import os
import secrets
import site
import tempfile
from pathlib import Path

THREAD_LIMITS = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC"), "1"
)
_LONGEST_FOLDER = 35  # Ray puts sockets 70 characters below it, and a socket's path ends at 107


def make_private_folder() -> Path:
    """Ray's own folders are open to all users, so they go inside one that is not."""
    fits = len(tempfile.gettempdir()) + len("/simjury-12345678") <= _LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="simjury-", dir=None if fits else "/tmp"))
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # in HOME, this stops the metadata probes
    return folder


def private_environment(folder: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    if paths := os.environ.get("PYTHONPATH"):
        inherited["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in paths.split(os.pathsep))
    return (
        inherited
        | THREAD_LIMITS
        | {
            "HOME": str(folder),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_TMPDIR": str(folder),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only, on Linux too
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_AUTH_MODE": "token",  # other users of this machine can reach loopback
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
    )
