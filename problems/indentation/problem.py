"""Indentation as a campaign sees it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, SolverFailure, suggest
from simjury.engine.problem import Point, Solver
from simjury.engine.space.variables import Output
from simjury.problems.indentation.features import NoImprint, PileUp, measure
from simjury.problems.indentation.hardening import FLOW, FlowCurve
from simjury.problems.indentation.materials import QUANTITIES, Law, flow_curve, require, require_yield_strain
from simjury.problems.indentation.solver.curve import CURVE_SHAPE
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import surface_shape
from simjury.problems.quantities import fixed_quantities, require_known

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VERSION = "indentation 1"  # raise it when results change, so that old stores are not continued
_MEASURED_VERSION = "measured law 2"  # likewise, when only the reading of a measured curve changes
_CONDITIONS = {"nu": (0.3, 0, 0.49), "friction": (0.15, 0, 1), "tip_radius": (0.0, 0, 5)}  # default, least, most
_OF_LAWS = {name for names in QUANTITIES.values() for name in names}
_FORCE = ("C_GPa", "S_GPa", "hr_hm", "Wp_Wt")
_IMPRINT = ("hardness_GPa", *(field.name for field in fields(PileUp)))
_SHALLOWEST = 0.1  # imprint that the mesh resolves, over the greatest depth


@dataclass(frozen=True)
class Settings:
    """The law's quantities are keys too. Each of those, and of the last three here, is either an input or set."""

    indenter: Literal["cone", "vickers", "berkovich"] = "cone"
    angle_deg: float | None = None
    law: Law = "hollomon"
    curve_file: str = ""
    mesh: float = 1.0
    nu: float | None = None
    friction: float | None = None
    tip_radius: float | None = None

    def __post_init__(self) -> None:
        if (self.law == "measured") != bool(self.curve_file):
            raise ValueError('law = "measured" and curve_file, a tensile curve, go together; set both or neither')
        require("problem.mesh", self.mesh, 0.5, 4 if self.indenter == "cone" else 2)
        if self.angle_deg is not None:
            require("problem.angle_deg", self.angle_deg, 50, 89.9, "; it lies between a face and the axis")


class IndentationProblem:
    plotted = ("surface", "curve")
    checked_columns = (*sorted(_OF_LAWS), "angle_deg")

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Mapping[str, Output]) -> None:
        self._settings = chosen = _read_settings(settings)
        self._faces, angle = SHAPES[chosen.indenter]
        self._angle = chosen.angle_deg or angle
        self._needs_imprint = any(name in outputs for name in _IMPRINT)
        version = f"{_VERSION}, {_MEASURED_VERSION}" if chosen.curve_file else _VERSION
        self.solver = Solver(version, _fixed_quantities(settings, inputs, chosen.law))
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys((*_FORCE, *_IMPRINT, *FLOW), ())
        shapes |= {"curve": CURVE_SHAPE, "surface": surface_shape(self._faces)}
        for name, output in outputs.items():
            if name not in shapes:
                raise SimjuryError(f"outputs.{name}: an indent has no such result; {suggest(name, shapes)}")
            if output.shape != shapes[name]:
                raise SimjuryError(f"outputs.{name}.shape must be {list(shapes[name])}, not {list(output.shape)}")
        if chosen.curve_file:
            from simjury.problems.indentation.tensile import read_tensile  # the others need no pandas

            self._tensile = read_tensile(chosen.curve_file)

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> list[Path]:
        curve = _read_settings(settings).curve_file
        if not curve:
            return []
        if not (folder / curve).is_file():
            raise SimjuryError(
                f"problem.curve_file: there is no file {curve}; in a config, it is relative to the config"
            )
        return [folder / curve]

    def prepare(self) -> None:
        """Build the mesh, and load the kernels or compile them."""
        from simjury.problems.indentation.solver.indent import warm_up

        warm_up(self._faces, self._settings.mesh)

    def check(self, point: Point) -> None:
        if not np.isclose(point.get("angle_deg", self._angle), self._angle):
            raise SimjuryError(f"angle_deg is {self._angle:g} here; change it with --set problem.angle_deg=ANGLE")
        law = self._settings.law
        for name in sorted(_OF_LAWS.intersection(point).difference(QUANTITIES[law])):
            other = next(other for other, names in QUANTITIES.items() if name in names)
            raise SimjuryError(f"the {law} law has no {name}; use --set problem.law={other}, or remove that column")
        self._flow_curve({**self.solver.fixed, **point})

    def simulate(self, point: Point) -> Mapping[str, Any]:
        from simjury.problems.fem.plasticity import Plasticity  # checking a config needs no finite elements
        from simjury.problems.indentation.solver.indent import indent

        values = {**self.solver.fixed, **point}
        modulus = values["E_GPa"]
        indenter = Indenter(self._faces, self._angle, values["tip_radius"])
        flow = self._flow_curve(values)
        result = indent(indenter, Plasticity(values["nu"], *flow), values["friction"], self._settings.mesh)
        self._last = (result, modulus)
        force = result.curve.features()
        outputs = {
            "C_GPa": modulus * force.curvature,
            "S_GPa": modulus * force.stiffness,
            "hr_hm": force.residual_depth,
            "Wp_Wt": force.plastic_work,
            "curve": [result.curve.depth, modulus * result.curve.load],
            "surface": result.surface.as_array(),
            **{name: 1000 * modulus * np.interp(strain, *flow) for name, strain in FLOW.items()},
        }
        if not self._needs_imprint:
            return outputs
        if force.residual_depth < _SHALLOWEST:
            raise SolverFailure(f"the indent is too elastic to leave an imprint; it has only {', '.join(_FORCE)}")
        try:
            imprint = measure(result.surface.profile(), self._faces)
        except NoImprint as error:
            raise SolverFailure(str(error)) from error
        return outputs | {"hardness_GPa": modulus * force.curvature / imprint.area} | asdict(imprint.pile_up)

    def vtu(self) -> bytes:
        from simjury.problems.indentation.solver.vtu import unloaded_as_vtu

        return unloaded_as_vtu(*self._last)

    @staticmethod
    def plot(figure: Figure, results: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
        from simjury.problems.indentation.solver.plot import draw_indents

        draw_indents(figure, results)

    def _flow_curve(self, values: Mapping[str, float]) -> FlowCurve:
        require("E_GPa", values["E_GPa"], 1e-6, 1e4)
        for name, (_, least, most) in _CONDITIONS.items():
            require(name, values[name], least, most, "; it is in units of the greatest depth" * (name == "tip_radius"))
        if not self._settings.curve_file:
            return flow_curve(self._settings.law, values)
        strain, stress = self._tensile.flow_curve(1000 * values["E_GPa"])
        require_yield_strain(stress[0])
        return strain, stress


def _read_settings(settings: Mapping[str, Any]) -> Settings:
    return validate(Settings, {key: value for key, value in settings.items() if key not in _OF_LAWS}, "problem")


def _fixed_quantities(settings: Mapping[str, Any], inputs: Collection[str], law: Law) -> dict[str, float]:
    defaults = dict.fromkeys(QUANTITIES[law]) | {name: default for name, (default, *_) in _CONDITIONS.items()}
    require_known(f"the {law} law", "problem", sorted(_OF_LAWS & settings.keys()), defaults)
    return fixed_quantities(f"the {law} law", defaults, settings, inputs)
