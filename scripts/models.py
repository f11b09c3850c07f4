"""Make the shipped models again, each from the bundled config of its name, and the example's imprints from `vickers`.

    python3 scripts/dev.py python scripts/models.py [NAME ...] [--stores FOLDER]

The campaigns' stores go into FOLDER, so the script resumes.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import simjury
from simjury.engine.bundled import bundled_inverse_configs, bundled_inverse_models, bundled_models
from simjury.problems.indentation.example import METALS, SURFACES

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = "example"
REUSES = {"load-depth": "imprint"}  # they have the same 2D simulations


def make_model(name, stores):
    status = simjury.run(name, stores / name, reuse=REUSES.get(name))
    print(f"{name}: {status.state}, {status.progress}")
    if not status.succeeded:
        sys.exit(f"{name} is not shipped, since it missed its tolerance")
    folder = "inverse" if name in bundled_inverse_configs() else "models"
    simjury.export(stores / name, "npz", ROOT / "configs" / folder / f"{name}.npz")


def make_example():
    folder = ROOT / "configs" / "examples" / "imprint"
    table = simjury.simulate("vickers", folder / METALS)
    np.savez_compressed(folder / SURFACES, surface=np.float32(list(table["surface"])), C_GPa=table["C_GPa"].to_numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*bundled_models(), *bundled_inverse_models(), EXAMPLE])
    parser.add_argument("--stores", type=Path, default=ROOT / "runs")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name == EXAMPLE:
            make_example()
        else:
            make_model(name, arguments.stores)
