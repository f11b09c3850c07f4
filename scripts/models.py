"""Make the shipped models again, each from the bundled config of its name, and the imprints from `vickers`.

    python3 scripts/dev.py python scripts/models.py [NAME ...] [--stores FOLDER]

The campaigns' stores go into FOLDER, so the script resumes. The name `example` stands for the imprints of
`imprint --example`, and `shapes` for those that a scan is compared with.
"""

import argparse
import sys
import tomllib
from pathlib import Path

import numpy as np

import simjury
from simjury.engine.bundled import bundled_inverse_configs, bundled_inverse_models, bundled_models
from simjury.problems.indentation.example import METALS, SURFACES
from simjury.problems.indentation.scan import shapes
from simjury.problems.indentation.surface import Surface

ROOT = Path(__file__).resolve().parent.parent
SHAPE_ROWS = slice(None, None, 3)  # of the metals that `imprint` simulated in 3D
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


def simulate_shapes(rows=SHAPE_ROWS):
    """The surfaces of these rows of each family of the `imprint` config, which its model does not keep."""
    families = tomllib.loads(bundled_inverse_configs()["imprint"].read_text())["families"]
    simulations = simjury.load("imprint").simulations
    for name, family in families.items():
        columns = simulations[f"dear-{name}"].columns
        metals = {key: columns[key][rows] for key in (*family["inputs"], "nu", "friction")}
        settings = {"problem.law": family["problem"]["law"]}
        if family["problem"]["law"] == "concave":  # `vickers` has inputs for the other laws
            settings["inputs"] = family["inputs"]
        for array in simjury.simulate("vickers", metals, set=settings)["surface"]:
            yield Surface.from_array(array, shapes.FACES)


def make_shapes():
    np.save(ROOT / "configs" / shapes.FILE, shapes.tabulate(simulate_shapes()))


OTHERS = {"example": make_example, "shapes": make_shapes}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*bundled_models(), *bundled_inverse_models(), *OTHERS])
    parser.add_argument("--stores", type=Path, default=ROOT / "runs")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name in OTHERS:
            OTHERS[name]()
        else:
            make_model(name, arguments.stores)
