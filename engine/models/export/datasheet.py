"""What travels with a model: its ranges, its units, and its claim in the same words everywhere."""

from dataclasses import asdict
from types import ModuleType
from typing import Any

from simjury.engine.models.formulas import Array
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.percent import percent, percent_at_most


def claim_sentence(model: Surrogate) -> str:
    if model.claim is None:
        return "This model has no claim: no simulations have checked it."
    where = "within the input ranges" + (", except where the solver fails" if model.excluded else "")
    return (
        f"The error against the solver is claimed to be at most {percent_at_most(model.claim.error)}, for each of the "
        f"model's outputs and everywhere {where}. The worst error at {model.claim.checks:,} simulations that the model "
        f"had not seen was {percent(model.claim.observed_error)}."
    )


def caveat_sentences(model: Surrogate) -> list[str]:
    return [f"{caveat[0].upper()}{caveat[1:]}." for caveat in model.caveats]


def claimed_interval(predicted: Array, error: Array, floor: Array, xp: ModuleType) -> tuple[Array, Array]:
    """The least and greatest true values whose `relative_error` is within `error`, which must be below 1."""
    near = predicted / (1 + error)
    far = predicted / (1 - error)
    return (
        xp.minimum(xp.minimum(near, far), predicted - error * floor),
        xp.maximum(xp.maximum(near, far), predicted + error * floor),
    )


def metadata(model: Surrogate) -> dict[str, Any]:
    """For programs, as JSON. Variables are listed in the order of their columns, and errors are fractions."""
    return {
        "inputs": [{"name": name, **asdict(variable)} for name, variable in model.inputs.items()],
        "outputs": [
            {"name": name, "floor": output.floor, "unit": output.unit} for name, output in model.outputs.items()
        ],
        "fixed": dict(model.fixed),
        "claim": model.claim and asdict(model.claim),
        "state": model.state,
        "tolerance": model.tolerance,
        "caveats": model.caveats,
    }


def as_text(model: Surrogate) -> str:
    """For people."""
    lines = [claim_sentence(model), *caveat_sentences(model)]
    lines += ["Error is |predicted - true| / max(|true|, floor).", f"State of the campaign: {model.state}.", "Inputs:"]
    lines += [f"  {name}: {v.min:.12g} to {v.max:.12g} {v.unit}".rstrip() for name, v in model.inputs.items()]
    lines += ["Outputs:"]
    lines += [f"  {name}{f' ({v.unit})' if v.unit else ''}: floor {v.floor:g}" for name, v in model.outputs.items()]
    lines += [f"It holds only for {name} = {value:.12g}." for name, value in model.fixed.items()]
    return "\n".join(lines)
