"""A measured tensile curve, as a point-stress law."""

import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.hardening import FLOW, FlowCurve, point_stress
from simjury.problems.indentation.materials import require
from simjury.problems.indentation.tensile.elastic_line import METALS_MPA, PROOF, ElasticLine, fit_elastic_line
from simjury.problems.indentation.tensile.file import Kind, Record, read_record

MODULI_GPA = (5, 1200)  # that a user may give
_LEAST = 0.01  # the plastic strain that a curve must reach
_GROWTH = 1.25  # at most, of the plastic strain from each point of the law to the next
_BIN = 1.04  # the same, for the bins in which a median is taken
_SLACK = 5e-4  # a zero of strain that is off by less is left alone
_TYPICAL_MPA = 150e3  # stands in for an unknown modulus, where only the elastic change of section depends on it
_STRENGTHS_MPA = (5, 7000)


@dataclass(frozen=True)
class Described:
    """A curve, in the terms of the solver's outputs."""

    E_GPa: float
    E_measured: bool  # it was given, or is an elastic slope that a metal may have
    flow_MPa: dict[str, float]  # at the plastic strains of `hardening.FLOW`; extended beyond `measured_to`
    measured_to: float  # the plastic strain at necking, or where the record ends
    notes: tuple[str, ...] = ()  # what a user should know of how the curve was read


@dataclass(frozen=True)
class TensileCurve:
    """True strain and true stress, in the order of the test, up to necking."""

    strain: np.ndarray
    stress_MPa: np.ndarray
    notes: tuple[str, ...] = ()

    def flow_curve(self, modulus_MPa: float) -> FlowCurve:
        """Yield is the 0.2% proof stress. Noise, and any fall in stress, are levelled by isotonic regression.

        Plastic strain counts from the curve's own elastic line, if it has one, since that includes the machine's
        compliance.
        """
        if self._line:
            return self._own_flow_curve(modulus_MPa)[0]
        stress = self.stress_MPa / modulus_MPa
        _require_plastic((self.strain - stress)[-1], modulus_MPa)
        return _law(self.strain - stress, stress)

    def describe(self, modulus_GPa: float | None = None) -> Described:
        """Plastic strain counts from the curve's own elastic line, or from the given modulus if it has none."""
        line = self._line
        notes = list(self.notes)
        require(
            "the tensile curve's greatest stress in MPa", self.stress_MPa.max(), *_STRENGTHS_MPA, "; check its unit"
        )
        if modulus_GPa is not None:
            require("E", modulus_GPa, *MODULI_GPA, "; it is in GPa")
            modulus = 1000 * modulus_GPa
            credible = True
            if line and line.slope_MPa > 3 * modulus:
                raise SimjuryError(
                    f"the tensile curve's elastic slope is {line.slope_MPa / 1000:.4g} GPa, but E is {modulus_GPa:g} "
                    "GPa; check E, and the units of stress and strain"
                )
            if line and not 0.8 < line.slope_MPa / modulus < 1.25:
                notes.append(
                    f"the elastic slope is {line.slope_MPa / 1000:.3g} GPa, and E is {modulus_GPa:g} GPa; the "
                    "difference is taken as the machine's, but a wrong unit of stress would look the same"
                )
        elif line is None:
            raise SimjuryError("the tensile curve has no straight elastic part to take the modulus from; give E")
        else:
            modulus = line.slope_MPa
            credible = (
                METALS_MPA[0] <= modulus <= METALS_MPA[1]
                and line.uncertainty < 0.1
                and self.stress_MPa[np.argmax(self.strain > self.stress_MPa / modulus + 2 * PROOF)] < 0.016 * modulus
            )
            if not credible:
                notes.append(f"the elastic slope, {modulus / 1000:.3g} GPa, is not credible as the modulus; give E")
        scale = modulus if credible else _TYPICAL_MPA
        (plastic, stress), reached = self._own_flow_curve(scale)
        flow = {name: float(scale * np.interp(strain, plastic, stress)) for name, strain in FLOW.items()}
        if line is None and flow["flow2_MPa"] < 0.3 * flow["flow20_MPa"]:  # steeper than any metal hardens
            raise SimjuryError(
                "the tensile curve has no straight elastic part, and rises too slowly for its E; start it at zero "
                "strain, and take out the toe and the machine's compliance"
            )
        return Described(modulus / 1000, bool(credible), flow, reached, tuple(notes))

    @cached_property
    def _engineering(self) -> tuple[np.ndarray, np.ndarray]:
        return np.expm1(self.strain), self.stress_MPa * np.exp(-self.strain)

    @cached_property
    def _line(self) -> ElasticLine | None:
        """Of the engineering curve, since a machine gives way in proportion to the force."""
        return fit_elastic_line(*self._engineering)

    def _own_flow_curve(self, modulus_MPa: float) -> tuple[FlowCurve, float]:
        """Of the curve with its elastic line replaced by the modulus; and the greatest plastic strain measured."""
        e, s = (values[_advancing(self.strain)] for values in self._engineering)
        if self._line:
            e = self._line.plastic(e, s) + s / modulus_MPa
        elif s[0] < 0.05 * s.max():  # the first row is at rest, and so marks the zero
            e = e - e[0] + s[0] / modulus_MPa
        stress = s * (1 + e) / modulus_MPa
        plastic = np.log1p(np.maximum(e, -0.5)) - stress
        reached = float(plastic.max())
        _require_plastic(reached, modulus_MPa)
        # From the last point that is nearly elastic, so that neither a toe nor an upper yield point counts.
        start = max(0, int(np.flatnonzero(np.r_[True, plastic < PROOF / 2])[-1]) - 1)
        points = pd.DataFrame({"plastic": plastic[start:], "stress": stress[start:]})
        bins = np.floor(np.log(np.maximum(plastic[start:], PROOF / 4) / reached) / np.log(_BIN) - 1e-9)
        return _law(*points.groupby(bins).median().to_numpy().T), reached


def read_tensile(path: str | os.PathLike[str], unit: str | None = None, kind: Kind | None = None) -> TensileCurve:
    """The header, or else `unit` and `kind`, must give the unit of stress, and say true or engineering."""
    path = os.fspath(path)
    record = read_record(path, unit, kind)
    e = record.strain
    s = record.stress_MPa
    if len(e) < 3 or s.max() <= 0 or s.max() < -s.min() or e[np.argmax(s)] < e[0]:
        raise SimjuryError(f"{path}: a tensile curve needs at least three rows, with tension positive")
    notes = []
    if _is_percent(path, record):
        e = e / 100
        notes.append("the strain has no unit, and is read as percent: only then is the elastic slope a metal's")
    line = fit_elastic_line(e, s)
    if line:
        origin = max(line.origin, e[0] - s[0] / line.slope_MPa)  # the test does not begin with plastic strain
        if abs(origin) > max(_SLACK, 0.02 * s.max() / line.slope_MPa):
            loaded = (e >= origin) | (np.arange(len(e)) > np.argmax(s > s.max() / 2))
            e = e[loaded] - origin
            s = s[loaded]
    kept = _up_to_necking(e, s * np.exp(-np.clip(e, -1, 10)) if record.kind == "true" else s)
    e = e[kept]
    s = s[kept]
    if len(e) < 2 or e.min() < -0.05:
        raise SimjuryError(f"{path}: a tensile curve must rise from zero strain, with tension positive")
    if record.kind != "true":
        e, s = np.log1p(e), s * (1 + e)
    return TensileCurve(e, s, tuple(notes))


def _is_percent(path: str, record: Record) -> bool:
    """Whether a strain without a unit can only be in percent. If it may be either, or neither, it is refused."""
    e = record.strain
    s = record.stress_MPa
    heading = record.strain_heading
    reach = e[: np.flatnonzero(s >= s.max() / 2)[-1] + 1].max()  # not what an extensometer reads after fracture
    line = None if record.has_strain_unit else fit_elastic_line(e / 100, s)
    if line and reach > 1.2 and METALS_MPA[0] <= line.slope_MPa <= METALS_MPA[1]:
        return True
    if reach > 3:
        raise SimjuryError(f"{path}: a strain of {reach:g} is no fraction; if it is in percent, write '{heading} (%)'")
    if line and line.slope_MPa <= METALS_MPA[1] and s.max() > 0.06 * line.slope_MPa / 100:
        raise SimjuryError(
            f"{path}: as a fraction, the strain gives an elastic slope of only {line.slope_MPa / 1e5:.2g} GPa; if it "
            f"is in percent, write '{heading} (%)', and if not, '{heading} (mm/mm)'"
        )
    return False


def _up_to_necking(strain: np.ndarray, force: np.ndarray) -> np.ndarray:
    """The rows up to the greatest force (Considere), beyond which the test no longer measures the material.

    Neither a spike nor an upper yield point, after which the force rises again, is that maximum.
    """
    rows = np.arange(len(force))
    if len(rows) >= 50:
        rows = rows[force <= 1.03 * pd.Series(force).rolling(5, center=True, min_periods=1).median().max()]

    def greatest(among: np.ndarray) -> int:
        return int(among[::-1][np.argmax(force[among][::-1])])

    peak = greatest(rows)
    later = rows[(rows > peak) & _advancing(strain)[rows] & (force[rows] > force[peak] / 2)]
    if len(later) and strain[peak] < strain[later[-1]] / 4:
        bins = np.floor(20 * strain[later] / strain[later[-1]])
        level = pd.Series(force[later]).groupby(bins).median()
        rise = level / level.cummin()
        if rise.max() > 1.02:
            peak = greatest(later[bins >= rise.idxmax() - 1])
    return rows[rows <= peak]


def _advancing(strain: np.ndarray) -> np.ndarray:
    """Not unloading, reloading or standing still."""
    return np.asarray(np.r_[True, strain[1:] > np.maximum.accumulate(strain)[:-1]])


def _require_plastic(reached: float, modulus_MPa: float) -> None:
    if reached < _LEAST:
        raise SimjuryError(
            f"with E_GPa = {modulus_MPa / 1000:g}, the tensile curve has {max(reached, 0):.1%} of plastic "
            f"strain before necking, and needs {_LEAST:.0%}"
        )


def _law(plastic: np.ndarray, stress: np.ndarray) -> FlowCurve:
    """The stress is in units of the modulus."""
    from scipy.optimize import isotonic_regression

    rising = _advancing(plastic)
    plastic = plastic[rising]
    stress = isotonic_regression(stress[rising]).x
    first = min(max(PROOF, plastic[np.argmax(stress > 0)]), plastic[-1] / 2)
    knots = np.geomspace(first, plastic[-1], 2 + int(np.log(plastic[-1] / first) / np.log(_GROWTH)))
    flow = np.interp(knots, plastic, stress)
    strain = np.r_[flow[0], knots + flow]
    flow = np.r_[flow[0], flow]
    # One more point sets the exponent of the extension: that of the last half of the curve, not of its last noise.
    tail = np.linspace(plastic[-1] / 2, plastic[-1], 50)
    late = np.interp(tail, plastic, stress)
    n = max(0.0, np.polyfit(np.log(tail + late), np.log(late), 1)[0])
    return point_stress(np.r_[strain, 1.01 * strain[-1]], np.r_[flow, 1.01**n * flow[-1]])
