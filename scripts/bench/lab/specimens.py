"""The lab's metals and their imprints. Each law has a store of its own, so simulating resumes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.config.loading import load_config
from simjury.engine.space.variables import Box, Input
from simjury.problems.indentation.diamond import left_by_diamond
from simjury.problems.indentation.materials import flow_curve
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import Surface
from simjury.problems.indentation.tensile import Described, TensileCurve, read_tensile

CONDITIONS = {"problem.nu": 0.34, "problem.friction": 0.1, "problem.tip_radius": 0.4}
_FINE = CONDITIONS | {"problem.mesh": 1.5}
MEASURED = {"Al6061T6": 69.0, "SS304L": 195.0, "CuSn12": 100.0}  # with handbook moduli, in GPa
_E = Input(45, 220, "log")
_SY = Input(120, 1100, "log")
_RANGES = {  # of engineering metals. The shipped model has seen neither Swift's law nor Voce's.
    "hollomon": {"E_GPa": _E, "sy_MPa": _SY, "n": Input(0.03, 0.35)},
    "ludwik": {"E_GPa": _E, "sy_MPa": _SY, "n": Input(0.2, 0.8), "K_MPa": Input(150, 1400, "log")},
    "swift": {"E_GPa": _E, "sy_MPa": _SY, "n": Input(0.03, 0.35)},
    "concave": {"E_GPa": _E, "sy_MPa": _SY, "q": Input(1.1, 1.5), "rise_MPa": Input(60, 900, "log")}
    | {f"r{point}": Input(0.4, 1) for point in range(3, 11)},
    "voce": {"E_GPa": _E, "sy_MPa": _SY, "rise": Input(0.2, 1.5, "log"), "rate": Input(4, 20, "log")},
}


@dataclass(frozen=True, eq=False)
class Specimen:
    name: str
    E_GPa: float
    strain: np.ndarray  # true, as far as it is known
    stress_MPa: np.ndarray
    C_GPa: float
    surface: Surface

    def stress_at(self, strains: np.ndarray) -> np.ndarray:
        return np.interp(strains, np.maximum.accumulate(self.strain), self.stress_MPa)

    @cached_property
    def described(self) -> Described:
        """As a tensile test would give it: up to necking, but at least to 4%."""
        strain = np.r_[np.linspace(0, 0.02, 400, endpoint=False), np.linspace(0.02, min(self.strain.max(), 0.6), 400)]
        stress = self.stress_at(strain)
        neck = max(int(np.argmax(stress * np.exp(-strain))), int(np.searchsorted(strain, 0.04))) + 1
        return TensileCurve(strain[:neck], stress[:neck]).describe(self.E_GPa)


def fine_specimens(folder: Path, tensile: Path, workers: int | None = None) -> list[Specimen]:
    """23 metals on the finer mesh."""
    specimens = tabulated_specimens(folder, tensile, workers)
    return specimens + _of_laws(folder / "fine", _FINE, {"hollomon": 6, "ludwik": 6, "swift": 4}, 1, workers)


def tabulated_specimens(folder: Path, tensile: Path, workers: int | None = None) -> list[Specimen]:
    """Three measured curves and four of Voce's law, on the finer mesh, extended by the power law of their last half."""
    curves = {name: (tensile / f"{name}.csv", modulus) for name, modulus in MEASURED.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for number, (modulus, sy, rise, rate) in enumerate(_draw("voce", 4, seed=1)):
        plastic = np.linspace(0, 1, 200) ** 2 * 0.5
        stress = sy * (1 - rise * np.expm1(-rate * plastic))
        rows = np.c_[np.r_[0, plastic + stress / modulus / 1000], np.r_[0, stress]]
        path = folder / f"voce{number}.csv"
        np.savetxt(path, rows, "%.8g", ",", header="true_strain,true_stress_MPa", comments="")
        curves[path.stem] = path, modulus
    specimens = []
    for name, (path, modulus) in curves.items():
        own = _FINE | {"problem.law": "measured", "problem.curve_file": str(path.absolute())}
        ((_, load, surface),) = _simulate(folder / name, own, np.array([[modulus]]), workers)
        curve = read_tensile(str(path))
        specimens.append(Specimen(name, modulus, curve.strain, curve.stress_MPa, load, surface))
    return specimens


def many_specimens(folder: Path, workers: int | None = None) -> list[Specimen]:
    """272 further metals, on the usual mesh. As in training, a quarter have point-stress curves."""
    counts = {"hollomon": 64, "ludwik": 108, "swift": 32, "concave": 68}
    return _of_laws(folder / "many", CONDITIONS, counts, 2, workers)


def tuning_specimens(folder: Path, workers: int | None = None) -> list[Specimen]:
    """37 metals, on which the test of a scan's shape was designed. Five are on the finer mesh."""
    counts = {"hollomon": 10, "ludwik": 10, "swift": 6, "concave": 6}
    usual = _of_laws(folder / "tuning", CONDITIONS, counts, 3, workers)
    return usual + _of_laws(folder / "tuning-fine", _FINE, {"hollomon": 3, "ludwik": 2}, 3, workers)


def varied_specimens(folder: Path, workers: int | None = None) -> list[Specimen]:
    """32 further metals: half with a sharp tip and high friction, and half with a very blunt tip and low friction."""
    counts = {"hollomon": 4, "ludwik": 6, "swift": 2, "concave": 4}
    sharp = {"problem.nu": 0.28, "problem.friction": 0.2}
    blunt = {"problem.nu": 0.33, "problem.friction": 0.07, "problem.tip_radius": 1.2}
    specimens = _of_laws(folder / "sharp", sharp, counts, 4, workers)
    return specimens + _of_laws(folder / "blunt", blunt, counts, 5, workers)


def outside_specimen(path: Path) -> Specimen:
    """From the nodes of another solver's surface, with its Hollomon metal in the first line."""
    facts = {
        key: float(value) for key, value in (pair.split("=") for pair in path.read_text().split("\n")[0].split()[1:])
    }
    nodes = pd.read_csv(path, comment="#").sort_values(["ring", "sector"])
    points = nodes[["height", "x", "y"]].to_numpy().reshape(nodes["ring"].nunique(), -1, 3)
    point = {"E_GPa": facts["E_MPa"] / 1000, "sy_MPa": facts["sy_MPa"], "n": facts["n"]}
    surface = Surface.from_nodes(points, Indenter(*SHAPES["vickers"]))
    load = facts["C_MPa"] / 1000
    return _of_law(path.stem, "hollomon", point, load, left_by_diamond(surface, load))


def _of_laws(folder: Path, settings: dict, counts: dict[str, int], seed: int, workers: int | None) -> list[Specimen]:
    specimens = []
    for law, count in counts.items():
        inputs = {"inputs": {name: vars(span) for name, span in _RANGES[law].items()}} if law == "concave" else {}
        results = _simulate(folder / law, settings | inputs | {"problem.law": law}, _draw(law, count, seed), workers)
        for number, (point, load, surface) in enumerate(results):
            specimens.append(_of_law(f"{law}{number}", law, point, load, surface))
    return specimens


def _of_law(name: str, law: str, point: dict, load: float, surface: Surface) -> Specimen:
    plastic, stress = flow_curve(law, point)
    curve = np.r_[0, plastic + stress], np.r_[0, 1000 * point["E_GPa"] * stress]
    return Specimen(name, point["E_GPa"], *curve, load, surface)


def _draw(law: str, count: int, seed: int) -> np.ndarray:
    ranges = _RANGES[law].values()
    return Box(ranges).from_unit(qmc.LatinHypercube(len(ranges), rng=[seed, *law.encode()]).random(count))


def _simulate(store: Path, settings: dict, points: np.ndarray, workers: int | None) -> list[tuple]:
    with StoredSolver(load_config("vickers", settings), store, workers=workers) as archive:
        archive.results(points)
        table = archive.table
    results = []
    for row in np.flatnonzero(table.ok):
        load = float(table.columns["C_GPa"][row])
        surface = Surface.from_array(table.columns["surface"][row], 4)
        results.append((table.point(row), load, left_by_diamond(surface, load)))
    return results
