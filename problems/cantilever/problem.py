"""The cantilever as a campaign sees it."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Solver
from simjury.problems.cantilever.beam import Beam, Root
from simjury.problems.quantities import fixed_quantities, require_known

_VERSION = "cantilever 1"  # raise it when results change, so that old stores are not continued
_NAME = "the cantilever"  # in messages
_USUAL_BEAM = Beam(a_b=0.5, w_b=2, L0_b=0.2, L1_b=3)


@dataclass(frozen=True)
class Settings:
    """The cantilever's keys of `[problem]`. Each of the beam's quantities is either an input or set here."""

    loading: Literal["indenter", "strip"] = "indenter"
    root: Root = "rigid"
    mesh: Literal[1, 2] = 1
    a_b: float | None = None
    w_b: float | None = None
    L0_b: float | None = None
    L1_b: float | None = None
    theta_deg: float | None = None
    nu: float | None = None


class CantileverProblem:
    """The stress intensity factor of a notched cantilever, from a 3D solve."""

    _OUTPUTS: tuple[str, ...] = ("y", "y_mid")
    _GIVEN: Mapping[str, float] = {}  # of the beam's quantities, those that the user has no say in
    _IS_PLANE = False

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Collection[str]) -> None:
        self._settings = validate(Settings, settings, "problem")
        defaults = {
            field.name: getattr(Beam, field.name, None) for field in fields(Beam) if field.name not in self._GIVEN
        }
        require_known(_NAME, "problem", self._GIVEN.keys() & settings.keys(), defaults)
        require_known(_NAME, "outputs", outputs, self._OUTPUTS)
        self.solver = Solver(_VERSION, fixed_quantities(_NAME, defaults, settings, inputs))

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> list[Path]:
        return []

    def prepare(self) -> None:
        """Load the finite elements, and build the usual template."""
        from simjury.problems.cantilever.mesh import mesh_beam

        mesh_beam(_USUAL_BEAM, self._settings.mesh, plane=self._IS_PLANE, root=self._settings.root)

    def check(self, point: Mapping[str, float]) -> None:
        self._beam(point)

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, float]:
        from simjury.problems.cantilever import solver  # checking a config needs no finite elements

        loading = solver.LOADINGS[self._settings.loading]
        result = solver.stress_intensity(self._beam(point), loading, self._settings.mesh, self._settings.root)
        return asdict(result)

    def _beam(self, point: Mapping[str, float]) -> Beam:
        return Beam(**{**self._GIVEN, **self.solver.fixed, **point})


class PlaneCantileverProblem(CantileverProblem):
    """The 2D auxiliary problem, in which b is the whole height."""

    _OUTPUTS = ("y",)
    _GIVEN = MappingProxyType({"w_b": 20.0, "theta_deg": 90.0})  # so wide that the width does not set the mesh
    _IS_PLANE = True
    checked_columns = ("theta_deg",)

    def check(self, point: Mapping[str, float]) -> None:
        if "theta_deg" in point and point["theta_deg"] != self._GIVEN["theta_deg"]:
            raise SimjuryError("the 2D beam has no keel; remove the column theta_deg, or use the problem `cantilever`")
        super().check(point)

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, float]:
        from simjury.problems.cantilever import solver

        loading = solver.LOADINGS[self._settings.loading]
        y = solver.plane_stress_intensity(self._beam(point), loading, self._settings.mesh, self._settings.root)
        return {"y": y}
