"""The fits of an inverse campaign: the 2D-to-3D transfer of Chen, arXiv 2311.10278.

Y1 inverts the cheap problem, and Y2 takes Y1 beside the dear problem's features. Departures: examples carry the errors
of a measurement; the variants are mixed, so that the band allows for not knowing which is true; and with `lift`, Y2
also trains on every cheap row, carried over by a model of the gap between the two problems.
"""

from collections.abc import Mapping

import numpy as np

from simjury.engine.inverse.lessons import Lessons
from simjury.engine.inverse.model import InverseModel, Jury
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.rows import Rows, Sheet, gather
from simjury.engine.inverse.settings import DEAR, Method

HELD_OUT_COPIES = 4096


def train_inverse(method: Method, sheets: Mapping[str, Sheet], fit: Fitter) -> InverseModel:
    lessons = Lessons(method, *gather(method, sheets), {})
    lessons.train_y1(fit)
    if method.inverse.lift:
        lessons.train_lift(fit)
    lessons.train_forward(fit)
    rows, clean = lessons.simulated(), lessons.dear[lessons.dear.held_out]
    jury = Jury(method, (lessons.train_y2(fit),))
    noisy = lessons.noisy("held out", clean, lessons.errors, HELD_OUT_COPIES)
    band = lessons.train_band(fit, jury, lessons.noisy("band", rows, lessons.errors), noisy)
    record = {"held_out": len(clean), "error": score(jury, clean), "error_with_noise": score(jury, noisy)}
    physics = next(sheet.physics for name, sheet in sheets.items() if name.startswith(DEAR))
    record |= {key: physics[key] for key in ("problem", "units")}
    return InverseModel(jury, band, lessons.cloud(rows, noisy), record, lessons.aids, sheets)


def score(jury: Jury, rows: Rows) -> dict[str, float]:
    """Each target's mean error: relative if it is log-scaled, which makes it Chen's MAPE, and otherwise absolute."""
    miss = jury(rows.features) - rows.targets
    return {
        name: float(np.nanmean(np.abs(np.expm1(errors) if column.scale == "log" else errors)))
        for (name, column), errors in zip(jury.method.targets.items(), miss.T, strict=True)
    }
