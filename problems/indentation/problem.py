"""Indentation as a campaign sees it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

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
_LAW_QUANTITIES = {name for names in QUANTITIES.values() for name in names}  # of all the laws
_FORCE_OUTPUTS = ("C_GPa", "S_GPa", "hr_hm", "Wp_Wt")
_IMPRINT_OUTPUTS = ("hardness_GPa", *(field.name for field in fields(PileUp)))
_SHALLOWEST = 0.1  # imprint that the mesh resolves, over the greatest depth
_MODULI_GPA = (1e-6, 1e4)
_COARSEST_MESH = 0.5
_FINEST_CONE_MESH = 4
_FINEST_PYRAMID_MESH = 2


class _Condition(NamedTuple):
    """A quantity that every law has. It may be an input, so its range is checked at each point."""

    default: float
    least: float
    most: float
    hint: str = ""


_CONDITIONS = {
    "nu": _Condition(default=0.3, least=0, most=0.49),
    "friction": _Condition(default=0.15, least=0, most=1),
    "tip_radius": _Condition(default=0.0, least=0, most=5, hint="; it is in units of the greatest depth"),
}


@dataclass(frozen=True)
class Settings:
    """The keys of `[problem]`, other than the law's quantities.

    Each of those quantities, and of the last three keys here, is either an input or set.
    """

    indenter: Literal["cone", "vickers", "berkovich"] = "cone"
    angle_deg: Annotated[float, Field(ge=50, le=89.9)] | None = None  # between a face and the axis
    law: Law = "hollomon"
    curve_file: str = ""
    mesh: Annotated[float, Field(ge=_COARSEST_MESH)] = 1.0  # how fine it may be depends on the indenter
    nu: float | None = None
    friction: float | None = None
    tip_radius: float | None = None

    def __post_init__(self) -> None:
        if (self.law == "measured") != bool(self.curve_file):
            raise ValueError('law = "measured" and curve_file, a tensile curve, go together; set both or neither')
        finest = _FINEST_CONE_MESH if self.indenter == "cone" else _FINEST_PYRAMID_MESH
        require("problem.mesh", self.mesh, _COARSEST_MESH, finest)


class IndentationProblem:
    """The load-depth curve and the imprint of a rigid indenter in a metal.

    The problem has no length of its own, so lengths are in units of the greatest depth, and one solve serves every
    load.
    """

    plotted = ("surface", "curve")
    checked_columns = (*sorted(_LAW_QUANTITIES), "angle_deg")

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Mapping[str, Output]) -> None:
        self._settings = _read_settings(settings)
        self._faces, usual_angle = SHAPES[self._settings.indenter]
        self._angle = self._settings.angle_deg or usual_angle
        self._needs_imprint = any(name in outputs for name in _IMPRINT_OUTPUTS)
        curve_file = self._settings.curve_file
        version = f"{_VERSION}, {_MEASURED_VERSION}" if curve_file else _VERSION
        self.solver = Solver(version, _fixed_quantities(settings, inputs, self._settings.law))
        _check_outputs(outputs, self._faces)
        if curve_file:
            from simjury.problems.indentation.tensile import read_tensile  # the other laws need no pandas

            self._tensile = read_tensile(curve_file)

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> list[Path]:
        """The tensile curve, if the law is a measured one."""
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
        """Refuse a point with another angle, with a quantity of another law, or with a value out of range."""
        if not np.isclose(point.get("angle_deg", self._angle), self._angle):
            raise SimjuryError(f"angle_deg is {self._angle:g} here; change it with `set=problem.angle_deg=ANGLE`")
        law = self._settings.law
        of_other_laws = _LAW_QUANTITIES.intersection(point).difference(QUANTITIES[law])
        if of_other_laws:
            name = min(of_other_laws)
            owner = next(other for other, names in QUANTITIES.items() if name in names)
            raise SimjuryError(f"the {law} law has no {name}; use `set=problem.law={owner}`, or remove that column")
        self._flow_curve({**self.solver.fixed, **point})

    def simulate(self, point: Point) -> Mapping[str, Any]:
        """Solve one indent with a modulus of 1, and scale its stresses to the real modulus."""
        from simjury.problems.fem.plasticity import Plasticity  # checking a config needs no finite elements
        from simjury.problems.indentation.solver.indent import indent

        values = {**self.solver.fixed, **point}
        modulus = values["E_GPa"]
        indenter = Indenter(self._faces, self._angle, values["tip_radius"])
        flow = self._flow_curve(values)
        result = indent(indenter, Plasticity(values["nu"], *flow), values["friction"], self._settings.mesh)
        self._last = (result, modulus)  # for `vtu`
        force = result.curve.features()
        outputs = {
            "C_GPa": modulus * force.curvature,
            "S_GPa": modulus * force.stiffness,
            "hr_hm": force.residual_depth,
            "Wp_Wt": force.plastic_work,
            "curve": [result.curve.depth, modulus * result.curve.load],
            "surface": result.surface.as_array(),
        }
        for name, strain in FLOW.items():
            outputs[name] = 1000 * modulus * np.interp(strain, *flow)
        if not self._needs_imprint:
            return outputs
        if force.residual_depth < _SHALLOWEST:
            available = ", ".join(_FORCE_OUTPUTS)
            raise SolverFailure(f"the indent is too elastic to leave an imprint; it has only {available}")
        try:
            imprint = measure(result.surface.profile(), self._faces)
        except NoImprint as error:
            raise SolverFailure(str(error)) from error
        outputs["hardness_GPa"] = modulus * force.curvature / imprint.area
        return outputs | asdict(imprint.pile_up)

    def vtu(self) -> bytes:
        """The unloaded specimen of the last simulation, as a VTU file."""
        from simjury.problems.indentation.solver.vtu import unloaded_as_vtu

        return unloaded_as_vtu(*self._last)

    @staticmethod
    def plot(figure: Figure, results: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
        """Draw the profile and the load curve of each labelled result."""
        from simjury.problems.indentation.solver.plot import draw_indents

        draw_indents(figure, results)

    def _flow_curve(self, values: Mapping[str, float]) -> FlowCurve:
        """The hardening law at a point, in units of the modulus. Any value that is out of range is refused."""
        require("E_GPa", values["E_GPa"], *_MODULI_GPA)
        for name, condition in _CONDITIONS.items():
            require(name, values[name], condition.least, condition.most, condition.hint)
        if not self._settings.curve_file:
            return flow_curve(self._settings.law, values)
        strain, stress = self._tensile.flow_curve(1000 * values["E_GPa"])
        require_yield_strain(stress[0])
        return strain, stress


def _read_settings(settings: Mapping[str, Any]) -> Settings:
    others = {key: value for key, value in settings.items() if key not in _LAW_QUANTITIES}
    return validate(Settings, others, "problem")


def _fixed_quantities(settings: Mapping[str, Any], inputs: Collection[str], law: Law) -> dict[str, float]:
    """The values of the law's quantities and of the conditions, where they are not inputs."""
    defaults: dict[str, float | None] = dict.fromkeys(QUANTITIES[law])
    for name, condition in _CONDITIONS.items():
        defaults[name] = condition.default
    require_known(f"the {law} law", "problem", sorted(_LAW_QUANTITIES & settings.keys()), defaults)
    return fixed_quantities(f"the {law} law", defaults, settings, inputs)


def _check_outputs(outputs: Mapping[str, Output], faces: int) -> None:
    """Refuse an output that an indent does not give, or that has another shape."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys((*_FORCE_OUTPUTS, *_IMPRINT_OUTPUTS, *FLOW), ())
    shapes["curve"] = CURVE_SHAPE
    shapes["surface"] = surface_shape(faces)
    for name, output in outputs.items():
        if name not in shapes:
            raise SimjuryError(f"outputs.{name}: an indent has no such result; {suggest(name, shapes)}")
        if output.shape != shapes[name]:
            raise SimjuryError(f"outputs.{name}.shape must be {list(shapes[name])}, not {list(output.shape)}")
