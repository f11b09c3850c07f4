"""The environment of Ray's driver, and of a private Ray instance.

Left to its defaults, Ray listens on every interface, probes cloud metadata addresses, opens a socket towards
public DNS to learn its own address, and joins any cluster that it finds. It reads most of the remedies from
the environment at import, which is why the driver runs in a process of its own.
"""

import ipaddress
import os
import secrets
import site
import socket
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from simjury.engine.errors import SimjuryError
from simjury.engine.execute.sandbox import thread_limits

_LONGEST_FOLDER = 35  # Ray puts sockets 70 characters below it, and a socket's path ends at 107
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # it works on Linux too
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def make_private_folder() -> Path:
    """Ray's own folders are open to all users, so they go inside one that is not."""
    fits = len(tempfile.gettempdir()) + len("/simjury-12345678") <= _LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="simjury-", dir=None if fits else "/tmp"))
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # in HOME, this stops the metadata probes
    return folder


def private_environment(folder: Path) -> dict[str, str]:
    return {
        **{name: value for name, value in _inherited().items() if not name.startswith("RAY_")},
        **thread_limits(1),
        **_QUIET,
        **_LOOPBACK,
        "HOME": str(folder),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_TMPDIR": str(folder),
        "RAY_AUTH_MODE": "token",  # other users of this machine can reach loopback
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def cluster_environment(address: str) -> dict[str, str]:
    """The user's own settings for Ray hold, the token among them."""
    environment = _inherited() | thread_limits(1) | _QUIET
    path = environment.get("RAY_AUTH_TOKEN_PATH")
    if path:
        environment["RAY_AUTH_TOKEN_PATH"] = str(Path(path).absolute())
    return environment | _LOOPBACK if ipaddress.ip_address(reach(address)).is_loopback else environment


def reach(address: str) -> str:
    """The IP address at which a cluster's head answers. Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError
        with socket.create_connection((parts.hostname, parts.port), timeout=10) as connection:
            return str(connection.getpeername()[0])
    except ValueError:
        raise SimjuryError(f"`address=` must be HOST:PORT, as `ray start --head` prints it, not {address}") from None
    except OSError as error:
        raise SimjuryError(
            f"`address={address}`: {error.strerror or error}; start it with `ray start --head`"
        ) from error


def _inherited() -> dict[str, str]:
    environment = dict(os.environ)
    paths = environment.get("PYTHONPATH")
    if paths:
        environment["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in paths.split(os.pathsep))
    return environment
