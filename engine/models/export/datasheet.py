"""What travels with a model: its ranges, its units, and its claim in the same words everywhere."""

from dataclasses import asdict
from types import ModuleType
from typing import Any

from simjury.engine.models.formulas import Array
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.percent import percent, percent_at_most


def claim_sentence(model: Surrogate) -> str:
    """What is claimed of the model's error, and on what evidence."""
    if model.claim is None:
        return "This model has no claim: no simulations have checked it."
    claim = model.claim
    where = "within the input ranges"
    if model.excluded:
        where += ", except where the solver fails"
    if claim.noise:
        bound = (
            f"The solver is noisy: its results scatter by about {percent(claim.noise, digits=2)}, and a rare run may "
            f"lie further from the model than any bound. Apart from such runs, the error against the solver is "
            f"estimated at {percent_at_most(claim.error)} or less, for each of the model's outputs {where}."
        )
    else:
        bound = (
            f"The error against the solver is claimed to be at most {percent_at_most(claim.error)}, for each of the "
            f"model's outputs {where}."
        )
    evidence = (
        f"The worst error at {claim.checks:,} simulations that the model had not seen was "
        f"{percent(claim.observed_error)}."
    )
    scope = "A narrow feature that no simulation came near would have gone unseen."
    if claim.unseen:
        share = percent_at_most(claim.unseen, digits=2)
        scope = f"A feature that fills up to {share} of the box could have gone unseen."
    return f"{bound} {evidence} {scope}"


def caveat_sentences(model: Surrogate) -> list[str]:
    """`model.caveats` as whole sentences."""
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
    """The datasheet for programs, as JSON. Variables are in the order of their columns, and errors are fractions."""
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
    """The datasheet for people."""
    lines = [claim_sentence(model), *caveat_sentences(model)]
    lines += ["Error is |predicted - true| / max(|true|, floor).", f"State of the campaign: {model.state}.", "Inputs:"]
    for name, span in model.inputs.items():
        lines.append(f"  {name}: {span.min:.12g} to {span.max:.12g} {span.unit}".rstrip())
    lines.append("Outputs:")
    for name, output in model.outputs.items():
        unit = f" ({output.unit})" if output.unit else ""
        lines.append(f"  {name}{unit}: floor {output.floor:g}")
    lines += [f"It holds only for {name} = {value:.12g}." for name, value in model.fixed.items()]
    return "\n".join(lines)
