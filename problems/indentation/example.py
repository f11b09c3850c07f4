"""A synthetic laboratory to try `imprint` and `calibrate` on: scans of simulated imprints, and tensile curves."""

import csv
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from simjury.engine.tables.units import KGF
from simjury.problems.indentation.diamond import left_by_diamond
from simjury.problems.indentation.materials import QUANTITIES, flow_curve
from simjury.problems.indentation.scan.synthetic import rasterise, write_scan
from simjury.problems.indentation.surface import Surface

METALS = "metals.csv"
SURFACES = "surfaces.npz"  # the second is what the `vickers` config gives for the first
_REFERENCES = 2
_REPEATS = 2
_LATERAL_SCALE = 1.015  # the instrument's fault, which calibration removes
_SCAN = {"pixels": 300, "reach": 5.0, "roughness": 0.004, "dropouts": 0.01, "spikes": 0.0005}


def write_example(source: Path, folder: Path) -> None:
    """All imprints are made at HV1."""
    metals = list(csv.DictReader((source / METALS).read_text().splitlines()))
    random = np.random.default_rng(0)
    references = ["material,scan,load,tensile,E (GPa)"]
    with np.load(source / SURFACES, allow_pickle=False) as stored:
        for metal, array, curvature in zip(metals, stored["surface"], stored["C_GPa"], strict=True):
            name = metal["name"]
            values = {key: float(metal[key]) for key in QUANTITIES["hollomon"]}
            for repeat in range(1, _REPEATS + 1):
                scan = rasterise(
                    left_by_diamond(Surface.from_array(array.astype(float), 4), curvature),
                    math.sqrt(1000 * KGF / curvature),
                    rotation_deg=random.uniform(-45, 45),
                    tilt=(random.normal(0, 0.01), random.normal(0, 0.01)),
                    seed=int(random.integers(2**31)),
                    **_SCAN,  # type: ignore[arg-type]
                )
                scan = replace(scan, dx=scan.dx * _LATERAL_SCALE, dy=scan.dy * _LATERAL_SCALE)
                write_scan(folder / f"{name}-{repeat}.txt", scan)
            _write_tensile(folder / f"{name}-tensile.csv", values)
            references.append(f"{name},{name}-*.txt,HV1,{name}-tensile.csv,{metal['E_GPa']}")
    (folder / "references.csv").write_text("\n".join(references[: 1 + _REFERENCES]) + "\n")


def _write_tensile(path: Path, values: dict[str, float]) -> None:
    plastic, stress = flow_curve("hollomon", values)
    strain = np.linspace(0, 0.5, 251) ** 2
    true = 1000 * values["E_GPa"] * np.interp(strain, np.r_[0, plastic + stress], np.r_[0, stress])
    np.savetxt(path, np.c_[strain, true], "%.6g", ",", header="true_strain,true_stress_MPa", comments="")
