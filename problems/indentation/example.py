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
SURFACES = "surfaces.npz"  # what the `vickers` config gives for those metals
_REFERENCES = 2  # the first so many metals are listed for calibration
_REPEATS = 2  # scans of each metal
_FACES = 4
_LOAD_MN = 1000 * KGF  # HV1
_LATERAL_SCALE = 1.015  # the instrument's fault, which calibration removes
_TILT_DEVIATION = 0.01  # of the specimen's slope in each direction
_TENSILE_STRAINS = np.linspace(0, 0.5, 251) ** 2  # up to 25%, and densest about yield


def write_example(source: Path, folder: Path) -> None:
    """Write scans at HV1, tensile curves and a table of references into `folder`, for the metals in `source`."""
    metals = list(csv.DictReader((source / METALS).read_text().splitlines()))
    random = np.random.default_rng(0)
    with np.load(source / SURFACES, allow_pickle=False) as stored:
        for metal, array, C_GPa in zip(metals, stored["surface"], stored["C_GPa"], strict=True):
            name = metal["name"]
            surface = left_by_diamond(Surface.from_array(array.astype(float), _FACES), C_GPa)
            depth_um = math.sqrt(_LOAD_MN / C_GPa)
            for repeat in range(1, _REPEATS + 1):
                _write_noisy_scan(folder / f"{name}-{repeat}.txt", surface, depth_um, random)
            values = {key: float(metal[key]) for key in QUANTITIES["hollomon"]}
            _write_tensile(folder / f"{name}-tensile.csv", values)
    _write_references(folder / "references.csv", metals[:_REFERENCES])


def _write_noisy_scan(path: Path, surface: Surface, depth_um: float, random: np.random.Generator) -> None:
    scan = rasterise(
        surface,
        depth_um,
        rotation_deg=random.uniform(-45, 45),
        tilt=(random.normal(0, _TILT_DEVIATION), random.normal(0, _TILT_DEVIATION)),
        seed=int(random.integers(2**31)),
        pixels=300,
        reach=5.0,
        roughness=0.004,
        dropouts=0.01,
        spikes=0.0005,
    )
    write_scan(path, replace(scan, dx=scan.dx * _LATERAL_SCALE, dy=scan.dy * _LATERAL_SCALE))


def _write_tensile(path: Path, values: dict[str, float]) -> None:
    plastic, flow = flow_curve("hollomon", values)
    stress_MPa = 1000 * values["E_GPa"] * np.interp(_TENSILE_STRAINS, np.r_[0, plastic + flow], np.r_[0, flow])
    rows = np.c_[_TENSILE_STRAINS, stress_MPa]
    np.savetxt(path, rows, fmt="%.6g", delimiter=",", header="true_strain,true_stress_MPa", comments="")


def _write_references(path: Path, metals: list[dict[str, str]]) -> None:
    lines = ["material,scan,load,tensile,E (GPa)"]
    for metal in metals:
        name = metal["name"]
        lines.append(f"{name},{name}-*.txt,HV1,{name}-tensile.csv,{metal['E_GPa']}")
    path.write_text("\n".join(lines) + "\n")
