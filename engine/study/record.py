"""What a store records about its study, and how that is laid out as JSON in the commit marker.

The level of the config's own problem is written at the top of the JSON, and the others under `fidelities`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from simjury.engine.problem import Solver
from simjury.engine.study.checkpoint import Checkpoint
from simjury.engine.study.names import Kind
from simjury.engine.study.physics import Physics, StoredConfig
from simjury.engine.study.status import Status

_NAMED_LEVELS = "fidelities"
_ANALYSIS_KEY = "analysis"  # only an analysis has this key
_INVERSE_KEY = "inverse"  # only an inverse campaign or a calibration has this key, and its value says which
_LEVEL_KEYS = ("config", "solver", "files", "features", "status", "checkpoint", "only_failures")
_STUDY_KEYS = (_NAMED_LEVELS, _ANALYSIS_KEY, _INVERSE_KEY, "versions")


@dataclass(frozen=True)
class LevelRecord:
    """One problem of a study: what it is, and how far the study has got with it."""

    physics: Physics
    config: StoredConfig | None = None  # an inverse campaign of simjury 0.1.0 recorded only the physics
    features: Mapping[str, Any] = field(default_factory=dict)  # JSON: what the next fidelity takes from this one
    status: Status = field(default_factory=Status)
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    only_failures: bool = False  # the study was stopped because this problem's first simulations all failed

    def to_json(self) -> dict[str, Any]:
        return {
            "config": self.config and asdict(self.config),
            "solver": asdict(self.physics.solver),
            "files": self.physics.files,
            "features": self.features,
            "status": asdict(self.status),
            "checkpoint": self.checkpoint.to_json(),
            "only_failures": self.only_failures,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "LevelRecord":
        config = StoredConfig.from_json(stored["config"])
        return cls(
            Physics.of(config, Solver(**stored["solver"]), stored["files"]),
            config,
            stored.get("features", {}),
            Status.from_json(stored["status"]),
            Checkpoint.from_json(stored["checkpoint"]),
            stored.get("only_failures", False),
        )


@dataclass(frozen=True)
class Record:
    """A whole study. With the store's tables and models, it is all that resuming needs."""

    kind: Kind
    status: Status
    levels: Mapping[str, LevelRecord] = field(default_factory=dict)  # by name
    versions: Sequence[Mapping[str, str]] = ()  # of the libraries, for each run in which they differed
    recipe: Mapping[str, Any] = field(default_factory=dict)  # JSON: all that an inverse model's fits depend on

    def to_json(self) -> dict[str, Any]:
        levels = {name: level.to_json() for name, level in self.levels.items()}
        stored = {**self.recipe, **levels.pop("", {})}
        stored[_NAMED_LEVELS] = levels
        stored["status"] = asdict(self.status)
        stored["versions"] = self.versions
        if self.kind == Kind.ANALYSIS:
            stored[_ANALYSIS_KEY] = True
        if self.kind.is_inverse:
            stored[_INVERSE_KEY] = self.kind
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Record":
        kind = Kind.ANALYSIS if _ANALYSIS_KEY in stored else Kind(stored.get(_INVERSE_KEY, Kind.CAMPAIGN))
        levels = {name: LevelRecord(Physics.from_json(each)) for name, each in stored.get("physics", {}).items()}
        if "config" in stored:
            levels[""] = LevelRecord.from_json(stored)
        levels |= {name: LevelRecord.from_json(each) for name, each in stored.get(_NAMED_LEVELS, {}).items()}
        recipe = {key: value for key, value in stored.items() if key not in (*_LEVEL_KEYS, *_STUDY_KEYS)}
        return cls(kind, Status.from_json(stored["status"]), levels, stored["versions"], recipe)
