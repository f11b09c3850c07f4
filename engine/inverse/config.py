"""Check the tables of a config that has `[inverse]`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from simjury.engine.config.loading import LEVEL_NAME, build_config, change_problem, require_tables
from simjury.engine.config.settings import Config
from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.models.inverse.spec import (
    HIGH_FIDELITY,
    LOW_FIDELITY,
    InverseColumn,
    InverseSettings,
    InverseSpec,
    Modes,
)
from simjury.engine.models.settings import CommitteeSettings

_ERRORS = ("noise", "scatter", "bias")
_TABLES = ("problem", "cheap", "families", "outputs", "features", "targets", "inverse", "committee", *_ERRORS)
_MOST_FAMILIES = 8
_MOST_COLUMNS = 64


@dataclass(frozen=True)
class InverseConfig:
    spec: InverseSpec
    levels: Mapping[str, Config]  # one for each table, named `cheap-FAMILY` or `dear-FAMILY`
    shares: Mapping[str, float]  # of the simulations, for each family


@dataclass(frozen=True)
class _Family:
    inputs: dict[str, Any]
    problem: dict[str, Any] = field(default_factory=dict)
    share: Annotated[float, Interval(gt=0, lt=math.inf)] = 1.0


def build_inverse(document: dict[str, Any], path: Path) -> InverseConfig:
    require_tables(document, _TABLES)
    settings = validate(InverseSettings, document["inverse"], "inverse")
    families = {
        name: validate(_Family, table, f"families.{name}") for name, table in document.get("families", {}).items()
    }
    if not 1 <= len(families) <= _MOST_FAMILIES or not all(map(LEVEL_NAME.fullmatch, families)):
        raise SimjuryError(f"list 1 to {_MOST_FAMILIES} [families.NAME], each name up to 32 of a-z, 0-9, _ and -")
    if not document.get("cheap"):
        raise SimjuryError("[cheap] must give the keys of [problem] that make it cheaper")
    varied = {name: [variant[name] for variant in settings.variants] for name in settings.variants[0]}
    ranges = {name: {"min": min(values), "max": max(values)} for name, values in varied.items()}
    dear = document.get("problem", {})
    levels = {}
    for level, problem in ((LOW_FIDELITY, change_problem(dear, document["cheap"])), (HIGH_FIDELITY, dear)):
        for name, family in families.items():
            for key in family.inputs.keys() & varied.keys():
                raise SimjuryError(f"families.{name}.inputs.{key} is in inverse.variants too; remove one")
            tables = {"problem": change_problem(problem, family.problem), "inputs": family.inputs | ranges}
            try:
                levels[f"{level}-{name}"] = build_config(tables | {"outputs": document.get("outputs", {})}, path)
            except SimjuryError as error:
                raise SimjuryError(f"for the family '{name}': {error}") from error
    own = {name: levels[f"{HIGH_FIDELITY}-{name}"] for name in families}
    features = _columns(document, "features", own)
    targets = _columns(document, "targets", own)
    for name in features.keys() & targets.keys():
        raise SimjuryError(f"'{name}' is both a feature and a target; remove one")
    if len({any(c.proportional and not c.family for c in table.values()) for table in (features, targets)}) > 1:
        raise SimjuryError("if any column is proportional, one feature and one target of all families must be")
    committee = validate(CommitteeSettings, document.get("committee", {}), "committee")
    errors = (_modes(document.get(key, {}), key, features) for key in _ERRORS)
    total = sum(family.share for family in families.values())
    shares = {name: family.share / total for name, family in families.items()}
    return InverseConfig(InverseSpec(features, targets, settings, committee, *errors), levels, shares)


def _columns(document: dict[str, Any], key: str, families: Mapping[str, Config]) -> dict[str, InverseColumn]:
    columns = {name: validate(InverseColumn, entry, f"{key}.{name}") for name, entry in document.get(key, {}).items()}
    for name, column in columns.items():
        if column.family and (key == "features" or column.family not in families):
            choices = suggest(column.family, families if key == "targets" else ())
            raise SimjuryError(f"{key}.{name}.family cannot be '{column.family}'; {choices}")
        for family in [column.family] if column.family else families:
            known = [*families[family].learnt, *families[family].inputs]
            if name not in known:
                raise SimjuryError(f"{key}.{name}: the family '{family}' has no such column; {suggest(name, known)}")
    shared = [column for column in columns.values() if not column.family]
    if not any(column.proportional for column in shared) < len(shared) or len(columns) > _MOST_COLUMNS:
        raise SimjuryError(
            f"[{key}] must list 1 to {_MOST_COLUMNS} columns of all families, and 2 if one is proportional"
        )
    return columns


def _modes(table: dict[str, Any], key: str, features: Mapping[str, InverseColumn]) -> Modes:
    """A number is a mode that moves only the feature of its name."""
    modes = {name: mode if isinstance(mode, dict) else {name: mode} for name, mode in table.items()}
    for label, mode in modes.items():
        for name, size in mode.items():
            if name not in features:
                raise SimjuryError(f"{key}.{label}: '{name}' is not a feature; {suggest(name, features)}")
            if type(size) not in (int, float) or not math.isfinite(size):
                raise SimjuryError(f"{key}.{label}: {name} should be a standard deviation, not {size!r:.60}")
    return modes
