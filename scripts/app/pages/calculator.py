"""A surrogate as a page that evaluates it."""

from base64 import b64encode
from typing import Any

import numpy as np

from simjury.engine.surrogate.datasheet import (
    caveat_sentences,
    claim_sentence,
    claimed_interval,
    metadata,
)
from simjury.engine.surrogate.formulas import ACTIVATIONS, Link, warp
from simjury.engine.surrogate.javascript import to_javascript
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.region import REACH
from simjury.engine.variables import Box
from simjury.pages.rendering import render


def render_calculator(model: Surrogate, name: str) -> bytes:
    ensemble, region = model.ensemble, model.excluded
    numbers = {
        **metadata(model),
        "accepted": np.transpose(Box(model.inputs.values()).accepted).tolist(),
        "kernels": [_pack(kernel) for kernel in ensemble.kernels],
        "bend": _pack(ensemble.bend),
        "link": np.hstack(ensemble.link).tolist(),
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
        "activate": to_javascript(ACTIVATIONS[ensemble.activation], "x"),
        "physical": to_javascript(lambda t, c, g, r, xp: Link(c, g, r).physical(t, xp), "t", "centre", "gain", "rate"),
        "claimedInterval": to_javascript(claimed_interval, "predicted", "error", "floor"),
    }
    words = {"claim": claim_sentence(model), "caveats": caveat_sentences(model)}
    return render("calculator.html", name=name, model=model, numbers=numbers, formulas=formulas, **words)


def _pack(array: np.ndarray) -> dict[str, Any]:
    """Exact, and half the size of decimals."""
    size = 4 if array.dtype == np.float32 else 8
    return {"shape": array.shape, "size": size, "base64": b64encode(array.astype(f"<f{size}").tobytes()).decode()}
