"""What `imprint` says beside the curve."""

from collections.abc import Mapping

from simjury.problems.indentation.estimate.result import TensileEstimate


def summarise(estimate: TensileEstimate) -> str:
    """A few lines with the estimate's main figures, and on what they rest."""
    quantities = {
        "yield stress": (estimate.yield_MPa, "MPa"),
        "modulus": (estimate.E_GPa, "GPa"),
        "hardness": (estimate.hardness_HV, "HV"),
    }
    lines = [
        f"{name:<13} {found.value:.0f} {unit} (90%: {found.lower:.0f} to {found.upper:.0f})"
        for name, (found, unit) in quantities.items()
        if found
    ]
    lines += [f"{'Hollomon fit':<13} {_law(estimate.hollomon)}", f"{'Ludwik fit':<13} {_law(estimate.ludwik)}"]
    pooled = f"{len(estimate.pooled)} indents pooled; " if len(estimate.pooled) > 1 else ""
    if estimate.calibrated_on:
        return "\n".join([*lines, f"{pooled}calibrated on {', '.join(estimate.calibrated_on)}"])
    return "\n".join([*lines, f"{pooled}not calibrated: the band comes from simulations alone"])


def _law(parameters: Mapping[str, float]) -> str:
    return ", ".join(
        f"n = {value:.2f}" if name == "n" else f"{name.removesuffix('_MPa')} = {value:.0f} MPa"
        for name, value in parameters.items()
    )
