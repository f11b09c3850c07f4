"""A real `ray start` cluster, kept on loopback by the recipe of local mode."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from simjury.actors.isolation import make_private_folder, private_environment
from simjury.actors.launch import end_session

# In loopback mode the stock command refuses to join a cluster, and otherwise it asks a public address for its own.
JOIN = """
from ray._private import ray_constants, services
services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
ray_constants.ENABLE_RAY_CLUSTER = True
from ray.scripts.scripts import main
main()
"""
NODE = (
    "--node-ip-address=127.0.0.1 --num-gpus=0 --object-store-memory=100000000 --min-worker-port=0 --max-worker-port=0 "
    "--dashboard-agent-listen-port=0 --disable-usage-stats --block"
)


class Cluster:
    """Each node leads a session of its own, and has its number in the variable NODE."""

    def __init__(self, cpus, prefix=()):
        self._folder = make_private_folder()
        self._prefix = prefix
        self.nodes = []
        self._environment = private_environment(self._folder)
        self.home = self._environment["HOME"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{port}"
        self.token = self._environment["RAY_AUTH_TOKEN"]
        self._start(
            ["-m", "ray.scripts.scripts", "start", "--head", f"--port={port}", "--include-dashboard=false"], cpus
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in reversed(self.nodes):
            self.kill(node)
        end_session(-1, self._folder)

    @property
    def user_environment(self):
        return os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": self.token}

    def add_node(self, cpus):
        return self._start(["-c", JOIN, "start", f"--address={self.address}"], cpus)

    def kill(self, node):
        end_session(node.pid, Path(self._folder, "nothing"))
        node.wait()

    def actors(self, name):
        sessions = {node.pid for node in self.nodes if node.poll() is None}
        found = []
        for process in psutil.process_iter(["cmdline"]):
            if "".join(process.info["cmdline"] or ()).startswith(f"ray::{name}"):
                try:
                    found += [process] * (os.getsid(process.pid) in sessions)
                except OSError:
                    continue
        return found

    def _start(self, arguments, cpus):
        path = self._folder / f"node{len(self.nodes)}.log"
        with path.open("w") as log:
            node = subprocess.Popen(
                [*self._prefix, sys.executable, "-u", *arguments, f"--num-cpus={cpus}", *NODE.split()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=self._environment | {"NODE": str(len(self.nodes))},
                start_new_session=True,
            )
        self.nodes.append(node)
        deadline = time.monotonic() + 180
        while "Ray runtime started" not in path.read_text():
            if node.poll() is not None or time.monotonic() > deadline:
                said = path.read_text()
                self.__exit__()
                raise RuntimeError(f"a node did not start:\n{said}")
            time.sleep(0.1)
        return node
