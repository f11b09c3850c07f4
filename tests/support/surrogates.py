"""Untrained surrogates that are hard to export. An export must reproduce any weights, so random ones serve."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from simjury.engine.active.stacking import stack_on
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.members.process import Process
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.region import FailingRegion
from simjury.engine.models.stack import Feature
from simjury.engine.models.surrogate import Claim, Surrogate
from simjury.engine.space.variables import Box, Input, Output

MARKUP = '</script><img id="injected" src=x> $\\frac{$ & \x07 長さ'  # for wherever a user's text may go

INPUTS = {
    "x": Input(-1, 2, unit="mm"),
    "rate": Input(1e-9, 1e3, "log", "1/s"),
    "narrow": Input(1e9, 1e9 + 3, unit="Pa"),
}
OUTPUTS = {"steep": Output(unit="MPa"), "linear": Output(0.01), "straight": Output(0.01), "negative": Output()}
LINK = Link(*np.array([[5, 5, 2], [0, 1e5, 1e-5], [0, 1e13, 1e-13], [-3e-12, -1e-12, 0.3]]).T[..., None])


def random_surrogate(inputs=INPUTS, outputs=OUTPUTS, activation="silu", dtype=float, members=5, hidden=(12, 9)):
    rng, widths = np.random.default_rng(0), (len(inputs), *hidden, len(outputs))
    kernels = tuple(rng.normal(0, a**-0.5, (members, b, a + 1)).astype(dtype) for a, b in pairwise(widths))
    bend = rng.uniform(-0.9, 0.9, (members, len(inputs), 1))
    link = Link(*(np.resize(part, (len(outputs), 1)) for part in LINK))
    ensemble = Ensemble(kernels, bend, activation, link)
    return Surrogate(inputs, outputs, ensemble, {"nu": 0.3}, Claim(0.0123, 0.004, 32), None, "converged", 0.02)


def mixed_surrogate():
    """Networks beside a Gaussian process, with other weights in each output."""
    model, rng = random_surrogate(), np.random.default_rng(4)
    arrays = {name: rng.uniform(0.1, 0.9, (3, 1)) for name in ("scale", "joint", "alone")}
    arrays |= {"bend": np.array([[0.9], [5e-4], [-0.5]]), "rows": rng.normal(size=(7, 3)), **LINK._asdict()}
    arrays["weights"] = rng.normal(0, 0.1, (len(OUTPUTS), 7))
    process = Process(len(OUTPUTS), {name: array[None] for name, array in arrays.items()})
    weights = np.array([[0, 0.3, 0.5, 1], [1, 0.7, 0.5, 0]])
    claim = replace(model.claim, unseen=0.09)
    return replace(model, ensemble=Mixture((model.ensemble, process), weights), claim=claim)


def stacked_surrogate():
    """Three levels, whose features use every function that a formula may."""
    cheap = {"x": INPUTS["x"], "t": Input(0.1, 9, "log")}
    formula = "1 + abs(sin(x)) + max(x, -nu) ** 2 / 3 + sqrt(min(exp(x), 2)) * cos(-x / 2) + tan(radians(30))"
    features = {
        "plain": Feature("steep", {"t": 2}),
        "same place": Feature("linear", {"t": 2}, times="-log(3 + x)"),
        MARKUP: Feature("steep", {"t": formula, "x": "nu"}, times=formula),
    }
    model = random_surrogate(cheap, activation="relu")
    for inputs in (cheap, INPUTS):
        stack = stack_on(model, features, inputs, {"nu": -0.3})
        ensemble = random_surrogate({**inputs, **stack.ranges}).ensemble
        trend = np.random.default_rng(3).normal(0, 0.1, (len(OUTPUTS), len(inputs) + len(features)))
        model = replace(random_surrogate(inputs), ensemble=replace(ensemble, trend=trend), stack=stack)
    return model


def with_region(model, known=200):
    """The solver fails in one corner of the first two inputs. The last input has no say."""
    unit = np.random.default_rng(1).random((known, len(model.inputs)))
    failed = unit[:, 0] + unit[:, 1] > 1.3
    return replace(model, excluded=FailingRegion(np.linspace(1, 0, unit.shape[1]), unit[failed], unit[~failed]))


def points_in(model, count, seed=2):
    """Faces and corners included."""
    unit = np.random.default_rng(seed).uniform(-0.1, 1.1, (count, len(model.inputs)))
    return Box(model.inputs.values()).from_unit(unit.clip(0, 1))
