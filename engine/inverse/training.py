"""The fits of an inverse campaign: the 2D-to-3D transfer of Chen, arXiv 2311.10278.

Y1 inverts the low-fidelity problem, and Y2 takes Y1's answer beside the high-fidelity features. Departures: examples
carry the errors of a measurement; the variants are mixed, so that the band allows for not knowing which is true; and
with `inverse.lift`, Y2 also trains on every low-fidelity row, corrected by a model of the discrepancy between the two.
"""

from collections.abc import Mapping

import numpy as np

from simjury.engine.inverse.examples import Examples, gather
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.trainer import HELD_OUT_COPIES, InverseTrainer
from simjury.engine.models.inverse.model import InverseModel, Jury
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import HIGH_FIDELITY, InverseSpec


def train_inverse(spec: InverseSpec, simulations: Mapping[str, SimulatedRows], fit: Fitter) -> InverseModel:
    """Make an uncalibrated model from a campaign's finished tables. `fit` trains each network."""
    trainer = InverseTrainer(spec, *gather(spec, simulations), {})
    trainer.train_y1(fit)
    if spec.inverse.lift:
        trainer.train_discrepancy(fit)
    trainer.train_forward(fit)
    jury = Jury(spec, (trainer.train_y2(fit),))

    rows = trainer.simulated()
    held_out = trainer.high_fidelity.for_testing()
    noisy_held_out = trainer.noisy("held out", held_out, trainer.errors, HELD_OUT_COPIES)
    band = trainer.train_band(fit, jury, trainer.noisy("band", rows, trainer.errors), noisy_held_out)
    support = trainer.support(rows, noisy_held_out)

    physics = next(table.physics for name, table in simulations.items() if name.startswith(HIGH_FIDELITY))
    record = {
        "held_out": len(held_out),
        "error": score(jury, held_out),
        "error_with_noise": score(jury, noisy_held_out),
        "problem": physics["problem"],
        "units": physics["units"],
    }
    return InverseModel(jury, band, support, record, trainer.auxiliary_models, simulations)


def score(jury: Jury, rows: Examples) -> dict[str, float]:
    """Each target's mean error: relative if it is log-scaled, which makes it Chen's MAPE, and otherwise absolute."""
    differences = jury(rows.features) - rows.targets
    scores = {}
    for (name, column), difference in zip(jury.spec.targets.items(), differences.T, strict=True):
        errors = np.expm1(difference) if column.scale == "log" else difference
        scores[name] = float(np.nanmean(np.abs(errors)))
    return scores
