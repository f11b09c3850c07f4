"""A surrogate as a page that evaluates it."""

from base64 import b64encode
from typing import Any

import numpy as np

from simjury.engine.models.export.datasheet import caveat_sentences, claim_sentence, claimed_interval, metadata
from simjury.engine.models.export.javascript import features_to_javascript, mean_to_javascript, to_javascript
from simjury.engine.models.region import REACH, FailingRegion
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box
from simjury.pages.rendering import render


def render_calculator(model: Surrogate, name: str) -> bytes:
    """One self-contained HTML page, with `name` as its title."""
    levels = []
    means = []
    features = []
    for level in model.levels:
        source, arrays = mean_to_javascript(level.ensemble)
        levels.append({"inputs": metadata(level)["inputs"], "arrays": [_pack(array) for array in arrays]})
        means.append(source)
        features.append(features_to_javascript(level.stack, level.inputs))
    numbers = {
        **metadata(model),
        "accepted": np.transpose(Box(model.inputs.values()).accepted).tolist(),
        "levels": levels,
        "region": _pack_region(model.excluded) if model.excluded else None,
    }
    formulas = {
        "means": f"[{', '.join(means)}]",
        "features": f"[{', '.join(features)}]",
        "claimedInterval": to_javascript(claimed_interval, "predicted", "error", "floor"),
    }
    words = {"claim": claim_sentence(model), "caveats": caveat_sentences(model)}
    return render("calculator.html", name=name, model=model, numbers=numbers, formulas=formulas, **words)


def _pack_region(region: FailingRegion) -> dict[str, Any]:
    return {
        "reach": REACH,
        "weights": region.weights.tolist(),
        "failed": _pack(region.failed * region.weights),
        "succeeded": _pack(region.succeeded * region.weights),
    }


def _pack(array: np.ndarray) -> dict[str, Any]:
    """An array as JSON, with its bytes in base 64. That is exact, and half the size of decimals."""
    size = 4 if array.dtype == np.float32 else 8
    return {"shape": array.shape, "size": size, "base64": b64encode(array.astype(f"<f{size}").tobytes()).decode()}
