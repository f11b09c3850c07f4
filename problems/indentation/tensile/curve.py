"""A measured tensile curve, and the modulus and flow stresses that it gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.hardening import FLOW, FlowCurve
from simjury.problems.indentation.materials import require
from simjury.problems.indentation.tensile.elastic_line import METALS_MPA, PROOF, ElasticLine, fit_elastic_line
from simjury.problems.indentation.tensile.flow_law import binned_medians, fit_flow_law
from simjury.problems.indentation.tensile.necking import advancing

MODULI_GPA = (5, 1200)  # that a user may give
_STRENGTHS_MPA = (5, 7000)  # a greatest stress outside these is in another unit
_LEAST_PLASTIC_STRAIN = 0.01  # that a curve must reach
_TYPICAL_MPA = 150e3  # stands in for an unknown modulus, where only the elastic change of section depends on it
_AT_REST = 0.05  # of the greatest stress: a first row below this marks the zero of strain
_LOWEST_STRAIN = -0.5  # wild readings are clipped to this, so that they have a true strain
_LEAST_FLOW_RATIO = 0.3  # of the flow stress at 0.2% to that at 2%; no metal hardens more steeply
# The elastic slope, over a modulus that the user gives.
_AGREEING_SLOPES = (0.8, 1.25)
_STEEPEST_SLOPE = 3
# An elastic slope is credible as the modulus only within these.
_MOST_SLOPE_UNCERTAINTY = 0.1
_MOST_YIELD_STRAIN = 0.016


@dataclass(frozen=True)
class Described:
    """A tensile curve, in the terms of the solver's outputs."""

    E_GPa: float
    E_measured: bool  # it was given, or is an elastic slope that a metal may have
    flow_MPa: dict[str, float]  # at the plastic strains of `hardening.FLOW`; extended beyond `measured_to`
    measured_to: float  # the plastic strain at necking, or where the record ends
    notes: tuple[str, ...] = ()  # what a user should know of how the curve was read


@dataclass(frozen=True)
class TensileCurve:
    """True strain and true stress, in the order of the test, up to necking.

    Plastic strain counts from the curve's own elastic line, since that includes the machine's compliance. If the curve
    has no such line, it counts from the modulus that is given.
    """

    strain: np.ndarray
    stress_MPa: np.ndarray
    notes: tuple[str, ...] = ()

    def flow_curve(self, modulus_MPa: float) -> FlowCurve:
        """The hardening law for the solver, in units of the modulus. Yield is the 0.2% proof stress."""
        if self._line:
            law, _ = self._law_and_reach(modulus_MPa)
            return law
        stress = self.stress_MPa / modulus_MPa
        plastic = self.strain - stress
        _require_plastic(plastic[-1], modulus_MPa)
        return fit_flow_law(plastic, stress)

    def describe(self, modulus_GPa: float | None = None) -> Described:
        """Find the curve's modulus and flow stresses.

        Args:
            modulus_GPa: Young's modulus, if it is known. Otherwise the elastic slope stands for it, though a soft
                machine can give a steel the slope of aluminium.

        Returns:
            The modulus, the flow stresses, how far they were measured, and notes on anything doubtful.

        Example:
            >>> described = read_tensile("steel.csv").describe(205)
            >>> proof_stress = described.flow_MPa["flow2_MPa"]
        """
        strength = self.stress_MPa.max()
        require("the tensile curve's greatest stress in MPa", strength, *_STRENGTHS_MPA, "; check its unit")
        notes = list(self.notes)
        if modulus_GPa is not None:
            require("E", modulus_GPa, *MODULI_GPA, "; it is in GPa")
            notes += self._compare_slope(modulus_GPa)
            modulus = 1000 * modulus_GPa
            is_credible = True
        elif self._line is None:
            raise SimjuryError("the tensile curve has no straight elastic part to take the modulus from; give E")
        else:
            modulus = self._line.slope_MPa
            is_credible = self._is_credible(self._line)
            if not is_credible:
                notes.append(f"the elastic slope, {modulus / 1000:.3g} GPa, is not credible as the modulus; give E")

        scale = modulus if is_credible else _TYPICAL_MPA
        law, reached = self._law_and_reach(scale)
        flow = {name: float(scale * np.interp(strain, *law)) for name, strain in FLOW.items()}
        if self._line is None and flow["flow2_MPa"] < _LEAST_FLOW_RATIO * flow["flow20_MPa"]:
            raise SimjuryError(
                "the tensile curve has no straight elastic part, and rises too slowly for its E; start it at zero "
                "strain, and take out the toe and the machine's compliance"
            )
        return Described(modulus / 1000, is_credible, flow, reached, tuple(notes))

    @cached_property
    def _engineering(self) -> tuple[np.ndarray, np.ndarray]:
        """The engineering strain and stress."""
        return np.expm1(self.strain), self.stress_MPa * np.exp(-self.strain)

    @cached_property
    def _line(self) -> ElasticLine | None:
        """The elastic line. It is of the engineering curve, since a machine gives way in proportion to the force."""
        return fit_elastic_line(*self._engineering)

    def _compare_slope(self, modulus_GPa: float) -> list[str]:
        """A note, if the elastic slope differs from this modulus. A slope that is far steeper is refused."""
        if self._line is None:
            return []
        slope = self._line.slope_MPa
        modulus = 1000 * modulus_GPa
        if slope > _STEEPEST_SLOPE * modulus:
            raise SimjuryError(
                f"the tensile curve's elastic slope is {slope / 1000:.4g} GPa, but E is {modulus_GPa:g} GPa; "
                "check E, and the units of stress and strain"
            )
        low, high = _AGREEING_SLOPES
        if low < slope / modulus < high:
            return []
        note = (
            f"the elastic slope is {slope / 1000:.3g} GPa, and E is {modulus_GPa:g} GPa; the difference is taken as "
            "the machine's, but a wrong unit of stress would look the same"
        )
        return [note]

    def _is_credible(self, line: ElasticLine) -> bool:
        """Whether the slope of `line` is well determined, and is a modulus that a metal of this strength may have."""
        softest, stiffest = METALS_MPA
        first_yielded = np.argmax(self.strain > self.stress_MPa / line.slope_MPa + 2 * PROOF)
        return bool(
            softest <= line.slope_MPa <= stiffest
            and line.uncertainty < _MOST_SLOPE_UNCERTAINTY
            and self.stress_MPa[first_yielded] < _MOST_YIELD_STRAIN * line.slope_MPa
        )

    def _law_and_reach(self, modulus_MPa: float) -> tuple[FlowCurve, float]:
        """The law of the curve with this modulus in place of its elastic line, and its greatest plastic strain."""
        kept = advancing(self.strain)
        strain, stress = self._engineering
        strain = strain[kept]
        stress = stress[kept]
        if self._line:
            strain = self._line.plastic(strain, stress) + stress / modulus_MPa
        elif stress[0] < _AT_REST * stress.max():
            strain = strain - strain[0] + stress[0] / modulus_MPa
        true_stress = stress * (1 + strain) / modulus_MPa
        plastic = np.log1p(np.maximum(strain, _LOWEST_STRAIN)) - true_stress
        reached = float(plastic.max())
        _require_plastic(reached, modulus_MPa)
        return fit_flow_law(*binned_medians(plastic, true_stress)), reached


def _require_plastic(reached: float, modulus_MPa: float) -> None:
    if reached < _LEAST_PLASTIC_STRAIN:
        raise SimjuryError(
            f"with E_GPa = {modulus_MPa / 1000:g}, the tensile curve has {max(reached, 0):.1%} of plastic "
            f"strain before necking, and needs {_LEAST_PLASTIC_STRAIN:.0%}"
        )
