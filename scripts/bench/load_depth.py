"""The `load-depth` model on the measured Berkovich indents of Lu et al. (PNAS 117, 2020), beside Dao's closed form.

    python scripts/bench/load_depth.py OUT DATA/indentation

Each table is answered without a calibration, calibrated on the other alloys, and calibrated on like indents of other
metals; each of those without and with its modulus. An error is the mean relative error of the stresses that a table
lists. Two tables from other laboratories follow: TiAlTa, and fused silica. OUT keeps the calibrations, of which six
take about a minute each.

The S tables list only yield. The titanium's C is about 1.8 times what its tensile strength explains. The aluminium
indents are 8 to 10 um deep, and a calibration on either metal is refused for the other, as is one on both. The like
references are the other aluminium alloy, or the same titanium alloy printed differently. The limit of 1 um and the
allowance for the size effect were chosen with these tables in view, but not fitted to them.

Results beyond docs/benchmarks.md, with the modulus given and the band's half-width in brackets:

                   Al6061       Al7075       B3067        B3090        S3067        S3090
    uncalibrated   9.9% (35%)   11% (34%)    refused      refused      refused      refused
    calibrated     9.2% (24%)   4.8% (24%)   7.1% (70%)   5.4% (72%)   5.4% (96%)   18% (77%)

Fused silica is refused as no metal. TiAlTa, 0.23 um deep, is refused uncalibrated. Calibrated on the titanium, all of
its 24 indents are pooled, under a band of 78%.
"""

import argparse
import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("PJRT_NPROC", "1")

import dao
import numpy as np
from lab.calibrations import calibrated

import simjury
from simjury.engine.inverse.boosting import require_consistent
from simjury.problems.indentation.estimate.calibration_range import spans
from simjury.problems.indentation.estimate.indents import matrix, read_indents
from simjury.problems.indentation.estimate.pooling import estimate_tensile
from simjury.problems.indentation.estimate.repeats import choose_repeats
from simjury.problems.indentation.estimate.size_effect import choose_depths
from simjury.problems.indentation.estimate.specimens import as_specimen
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.tensile import Described

KNOTS = np.log(list(FLOW.values()))
PROOF_STRAIN = 0.002
TIALTA = {"E_GPa": 161.0, "flow": ((PROOF_STRAIN, 1850.0),)}  # in compression, as its authors list them
SILICA_GPA = 75.0


def described(material):
    """A power law through the listed stresses. It goes on with the exponent of the last two."""
    strains, stresses = np.log(material.flow).T
    n = (stresses[-1] - stresses[-2]) / (strains[-1] - strains[-2])
    flow = np.exp(np.interp(KNOTS, strains, stresses) + n * np.maximum(KNOTS - strains[-1], 0))
    return Described(
        dao.youngs_modulus(material.E_star_GPa), True, dict(zip(FLOW, flow, strict=True)), material.flow[-1][0]
    )


def judge(model, indents, flow, true_GPa, known_GPa):
    """One line: the answer beside the (plastic strain, stress) pairs of `flow`, or why there is none."""
    try:
        kept = choose_repeats(model, choose_depths(model, indents)[0])[0]
        found = estimate_tensile(model, kept, E_GPa=known_GPa)
    except simjury.SimjuryError as error:
        return f"refused: {error}"
    line = f"{len(kept)} of {len(indents)} pooled, E {found.E_GPa.value:.0f} GPa"
    line += f" ({found.E_GPa.lower:.0f} to {found.E_GPa.upper:.0f}) against {true_GPa:.0f}"
    if not flow:
        return line
    strain, *curves = found.columns.values()
    rows = []
    for plastic, stress in flow:
        total = plastic + stress / true_GPa / 1000
        rows.append(found.yield_MPa if plastic == PROOF_STRAIN else [np.interp(total, strain, c) for c in curves])
    value, lower, upper = np.transpose(rows)
    true = np.transpose(flow)[1]
    covered = np.sum((lower <= true) & (true <= upper))
    line += f", error {np.abs(value / true - 1).mean():.1%}, the band holds {covered} of {len(true)}"
    return f"{line}, half-width {np.mean((upper - lower) / value) / 2:.0%}"


def report(label, model, indents, flow, true_GPa):
    for condition, known_GPa in (("", None), (", modulus known", true_GPa)):
        print(f"  {label}{condition}: {judge(model, indents, flow, true_GPa, known_GPa)}", flush=True)


def calibrate(model, references, out):
    """As `simjury calibrate` does. `references` maps each name to its indents and its described tensile curve."""
    kept = {name: choose_repeats(model, indents)[0] for name, (indents, _) in references.items()}
    notes = {"spans": spans([indent for indents in kept.values() for indent in indents])}
    specimens = [as_specimen(model, name, kept[name], tensile) for name, (_, tensile) in references.items()]
    require_consistent(model, specimens)
    return calibrated(model, specimens, out, notes)


def main(out, data, name):
    model = simjury.load(name)
    materials = dao.lu_materials(data / "lu2020")
    indents = {key: read_indents(model, material.path, key) for key, material in materials.items()}
    references = {key: (indents[key], described(each)) for key, each in materials.items() if len(each.flow) > 1}
    titanium = [key for key in references if not key.startswith("Al")]
    for key, material in materials.items():
        peer = dao.errors([matrix(indents[key]).mean(axis=0)], material.E_star_GPa, material.flow)
        print(f"{key}: Dao's closed form is {peer.iloc[0].drop(['E*', 'n']).abs().mean():.0%} off")
        truth = indents[key], material.flow, dao.youngs_modulus(material.E_star_GPa)
        report("uncalibrated", model, *truth)
        like = [other for other in references if other.startswith("Al") == key.startswith("Al")]
        choices = {
            "on the other alloys": [other for other in references if materials[other].alloy != material.alloy],
            # The same yield stress marks the same printed metal.
            "on like indents": [other for other in like if materials[other].flow[0] != material.flow[0]],
        }
        if key.startswith("Al"):
            choices["on titanium"] = titanium
        for label, chosen in choices.items():
            try:
                report(label, calibrate(model, {other: references[other] for other in chosen}, out), *truth)
            except simjury.SimjuryError as error:
                print(f"  {label}: `calibrate` refuses: {error}")

    on_titanium = calibrate(model, {key: references[key] for key in titanium}, out)
    for folder, flow, modulus in (("tialta", TIALTA["flow"], TIALTA["E_GPa"]), ("silica", (), SILICA_GPA)):
        print(folder)
        own = read_indents(model, data / "raw" / folder / "features.csv", folder)
        report("uncalibrated", model, own, flow, modulus)
        report("on titanium", on_titanium, own, flow, modulus)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="load-depth")
    main(*vars(parser.parse_args()).values())
