"""What gives stored results their meaning, and phrases for how that has changed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from simjury.engine.config.settings import Config
from simjury.engine.execute.files import FrozenFiles
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.problem import Solver
from simjury.engine.space.variables import Input, Output

_MOST_CHANGES_SHOWN = 6


@dataclass(frozen=True)
class StoredConfig:
    """A config as a store records it. No path in it is absolute, so folders may move.

    The tables of settings stay JSON, so that a store opens whatever the limits of the version that opens it.
    """

    problem: Mapping[str, Any]
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    campaign: Mapping[str, Any]
    committee: Mapping[str, Any]
    run: Mapping[str, Any]  # the keys of `[problem]` that any problem takes

    @classmethod
    def of(cls, config: Config) -> "StoredConfig":
        problem = {"name": config.problem.name, **config.problem.settings}
        tables = [problem, config.campaign, config.committee, config.problem.run]
        problem, campaign, committee, run = as_json(tables)
        return cls(problem, config.inputs, config.outputs, campaign, committee, run)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "StoredConfig":
        inputs = {name: Input(**fields) for name, fields in stored["inputs"].items()}
        outputs = {
            name: Output(fields["floor"], fields["unit"], tuple(fields["shape"]))
            for name, fields in stored["outputs"].items()
        }
        return cls(stored["problem"], inputs, outputs, stored["campaign"], stored["committee"], stored["run"])


@dataclass(frozen=True)
class Physics:
    """All that could alter the result of a simulation at a given point."""

    problem: Mapping[str, Any]  # its name and settings
    solver: Solver
    files: Mapping[str, str]  # the SHA-256 checksum of each
    units: Mapping[str, str]  # of the inputs, and then of the outputs

    @classmethod
    def of(cls, config: StoredConfig, solver: Solver, files: Mapping[str, str]) -> "Physics":
        units = {name: variable.unit for name, variable in config.inputs.items()}
        units |= {name: variable.unit for name, variable in config.outputs.items()}
        return cls(config.problem, solver, files, units)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Physics":
        return cls(stored["problem"], Solver(**stored["solver"]), stored["files"], stored["units"])


def checksums(files: FrozenFiles) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.contents.items()}


def as_json(value: Any) -> Any:
    """`value` as it would come back from a store: dataclasses become dicts, and tuples become lists."""
    return json.loads(json.dumps(value, default=asdict))


def changed_physics(stored: Physics, wanted: Physics) -> list[str]:
    """Phrases for the changes that could alter a result at the same point, other than edits to the files.

    A quantity that the solver holds fixed counts as part of the point, so it is left to `changed_constants`.
    """
    constants = {*stored.solver.fixed, *wanted.solver.fixed}
    shared_columns = [name for name in stored.units if name in wanted.units]

    def facts(physics: Physics) -> dict[str, Any]:
        found: dict[str, Any] = {"the solver's version": physics.solver.version}
        found |= {f"problem.{key}": value for key, value in physics.problem.items() if key not in constants}
        found |= {f"the unit of {name}": physics.units[name] for name in shared_columns}
        return found

    return _differences(facts(stored), facts(wanted))


def changed_files(stored: Physics, wanted: Physics, kept: Path, problem: FrozenProblem) -> list[str]:
    """A phrase for each file that differs. It quotes the edited line, if the store has the old files at `kept`."""
    if stored.files == wanted.files:
        return []
    if kept.exists():
        return list(problem.files.changes_since(FrozenFiles.read(kept)))
    names = sorted({*stored.files, *wanted.files})
    return [f"{name} has changed" for name in names if stored.files.get(name) != wanted.files.get(name)]


def changed_constants(stored: Physics, wanted: Physics) -> list[str]:
    """Phrases for the quantities that could be inputs, but are held at other values."""

    def facts(physics: Physics) -> dict[str, Any]:
        return {f"problem.{key}": value for key, value in physics.solver.fixed.items()}

    return _differences(facts(stored), facts(wanted))


def changed_scope(stored: StoredConfig, wanted: StoredConfig) -> list[str]:
    """Phrases for the changes that leave results true, but ask for another campaign: the seed, box and columns."""

    def facts(config: StoredConfig) -> dict[str, Any]:
        found = {
            "campaign.seed": config.campaign["seed"],
            "the inputs": list(config.inputs),
            "the outputs": list(config.outputs),
        }
        for name, variable in config.inputs.items():
            found |= {f"inputs.{name}.{key}": value for key, value in asdict(variable).items() if key != "unit"}
        for name, output in config.outputs.items():
            found[f"outputs.{name}.shape"] = list(output.shape)
        return found

    return _differences(facts(stored), facts(wanted))


def list_changes(changes: list[str]) -> str:
    """The first few phrases as one, and how many more there are."""
    shown = changes[:_MOST_CHANGES_SHOWN]
    if len(changes) > len(shown):
        shown.append(f"and {len(changes) - len(shown)} more")
    return "; ".join(shown)


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    def show(value: Any) -> str:
        return "unset" if value in (None, "") else f"{value!s:.200}"

    changed = (key for key in {**stored, **wanted} if stored.get(key) != wanted.get(key))
    return [f"{key} was {show(stored.get(key))}, now {show(wanted.get(key))}" for key in changed]
