"""Keep a campaign in a store, and take it up again."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from simjury.engine.campaign.loop import Campaign, Checkpoint
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.status import TABLE, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Solver
from simjury.engine.store.marker import Marker
from simjury.engine.store.models import read_model
from simjury.engine.store.reader import read_table
from simjury.engine.store.writer import StoreWriter

_LIBRARIES = ("simjury", "numpy", "scipy", "jax", "flax", "optax", "ray", "zarr", "scikit-fem", "gmsh")


class Ledger:
    """A campaign and the writer of its store. A user's error inside the `with` block is recorded as a failure."""

    def __init__(self, root: Path, config: Config, solver: Solver) -> None:
        self._root, self._config, self._solver = root, config, solver

    def __enter__(self) -> Self:
        self._writer = StoreWriter(self._root)
        try:
            self.campaign = restore(self._root, self._writer.marker, self._config, self._solver)
            versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
            used = list(self._writer.marker.record.get("versions", []))
            self._facts = {
                "config": describe(self._config),
                "versions": used + [versions] * (versions not in used),
            }
            if not len(self.campaign.table):
                self._writer.commit({}, {}, {})  # forget a start that gave nothing
        except BaseException:
            self._writer.close()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with closing(self._writer):
            if isinstance(error, SimjuryError):
                self.commit(failure=str(getattr(error, "cause", error)))

    def commit(self, failure: str = "") -> None:
        campaign = self.campaign
        status = replace(campaign.status, state=State.FAILED, message=failure) if failure else campaign.status
        record = {**self._facts, "status": asdict(status), "checkpoint": asdict(campaign.checkpoint)}
        self._writer.commit({TABLE: campaign.table}, campaign.models, record)


def restore(root: Path, marker: Marker, config: Config, solver: Solver) -> Campaign:
    """The campaign as last committed, under `config`. One that got no result, or only failures, starts afresh."""
    campaign = Campaign(config, solver)
    last = Status(**marker.record.get("status", {}))
    if not last.simulations or (last.state == State.FAILED and last.failed == last.simulations):
        return campaign
    stored = dict(_defining(marker.record["config"], marker.tables[TABLE].solver_version))
    wanted = dict(_defining(describe(config), solver.version))
    if changed := [key for key in {**stored, **wanted} if stored.get(key) != wanted.get(key)]:
        listed = "; ".join(f"{key} was {stored.get(key, 'unset')}, now {wanted.get(key, 'unset')}" for key in changed)
        raise SimjuryError(f"{root} holds a different campaign ({listed}); undo that to resume, or use a new --store")
    campaign.table.restore({name: column.values for name, column in read_table(root, marker, TABLE).items()})
    campaign.checkpoint = Checkpoint.from_json(marker.record["checkpoint"])
    campaign.models = {name: read_model(root, marker, name) for name in marker.models}
    return campaign


def describe(config: Config) -> dict[str, Any]:
    """The config as it is stored. A Python file is known by its name and content, so that its folder may move."""
    problem = config.problem
    source = {"python": Path(problem.python).name} if problem.python else {"name": problem.name}
    return asdict(config) | {"problem": {**source, **problem.settings}}


def _defining(config: Mapping[str, Any], solver_version: str) -> Iterator[tuple[str, Any]]:
    """What gives stored results their meaning. Budget, tolerance, floors and the committee may change."""
    yield "the solver's version", solver_version
    yield "campaign.seed", config["campaign"]["seed"]
    yield from ((f"problem.{key}", value) for key, value in config["problem"].items())
    yield "the inputs", list(config["inputs"])
    yield "the outputs", list(config["outputs"])
    for name, variable in config["inputs"].items():
        yield from ((f"inputs.{name}.{key}", value) for key, value in variable.items())
    for name, variable in config["outputs"].items():
        yield f"outputs.{name}.unit", variable["unit"]
        yield f"outputs.{name}.shape", list(variable["shape"])
