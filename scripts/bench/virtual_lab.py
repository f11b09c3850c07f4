"""How well `imprint` and `calibrate` do on synthetic scans of simulated imprints.

    python scripts/bench/virtual_lab.py OUT DATA/indentation [--only stages repeats coverage defects coarse outside]

OUT keeps the simulations, which take half an hour of one core, and the calibrations, so the script resumes. An error is
the mean relative error of the stress at true strains from 0.02 to 0.2, or as far as a metal's curve was measured.

The 23 metals are simulated at nu = 0.34, friction 0.1, a tip radius of 0.4 depths and `mesh = 1.5`. Three have measured
curves (Al 6061-T6 and 304L from Sandia's MatCal, CuSn12 from BAM), extended by the power law of their last half. Eight
follow Swift's or Voce's law, which the model never saw. Scans have 300 by 300 pixels, tilt, rotation, roughness of 0.5%
of the depth, spikes and 2% dropouts. The imprints are flattened as by a diamond, and the instrument has no error of
scale. A reference has four scans, and a tested metal one.

Results beyond docs/benchmarks.md: the worst choice of references gives 4.4% for Y1, 2.3% for Y2, 2.4% for Y4 without
the bias, and 1.9% for Y4, pooled or not. Y3, the best variant alone, gives 1.9% (2.1% at worst), with 4.3% in yield
stress and 12% in modulus.

The results by references, on 270 metals and by defect were measured with a rigid indenter in the lab, and with no
allowance for a misfit or a size effect. Those allowances widen the band by about 0.7 points. The errors for two choices
of references are:

    scans of each      1      2      4      8
    one reference      2.4%   2.2%   2.2%   2.1%
    two                2.0%   1.6%   1.7%   1.7%
    three              1.8%   1.7%   1.6%   1.7%

The 270 further metals have `mesh = 1`, and only the choices of references among them are fresh. Over five choices the
calibrated error runs from 1.0 to 2.1%, and the coverage from 91 to 99%. The intervals of yield stress and modulus cover
99% and 100% as shipped, and 96% and 98% calibrated. The band covers 90% on the quarter with point-stress curves, and 97
to 99% on the rest, since it allows for errors of instrument, friction and solver that the lab lacks. Two references can
do worse than none if neither feels friction, or both curves neck early.

Defects are tried on 7 metals, and wrong heights on 20. R is the rim's radius. The uncalibrated band covered every
stress.

                                             as shipped    calibrated    that band covers
    none                                     2.1%          1.4%          90%
    sphere, cylinder or saddle               2.1%          1.3 to 1.4%   90%
    curved, in a field 6 R wide              2.5%          1.8 to 2.0%   99%
    stitching steps up to 20% of the depth   2.0 to 2.5%   1.4 to 1.8%   90 to 99%
    a neighbour                              2.0 to 2.7%   1.4 to 1.9%   90 to 100%
    a crop to 6 or 5.4 R; a border at 1.9 R  2.3 to 2.5%   1.5 to 2.0%   93 to 99%
    heights 2% off, in tested scans only     2.1 to 2.3%   1.6 to 2.2%   91 to 94%

These are refused: in the field of 6 R, spheres to 1,000 R and 1 of 7 at 3,000; a step of a whole depth; a neighbour at
4 R; and a crop to 4.8 R.

`coarse` has 42 metals. The calibrated band covers 94% of the stresses at 300 pixels across, 95% at 100, and 96% for a
small imprint in a wide field.

`outside` has twenty noisy scans of another solver's imprint, whose hardness is 2.6% below ours. The worst is 2.9% off,
and the aim is 3.4%. The model's allowance for such gaps was widened after seeing 2.7% there.
"""

import argparse
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as in a campaign's actors; they are read when the libraries load
os.environ.setdefault("PJRT_NPROC", "1")

import numpy as np
import pandas as pd
from lab.calibrations import calibrated
from lab.specimens import (
    Specimen,
    fine_specimens,
    many_specimens,
    outside_specimen,
    tabulated_specimens,
    tuning_specimens,
)
from scans import DEFECTS, DEPTH, Trial

import simjury
from simjury.engine.inverse.trainer import Y1
from simjury.engine.models.inverse.model import Jury
from simjury.problems.indentation.estimate.from_scans import measure_indent
from simjury.problems.indentation.estimate.indents import Indent
from simjury.problems.indentation.estimate.pooling import estimate_tensile
from simjury.problems.indentation.estimate.repeats import choose_repeats
from simjury.problems.indentation.estimate.specimens import as_specimen

STRAINS = np.linspace(0.02, 0.2, 19)
_FRESH = 100  # the band was tuned on lower seeds
REPEATS = 8
TESTED = 20
SCAN = {"pixels": 300, "roughness": 0.005, "noise": 0.002, "spikes": 0.001}  # beside a trial's tilt, turn and dropouts
HEIGHT_SCALES = {f"heights x {k}": ({}, lambda t, k=k: t.plus((k - 1) * t.scan.heights)) for k in (0.98, 1.02)}


def judge(model, specimen, indents):
    """The error, the share of the stresses that the band covers, and its half-width; then the same for two others."""
    found = estimate_tensile(model, choose_repeats(model, indents)[0])
    strains = STRAINS[specimen.strain.max() >= STRAINS]
    true = specimen.stress_at(strains)
    stress, lower, upper = (np.interp(strains, found.columns["strain"], c) for c in list(found.columns.values())[1:])
    row = {
        "error": np.abs(stress / true - 1).mean(),
        "covered": np.mean((lower <= true) & (true <= upper)),
        "band": np.mean((upper - lower) / stress) / 2,
    }
    known = {"yield": (found.yield_MPa, specimen.described.flow_MPa["flow2_MPa"]), "E": (found.E_GPa, specimen.E_GPa)}
    for name, ((value, low, high), truth) in known.items():
        row |= {f"{name} error": abs(value / truth - 1), f"{name} covered": float(low <= truth <= high)}
    return row


def show(title, table):
    print(f"\n{title}, %\n{(100 * table).round(1).to_string()}", flush=True)


@dataclass
class Lab:
    out: Path
    data: Path
    model: object
    draws: int

    def __post_init__(self):
        self._indents = {}

    @cached_property
    def fine(self):
        return fine_specimens(self.out, self.data / "tensile")

    def measure(self, specimen: Specimen, scan) -> Indent:
        return measure_indent(self.model, scan, specimen.C_GPa * DEPTH**2 / 1000, specimen.name, {})

    def indents(self, specimen, count):
        done = self._indents.setdefault(specimen, [])
        for seed in range(len(done), count):
            trial = Trial(specimen.surface, seed + 10 * int(1000 * specimen.C_GPa), **SCAN)
            done.append(self.measure(specimen, trial.scan))
        return done[:count]

    def calibration(self, references, repeats, model=None):
        model = model or self.model
        specimens = [as_specimen(model, each.name, self.indents(each, repeats), each.described) for each in references]
        return calibrated(model, specimens, self.out / "calibrations")

    def splits(self, materials, draws):
        """References, and twenty other metals. The first references are the two measured alloys."""
        for draw in range(draws):
            order = np.random.default_rng(draw).permutation(len(self.fine)) if draw else np.arange(len(self.fine))
            yield [self.fine[n] for n in order[:materials]], [self.fine[n] for n in order[materials:][:TESTED]]

    def scores(self, model, specimens, scans=2, pooled=False):
        groups = [(each, self.indents(each, scans)) for each in specimens]
        rows = [judge(model, each, part) for each, own in groups for part in ([own] if pooled else zip(own))]
        return pd.DataFrame(rows).mean()

    def stages(self):
        spec = self.model.spec
        rows = []
        anywhere = replace(self.model.cloud, limit=np.inf)
        y1 = replace(self.model, jury=Jury(spec, (self.model.auxiliary_models[Y1],)), cloud=anywhere)
        unbiased = replace(self.model, jury=replace(self.model.jury, spec=replace(spec, bias={})))
        for references, others in self.splits(2, self.draws):
            y4 = self.calibration(references, 4)
            models = {
                "Y1: 2D alone": y1,
                "Y2: stacked, as shipped": self.model,
                "Y4 without the bias, as in the paper": self.calibration(references, 4, unbiased),
                "Y3: the best variant": replace(y4, jury=Jury(spec, y4.jury.members[:1])),
                "Y4: calibrated": y4,
            }
            rows += [self.scores(model, others).rename(name) for name, model in models.items()]
            rows.append(self.scores(y4, others, 4, pooled=True).rename("Y4, four scans pooled"))
        grouped = pd.DataFrame(rows).groupby(level=0, sort=False)
        show(f"Two references, {self.draws} draws", grouped.mean().assign(worst_draw=grouped["error"].max()))

    def repeats(self):
        table = {
            count: {
                materials: np.mean(
                    [
                        self.scores(self.calibration(references, count), others)["error"]
                        for references, others in self.splits(materials, min(self.draws, 2))
                    ]
                )
                for materials in (1, 2, 3)
            }
            for count in (1, 2, 4, REPEATS)
        }
        show("Error by references (rows) and scans of each (columns)", pd.DataFrame(table))

    def coverage(self):
        many = many_specimens(self.out)
        rows = []
        for draw in range(self.draws + 1):
            order = np.random.default_rng(_FRESH + draw).permutation(len(many))
            model = self.calibration([many[n] for n in order[:2]], 4) if draw else self.model
            for specimen in (many[n] for n in order[2:]):
                labels = {"draw": draw, "calibrated": bool(draw), "law": specimen.name.rstrip("0123456789")}
                rows.append(labels | judge(model, specimen, self.indents(specimen, 1)))
        table = pd.DataFrame(rows)
        for keys in (["calibrated"], ["draw"], ["calibrated", "law"]):
            show(f"{len(many) - 2} further metals", table.groupby(keys)[list(table.columns[3:])].mean())

    def defects(self):
        references, others = next(self.splits(2, 1))
        models = {"shipped": self.model, "calibrated": self.calibration(references, 4)}
        rows = {}
        for name, (settings, spoil) in (DEFECTS | HEIGHT_SCALES).items():
            found = []
            for seed, specimen in enumerate(others[:: 1 if name in HEIGHT_SCALES else 3]):
                try:
                    indent = self.measure(specimen, spoil(Trial(specimen.surface, seed, **{"pixels": 300} | settings)))
                    each = {key: judge(model, specimen, [indent]) for key, model in models.items()}
                    found.append({f"{key} {what}": each[key][what] for key in each for what in ("error", "covered")})
                except simjury.SimjuryError:
                    found.append({})
            rows[name] = {"refused": found.count({}) / len(found), **pd.DataFrame(found).mean()}
        show("Defects", pd.DataFrame(rows).T)

    def coarse(self):
        """Seven metals are too few to tell 85% from 90%, so this has 42."""
        tabulated = tabulated_specimens(self.out, self.data / "tensile")
        model = self.calibration(tabulated[:2], 4)
        rows = {}
        for name in ("none", "100 pixels", "small, off-centre"):
            found = []
            for seed, specimen in enumerate(tabulated[2:] + tuning_specimens(self.out)):
                scan = Trial(specimen.surface, _FRESH + seed, **SCAN | DEFECTS[name][0]).scan
                found.append(judge(model, specimen, [self.measure(specimen, scan)]))
            rows[name] = pd.DataFrame(found).mean()
        show("Coarse scans, calibrated", pd.DataFrame(rows).T)

    def outside(self):
        specimen = outside_specimen(self.data / "vickers_surface.csv")
        table = pd.DataFrame(judge(self.model, specimen, [indent]) for indent in self.indents(specimen, 20))
        show("Twenty scans of another solver's imprint, uncalibrated", table.agg(["mean", "max"]))


if __name__ == "__main__":
    parts = ("stages", "repeats", "coverage", "defects", "coarse", "outside")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--model", default="imprint")
    parser.add_argument("--draws", type=int, default=5, help="choices of the reference metals")
    options = parser.parse_args()
    lab = Lab(options.out, options.data, simjury.load(options.model), options.draws)
    for part in options.only:
        getattr(lab, part)()
