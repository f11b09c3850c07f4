"""Run the installed command as a user would."""

import subprocess
import sys
import time

COMMAND = [sys.executable, "-P", "-m", "simjury"]

CONFIG = """
[problem]
python = "model.py:simulate"
[inputs]
x1 = { min = 0.0, max = 1.0 }
x2 = { min = 0.1, max = 10.0, scale = "log", unit = "mm" }
[outputs]
y = {}
[campaign]
tolerance = 0.005
budget = 80
[committee]
members = 8
"""


def write_problem(folder, model, config=CONFIG):
    (folder / "model.py").write_text(model)
    (folder / "config.toml").write_text(config)
    return folder / "config.toml"


def simjury(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
