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


@dataclass(frozen=True)
class Settings:
    """Any of the beam's quantities is either an input or set here."""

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
    _OUTPUTS: tuple[str, ...] = ("y", "y_mid")
    _GIVEN: Mapping[str, float] = {}  # of the beam's quantities, those that the user has no say in

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Collection[str]) -> None:
        self._settings = validate(Settings, settings, "problem")
        defaults = {f.name: getattr(Beam, f.name, None) for f in fields(Beam) if f.name not in self._GIVEN}
        require_known("the cantilever", "problem", self._GIVEN.keys() & settings.keys(), defaults)
        require_known("the cantilever", "outputs", outputs, self._OUTPUTS)
        self.solver = Solver(_VERSION, fixed_quantities("the cantilever", defaults, settings, inputs))

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> list[Path]:
        return []

    def prepare(self) -> None:
        """Load the finite elements, and build the usual template."""
        from simjury.problems.cantilever.mesh import mesh_beam

        mesh_beam(Beam(0.5, 2, 0.2, 3), self._settings.mesh, plane=bool(self._GIVEN), root=self._settings.root)

    def check(self, point: Mapping[str, float]) -> None:
        self._beam(point)

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, float]:
        from simjury.problems.cantilever import solver  # checking a config needs no finite elements

        loading = solver.LOADINGS[self._settings.loading]
        return asdict(solver.stress_intensity(self._beam(point), loading, self._settings.mesh, self._settings.root))

    def _beam(self, point: Mapping[str, float]) -> Beam:
        return Beam(**{**self._GIVEN, **self.solver.fixed, **point})


class PlaneCantileverProblem(CantileverProblem):
    """The 2D auxiliary problem, in which b is the whole height."""

    _OUTPUTS = ("y",)
    _GIVEN = MappingProxyType({"w_b": 20.0, "theta_deg": 90.0})  # so wide that the width does not set the mesh
    checked_columns = ("theta_deg",)

    def check(self, point: Mapping[str, float]) -> None:
        if point.get("theta_deg", 90) != 90:
            raise SimjuryError("the 2D beam has no keel; remove the column theta_deg, or use the problem `cantilever`")
        super().check(point)

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, float]:
        from simjury.problems.cantilever import solver

        loading = solver.LOADINGS[self._settings.loading]
        return {
            "y": solver.plane_stress_intensity(self._beam(point), loading, self._settings.mesh, self._settings.root)
        }
