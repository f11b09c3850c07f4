"""The fits of an inverse campaign: the 2D-to-3D transfer of Chen, arXiv 2311.10278.

Y1 inverts the cheap problem, and Y2 takes Y1 beside the dear problem's features. Departures: examples carry the errors
of a measurement; the variants are mixed, so that the band allows for not knowing which is true; and with `lift`, Y2
also trains on every cheap row, carried over by a model of the gap between the two problems.
"""

from collections.abc import Mapping

import numpy as np

from simjury.engine.inverse.examples import Examples, gather
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.trainer import InverseTrainer
from simjury.engine.models.inverse.model import InverseModel, Jury
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import HIGH_FIDELITY, InverseSpec

HELD_OUT_COPIES = 4096


def train_inverse(spec: InverseSpec, simulations: Mapping[str, SimulatedRows], fit: Fitter) -> InverseModel:
    trainer = InverseTrainer(spec, *gather(spec, simulations), {})
    trainer.train_y1(fit)
    if spec.inverse.lift:
        trainer.train_lift(fit)
    trainer.train_forward(fit)
    rows = trainer.simulated()
    clean = trainer.dear[trainer.dear.held_out]
    jury = Jury(spec, (trainer.train_y2(fit),))
    noisy = trainer.noisy("held out", clean, trainer.errors, HELD_OUT_COPIES)
    band = trainer.train_band(fit, jury, trainer.noisy("band", rows, trainer.errors), noisy)
    record = {"held_out": len(clean), "error": score(jury, clean), "error_with_noise": score(jury, noisy)}
    physics = next(sheet.physics for name, sheet in simulations.items() if name.startswith(HIGH_FIDELITY))
    record |= {key: physics[key] for key in ("problem", "units")}
    return InverseModel(jury, band, trainer.support(rows, noisy), record, trainer.auxiliary_models, simulations)


def score(jury: Jury, rows: Examples) -> dict[str, float]:
    """Each target's mean error: relative if it is log-scaled, which makes it Chen's MAPE, and otherwise absolute."""
    miss = jury(rows.features) - rows.targets
    return {
        name: float(np.nanmean(np.abs(np.expm1(errors) if column.scale == "log" else errors)))
        for (name, column), errors in zip(jury.spec.targets.items(), miss.T, strict=True)
    }
