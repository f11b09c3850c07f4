"""What gives stored results their meaning, and so may not change while they are in use."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from simjury.engine.campaign.settings import Config
from simjury.engine.problem import Solver
from simjury.engine.solver.files import FrozenFiles
from simjury.engine.solver.setup import Setup

FILES = "problem.zip"
_MOST_SHOWN = 6


def describe(config: Config, setup: Setup) -> dict[str, Any]:
    """The part of a store's record that says what was run. No path in it is absolute, so folders may move."""
    problem, tables = config.problem, asdict(config)
    del tables["path"], tables["fidelities"]
    return {
        "config": tables | {"problem": {"name": problem.name, **problem.settings}, "run": asdict(problem.run)},
        "solver": asdict(setup.solver or Solver()),
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in setup.files.contents.items()},
    }


def changed_physics(kept: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any], files: FrozenFiles) -> list[str]:
    """Phrases for the changes that could alter a result at the same point. `kept` has the stored problem's files."""

    def facts(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        config = record["config"]
        quantities = {*stored["solver"]["fixed"], *wanted["solver"]["fixed"]}  # these are part of the point
        yield "the solver's version", record["solver"]["version"]
        yield from ((f"problem.{key}", value) for key, value in config["problem"].items() if key not in quantities)
        for table in ("inputs", "outputs"):
            for name in stored["config"][table].keys() & wanted["config"][table].keys():
                yield f"{table}.{name}.unit", config[table][name]["unit"]

    edits = files.changes_since(FrozenFiles.read(kept)) if stored["files"] != wanted["files"] else ()
    return [*edits, *_differences(dict(facts(stored)), dict(facts(wanted)))]


def changed_scope(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """Phrases for the changes that leave results true, but ask for another campaign."""

    def facts(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        config = record["config"]
        yield from ((f"problem.{key}", value) for key, value in record["solver"]["fixed"].items())
        yield "campaign.seed", config["campaign"]["seed"]
        yield "the inputs", list(config["inputs"])
        yield "the outputs", list(config["outputs"])
        for name, variable in config["inputs"].items():
            yield from ((f"inputs.{name}.{key}", value) for key, value in variable.items() if key != "unit")
        yield from ((f"outputs.{name}.shape", list(output["shape"])) for name, output in config["outputs"].items())

    return _differences(dict(facts(stored)), dict(facts(wanted)))


def list_changes(changes: list[str]) -> str:
    more = len(changes) - _MOST_SHOWN
    return "; ".join(changes[:_MOST_SHOWN] + [f"and {more} more"] * (more > 0))


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    def show(value: Any) -> str:
        return "unset" if value in (None, "") else f"{value!s:.200}"

    changed = (key for key in {**stored, **wanted} if stored.get(key) != wanted.get(key))
    return [f"{key} was {show(stored.get(key))}, now {show(wanted.get(key))}" for key in changed]
