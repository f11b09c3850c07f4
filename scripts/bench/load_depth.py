"""The `load-depth` model on the measured Berkovich indents of Lu et al. (PNAS 117, 2020), beside Dao's closed form.

    python scripts/bench/load_depth.py OUT FOLDER

Each table is left out in turn, with every other table of its alloy, and the model is calibrated on the rest. Then the
titanium tables are calibrated on each other. An error is the mean relative error of the stresses that a table lists,
from the mean of its indents. OUT keeps the calibrations.
"""

import argparse
import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("PJRT_NPROC", "1")

import dao
import numpy as np
import pandas as pd
from lab.calibrations import calibrated

import simjury
from simjury.api.calibrating import as_specimen
from simjury.engine.fidelity.boosting import require_consistent
from simjury.problems.indentation.estimate.indents import matrix, read_indents
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.stress_strain import never_falling
from simjury.problems.indentation.tensile import Described

KNOTS = np.log(list(FLOW.values()))


def described(material):
    """A power law through the listed stresses. It goes on with the exponent of the last two."""
    strains, stresses = np.log(material.flow).T
    n = (stresses[-1] - stresses[-2]) / (strains[-1] - strains[-2])
    flow = np.exp(np.interp(KNOTS, strains, stresses) + n * np.maximum(KNOTS - strains[-1], 0))
    return Described(
        dao.youngs_modulus(material.E_star_GPa), True, dict(zip(FLOW, flow, strict=True)), material.flow[-1][0]
    )


def judge(model, material, features):
    """The error, and the share of the stresses that the band covers."""
    strains, true = np.transpose(material.flow)
    value, lower, upper = (
        np.exp(
            np.interp(np.log(strains), KNOTS, np.log(never_falling(dict(zip(model.targets.names, part, strict=True)))))
        )
        for part in vars(model.pool(features)).values()
    )
    return np.abs(value / true - 1).mean(), np.mean((lower <= true) & (true <= upper))


def main(out, folder, name):
    model, materials, rows = simjury.load(name), dao.lu_materials(folder), {}
    indents = {key: read_indents(model, material.path, key) for key, material in materials.items()}
    curves = {key: described(material) for key, material in materials.items() if len(material.flow) > 1}
    for key, material in materials.items():
        features = matrix(indents[key])
        peer = dao.errors([features.mean(axis=0)], material.E_star_GPa, material.flow).iloc[0].drop(["E*", "n"])
        rows[key] = row = {"Dao": peer.abs().mean(), "remote": np.mean(model.remoteness(features) > 1)}
        row["before"], row["covered"] = judge(model, material, features)
        choices = {
            "other alloys": [other for other in curves if materials[other].alloy != material.alloy],
            # The same yield stress marks the same printed metal.
            "same lab": [o for o in curves if o[0] != "A" and materials[o].flow[0] != material.flow[0]]
            if key[0] != "A"
            else [o for o in curves if o[0] == "A" and o != key],
        }
        for label, references in choices.items():
            specimens = [as_specimen(model, other, indents[other], curves[other]) for other in references]
            try:
                require_consistent(model, specimens)
            except simjury.SimjuryError as error:
                print(f"{key}, {label}: `calibrate` would refuse: {error}")
            row[label], row[f"{label}: covered"] = judge(calibrated(model, specimens, out), material, features)
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="load-depth")
    main(*vars(parser.parse_args()).values())
