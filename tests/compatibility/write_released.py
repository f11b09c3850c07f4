"""Write format-1.tar.xz: small stores and models of every kind, as simjury 0.1.0 wrote and read them.

The archive is the evidence that `test_format_1.py` holds later versions to, so only the released code may write it.
Run this again only to add a kind of store. It takes a few minutes. From the repository's root:

    git worktree add ../released e689763
    python3 -m venv ../released/.venv
    ../released/.venv/bin/pip install --constraint ../released/.pins.txt ../released
    ../released/.venv/bin/python tests/compatibility/write_released.py

The archive holds:

    problems/    the solvers, their configs, and a table of results to import
    stores/      a store of each kind; those named `*-killed*` were stopped by SIGKILL
    models/      model files, exported from the finished stores
    recorded/    for each store and model file, what the released code read from it, as JSON
"""

import dataclasses
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

import simjury

ARCHIVE = Path(__file__).absolute().with_name("format-1.tar.xz")
PATIENCE = 900  # seconds for a run to reach the place where it is killed

SOLVERS = '''\
"""Synthetic solvers. A store holds this file's checksum, so the environment steers them, and no edit."""

import math
import os
import time

calls = 0


def note(solver):
    """Log the call in the file SOLVER_CALLS. With SOLVER_STALLS=NAME:COUNT, that solver stalls after so many calls."""
    global calls
    calls += 1
    if "SOLVER_CALLS" in os.environ:
        with open(os.environ["SOLVER_CALLS"], "a") as log:
            print(solver, file=log)
    name, _, count = os.environ.get("SOLVER_STALLS", "").partition(":")
    if name == solver:
        time.sleep(1000 if calls > int(count) else 0.25)  # slow enough for each result to be sent by itself


def fine(x1, x2):
    note("fine")
    if x1 > 0.85:
        print("the mesh is inverted")
        return {"y": math.nan, "z": math.nan, "curve": [math.nan] * 3}
    y = math.exp(x1) * (3 + math.log10(x2))
    return {"y": y, "z": x1 - 0.3 * math.log10(x2), "curve": [y, y / 2, y / 4]}


def coarse(x1, x2):
    note("coarse")
    return {"y": (1 + 1.4 * x1) * (3 + math.log10(x2))}


def gentle(x1, x2):
    note("gentle")
    return {"y": 10 + x1 + 0.5 * x1 * x2}


def features(first, second, grip):
    ratio = math.log(second / first)
    size = first * math.exp(0.5 * ratio + 0.1 * ratio**2 + 0.3 * (grip - 0.2))
    return {"size": size, "bend": math.tanh(ratio) + 0.5 * (grip - 0.2), "lip": 0.3 * ratio**2 - (grip - 0.2)}


def exact(first, second, grip, idle=None):
    note("exact")
    return features(first, second, grip)


def rough(first, second, grip, idle=None):
    note("rough")
    true = features(first, second, grip)
    return {"size": 1.1 * true["size"], "bend": 0.8 * true["bend"] + 0.3, "lip": true["lip"] + 0.1 * true["bend"] ** 2}
'''

FORWARD = """\
[problem]
python = "model.py:fine"
[inputs]
x1 = { min = 0.0, max = 1.0 }
x2 = { min = 0.1, max = 10.0, scale = "log", unit = "mm" }
[outputs]
y = { unit = "N" }
z = { floor = 1.0 }
curve = { shape = [3], unit = "N" }
[committee]
members = 4
hidden = [6, 6]
steps = 20
"""

CAMPAIGN = """\
[campaign]
budget = 80
checks = 8
"""

FIDELITIES = """\
[campaign]
budget = 24
initial = 16
[fidelities.coarse]
problem = { python = "model.py:coarse" }
outputs = { y = { unit = "N" } }
campaign = { budget = 24, initial = 16 }
committee = { members = 4, hidden = [6, 6], steps = 20 }
features.below = { output = "y", at = { x1 = "0.1 + 0.8 * x1" }, times = "1 + x1 / 2" }
"""

PAPER = """\
[problem]
python = "model.py:gentle"
[inputs]
x1 = { min = 0.0, max = 1.0 }
x2 = { min = 0.1, max = 2.0, unit = "mm" }
[outputs]
y = {}
[campaign]
rule = "paper"
grid = [2, 2]
pool = [10, 10]
batch = 8
tolerance = 0.00001
budget = 25
[committee]
trainer = "paper"
members = 4
hidden = [12, 12]
steps = 2000
"""

INVERSE = """\
[problem]
python = "model.py:exact"
[cheap]
python = "model.py:rough"
[families.wide]
share = 3
inputs.first = { min = 1.0, max = 3.0, scale = "log" }
inputs.second = { min = 1.0, max = 3.0, scale = "log" }
[families.narrow]
inputs.first = { min = 1.5, max = 2.0 }
inputs.second = { min = 1.5, max = 2.0 }
inputs.idle = { min = 1.0, max = 2.0 }
[outputs]
size = { unit = "N" }
bend = {}
lip = {}
[inverse]
cheap_simulations = 80
simulations = 24
further_simulations = 12
variants = [{ grip = 0.2 }, { grip = 0.1 }, { grip = 0.3 }]
[features]
size = { scale = "log", proportional = true }
bend = {}
lip = {}
[targets]
first = { scale = "log", proportional = true }
second = { scale = "log", proportional = true }
[noise]
size = 0.005
bend = 0.01
lip = 0.01
[bias]
gauge = { size = 0.05 }
[committee]
members = 2
hidden = [6, 6]
steps = 20
soap_steps = 100
"""

CONFIGS = {
    "campaign": FORWARD + CAMPAIGN + "tolerance = 0.05\n",
    "campaign-killed": FORWARD + CAMPAIGN,
    "paper": PAPER,
    "fidelities": FORWARD + FIDELITIES,
    "fidelities-killed-low": FORWARD + FIDELITIES,
    "fidelities-killed-high": FORWARD + FIDELITIES,
    "analysis": FORWARD,
    "analysis-killed": FORWARD,
    "inverse": INVERSE,
    "inverse-killed-sampling": INVERSE.replace("cheap_simulations = 80", "cheap_simulations = 100"),
    "inverse-killed-fitting": INVERSE,
}

# A small model for scans. Its simulations are the first of those in the shipped model, so that none has to be run.
SMALL_IMPRINT = {
    "inverse.cheap_simulations": 350,
    "inverse.variants": [
        {"nu": 0.3, "friction": 0.15},
        {"nu": 0.3, "friction": 0.05},
        {"nu": 0.3, "friction": 0.25},
        {"nu": 0.2, "friction": 0.15},
    ],
    "committee.members": 2,
    "committee.hidden": [10, 10],
    "committee.soap_steps": 400,
}

# The released `calibrate` takes only indents. These are its last steps, for the small inverse problem.
CALIBRATE = """
import numpy as np, simjury
from simjury.api.running import run_course
from simjury.engine.fidelity.boosting import Specimen
from simjury.engine.inverse.calibration import Calibration

repeats = np.array([[1.8, 0.33, -0.07], [1.82, 0.32, -0.08]])
specimen = Specimen("reference", repeats, np.array([1.5, 2.0]), np.ones(2, bool), np.zeros((0, 2)))
run_course(Calibration(simjury.load("stores/inverse"), [specimen]), (), "stores/calibration-killed")
"""

EXPORTS = {"forward": "campaign", "stacked": "fidelities", "inverse": "inverse", "calibrated": "calibration"}
FORWARD_POINTS = {"x1": [0.0, 0.13, 0.5, 0.77, 0.99], "x2": [0.1, 1.9, 1.0, 0.35, 0.6]}
INVERSE_POINTS = {"size": [1.4, 1.8, 2.2], "bend": [0.4, 0.0, -0.3], "lip": [0.05, 0.0, 0.03]}
INTERVALS = 4  # of the analyses' grid


def write_problems(folder):
    folder.mkdir()
    (folder / "model.py").write_text(SOLVERS)
    for name, config in CONFIGS.items():
        (folder / f"{name}.toml").write_text(config)
    random = np.random.default_rng(0)
    points = {"x1": random.uniform(0, 0.8, 12), "x2": random.uniform(0.1, 10, 12)}
    results = simjury.simulate(folder / "campaign.toml", points, workers=1)
    results[["x1", "x2", "y", "z"]].to_csv(folder / "earlier.csv", index=False)


def arguments(name):
    """The config and the store of this name, on a command line."""
    return [f"problems/{name}.toml", "--store", f"stores/{name}", "--workers", "1"]


def run_and_kill(name, command, reached, stall=""):
    """Run a command on the store `name` until its status has `reached` a place, and then kill it."""
    kill_when(name, [sys.executable, "-P", "-m", "simjury", *command, *arguments(name)], reached, stall)


def kill_when(name, line, reached, stall=""):
    store = Path("stores", name)
    deadline = time.monotonic() + PATIENCE
    with subprocess.Popen(line, env=os.environ | {"SOLVER_STALLS": stall}) as process:
        try:
            while not ((store / "zarr.json").exists() and reached(simjury.status(store))):
                assert process.poll() is None, f"{name} ended before it could be killed"
                assert time.monotonic() < deadline, f"{name} did not get far enough"
                time.sleep(0.05)
        finally:
            process.kill()
    while simjury.status(store).state == "running":  # the actors outlive the command by a moment
        time.sleep(0.05)
    assert simjury.status(store).state == "interrupted"
    for staging in (store / ".writer").glob("*@*"):
        renamed = staging.rename(staging.with_name("0@another-machine"))
        os.utime(renamed, (0, 0))  # a recent heartbeat from another machine would pass for a live run


def write_campaigns():
    simjury.run("problems/campaign.toml", "stores/campaign", workers=1, import_="problems/earlier.csv")
    simjury.run("problems/paper.toml", "stores/paper", workers=1)
    run_and_kill(
        "campaign-killed",
        ["run", "--import", "problems/earlier.csv"],
        lambda status: status.round >= 3 and status.simulations >= 49,
        stall="fine:50",
    )


def write_fidelities():
    simjury.run("problems/fidelities.toml", "stores/fidelities", workers=1)
    run_and_kill("fidelities-killed-low", ["run"], lambda status: status.fidelities.get("coarse", 0) >= 5, "coarse:6")
    # Its last model is trained, and some of the simulations that check it are still out.
    run_and_kill("fidelities-killed-high", ["run"], lambda status: status.simulations >= 19, "fine:20")


def write_analyses():
    simjury.analyse_importance("problems/analysis.toml", "stores/analysis", intervals=INTERVALS, workers=1)
    command = ["analyse", "importance", "--intervals", str(INTERVALS)]
    run_and_kill("analysis-killed", command, lambda status: status.simulations >= 10, "fine:10")


def write_inverses():
    simjury.run("problems/inverse.toml", "stores/inverse", workers=1)
    run_and_kill("inverse-killed-sampling", ["run"], lambda status: status.simulations >= 19, "rough:20")
    run_and_kill("inverse-killed-fitting", ["run"], lambda status: status.round >= 2)


def write_calibration():
    simjury.run("imprint", "small-imprint", set=SMALL_IMPRINT, workers=1, reuse="imprint")
    lab = simjury.imprint_example("lab")
    simjury.calibrate(lab / "references.csv", "stores/calibration", model="small-imprint")
    kill_when("calibration-killed", [sys.executable, "-c", CALIBRATE], lambda status: status.round >= 1)


def read_table(store, name):
    table = simjury.open_store(store, name, pending=True)
    columns = {
        key: {"dims": column.dims, "dtype": str(column.dtype), "attrs": column.attrs, "values": column.values.tolist()}
        for key, column in table.variables.items()
    }
    return {"attrs": table.attrs, "columns": columns}


def points_for(name):
    """Where to ask the model of the store `name`."""
    if name == "calibration":
        measurements = simjury.open_store("stores/calibration", "measurements")
        features = simjury.load("stores/calibration").method.features
        return {feature: measurements[feature].values.tolist() for feature in features}
    return INVERSE_POINTS if name == "inverse" else FORWARD_POINTS


def read_model(source, points):
    model = simjury.load(source)
    found = {"points": points, "predictions": model.predict(points).to_dict("list")}
    if hasattr(model, "claim"):
        claim = {key: getattr(model.claim, key) for key in ("error", "observed_error", "checks")}
        found |= {"state": model.state, "claim": claim}
    return found


def read_store(store):
    marker = json.loads((store / "zarr.json").read_text())["attributes"]
    found = {
        "status": dataclasses.asdict(simjury.status(store)),
        "tables": {name: read_table(store, name) for name in marker["tables"]},
    }
    if marker["models"].keys() & {"surrogate", "inverse"}:
        found["model"] = read_model(store, points_for(store.name))
    if store.name == "analysis":
        importance = simjury.analyse_importance("problems/analysis.toml", store, intervals=INTERVALS)
        found["importance"] = importance.to_dict("list")
    if store.name == "calibration":
        found["yield_MPa"] = simjury.imprint("lab/unknown-1.txt", "HV1", model=store).yield_MPa
    return found


def record():
    """Export the model files, and write down what is read from each of them and from each store."""
    for folder in ("models", "recorded/models", "recorded/stores"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for store in Path("stores").iterdir():
        Path(f"recorded/stores/{store.name}.json").write_text(json.dumps(read_store(store)))
    for name, store in EXPORTS.items():
        file = simjury.export(f"stores/{store}", "npz", f"models/{name}.npz")
        Path(f"recorded/models/{name}.json").write_text(json.dumps({"model": read_model(file, points_for(store))}))


def readable_content(path):
    """A file's name and bytes, unpacked if it is a zip or npz file. The tables' texts are in `recorded`."""
    content = str(path).encode() + (path.read_bytes() if path.is_file() else b"")
    if path.suffix in (".zip", ".npz"):
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as packed:
            content += b"".join(packed.read(name) for name in packed.namelist())
    return content


def pack():
    """The archive names no user, folder or host of the machine that wrote it."""
    private = [f"@{socket.gethostname()}", f"{tempfile.gettempdir()}/", f"{Path.home()}/", sys.prefix]
    encoded = [text.encode(encoding) for text in private for encoding in ("utf-8", "utf-32-le")]
    folders = [Path(name) for name in ("problems", "stores", "models", "recorded")]
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(path for folder in folders for path in folder.rglob("*")):
            content = readable_content(path)
            assert not any(text in content for text in encoded), f"{path} names this machine"
            entry = archive.gettarinfo(path).replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)
            archive.addfile(entry, io.BytesIO(path.read_bytes()) if path.is_file() else None)


def main():
    warnings.simplefilter("ignore", RuntimeWarning)  # failed points and unfinished campaigns are meant
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_problems(Path("problems"))
        write_campaigns()
        write_fidelities()
        write_analyses()
        write_inverses()
        write_calibration()
        record()
        pack()


if __name__ == "__main__":
    main()
