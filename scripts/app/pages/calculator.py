"""A surrogate as a page that evaluates it."""

from base64 import b64encode
from typing import Any

import numpy as np

from simjury.engine.models.export.datasheet import (
    caveat_sentences,
    claim_sentence,
    claimed_interval,
    metadata,
)
from simjury.engine.models.export.javascript import features_to_javascript, to_javascript
from simjury.engine.models.formulas import ACTIVATIONS, Link, warp
from simjury.engine.models.region import REACH
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box
from simjury.pages.rendering import render


def render_calculator(model: Surrogate, name: str) -> bytes:
    levels = model.levels
    region = model.excluded
    numbers = {
        **metadata(model),
        "accepted": np.transpose(Box(model.inputs.values()).accepted).tolist(),
        "levels": [_network(level) for level in levels],
        "region": region
        and {
            "reach": REACH,
            "weights": region.weights.tolist(),
            "failed": _pack(region.failed * region.weights),
            "succeeded": _pack(region.succeeded * region.weights),
        },
    }
    formulas = {
        "warp": to_javascript(warp, "x", "bend"),
        "activations": f"[{', '.join(to_javascript(ACTIVATIONS[each.ensemble.activation], 'x') for each in levels)}]",
        "features": f"[{', '.join(features_to_javascript(each.stack, each.inputs) for each in levels)}]",
        "physical": to_javascript(lambda t, c, g, r, xp: Link(c, g, r).physical(t, xp), "t", "centre", "gain", "rate"),
        "claimedInterval": to_javascript(claimed_interval, "predicted", "error", "floor"),
    }
    words = {"claim": claim_sentence(model), "caveats": caveat_sentences(model)}
    return render("calculator.html", name=name, model=model, numbers=numbers, formulas=formulas, **words)


def _network(model: Surrogate) -> dict[str, Any]:
    ensemble = model.ensemble
    return {
        "inputs": metadata(model)["inputs"],
        "kernels": [_pack(kernel) for kernel in ensemble.kernels],
        "bend": _pack(ensemble.bend),
        "link": np.hstack(ensemble.link).tolist(),
        "trend": None if ensemble.trend is None else ensemble.trend.tolist(),
    }


def _pack(array: np.ndarray) -> dict[str, Any]:
    """Exact, and half the size of decimals."""
    size = 4 if array.dtype == np.float32 else 8
    return {"shape": array.shape, "size": size, "base64": b64encode(array.astype(f"<f{size}").tobytes()).decode()}
