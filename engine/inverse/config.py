"""Check the tables of a config that has `[inverse]`, and make a forward config for each table of simulations."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from simjury.engine.config.document import change_problem, require_tables
from simjury.engine.config.level import LEVEL_NAME, build_level
from simjury.engine.config.settings import Config
from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, prefixing_errors, suggest
from simjury.engine.models.inverse.spec import (
    HIGH_FIDELITY,
    LOW_FIDELITY,
    InverseColumn,
    InverseSettings,
    InverseSpec,
    Modes,
)
from simjury.engine.models.settings import USUAL_MEMBERS, CommitteeSettings

_ERROR_TABLES = ("noise", "scatter", "bias")
_TABLES = ("problem", "cheap", "families", "outputs", "features", "targets", "inverse", "committee", *_ERROR_TABLES)
_MOST_FAMILIES = 8
_MOST_COLUMNS = 64


@dataclass(frozen=True)
class InverseConfig:
    """An inverse campaign: what to simulate, and what to learn from it."""

    spec: InverseSpec
    levels: Mapping[str, Config]  # one for each table of simulations, named FIDELITY-FAMILY
    shares: Mapping[str, float]  # of the simulations, for each family


@dataclass(frozen=True)
class _Family:
    """A `[families.NAME]` table: one kind of specimen, such as the metals of one hardening law."""

    inputs: dict[str, Any]
    problem: dict[str, Any] = field(default_factory=dict)
    share: Annotated[float, Interval(gt=0, lt=math.inf)] = 1.0


def build_inverse(document: dict[str, Any], path: Path) -> InverseConfig:
    """Check the parsed TOML of an inverse config. The files that it names are relative to `path`."""
    require_tables(document, _TABLES)
    settings = validate(InverseSettings, document["inverse"], "inverse")
    families = _families(document)
    levels = _levels(document, path, families, settings)

    high_fidelity = {name: levels[f"{HIGH_FIDELITY}-{name}"] for name in families}
    features = _columns(document, "features", high_fidelity)
    targets = _columns(document, "targets", high_fidelity)
    for name in features:
        if name in targets:
            raise SimjuryError(f"'{name}' is both a feature and a target; remove one")
    if _has_anchor(features) != _has_anchor(targets):
        raise SimjuryError("if any column is proportional, one feature and one target of all families must be")

    committee = validate(CommitteeSettings, {"members": USUAL_MEMBERS} | document.get("committee", {}), "committee")
    errors = {key: _modes(document.get(key, {}), key, features) for key in _ERROR_TABLES}
    total = sum(family.share for family in families.values())
    shares = {name: family.share / total for name, family in families.items()}
    return InverseConfig(InverseSpec(features, targets, settings, committee, **errors), levels, shares)


def _families(document: dict[str, Any]) -> dict[str, _Family]:
    tables = document.get("families", {})
    families = {name: validate(_Family, table, f"families.{name}") for name, table in tables.items()}
    if not 1 <= len(families) <= _MOST_FAMILIES or not all(LEVEL_NAME.fullmatch(name) for name in families):
        raise SimjuryError(f"list 1 to {_MOST_FAMILIES} [families.NAME], each name up to 32 of a-z, 0-9, _ and -")
    return families


def _levels(
    document: dict[str, Any], path: Path, families: Mapping[str, _Family], settings: InverseSettings
) -> dict[str, Config]:
    """A forward config for each fidelity of each family. What the variants vary becomes its last inputs."""
    if not document.get("cheap"):
        raise SimjuryError("[cheap] must give the keys of [problem] that make it cheaper")
    varied_inputs = {}
    for key in settings.variants[0]:
        values = [variant[key] for variant in settings.variants]
        varied_inputs[key] = {"min": min(values), "max": max(values)}

    high_fidelity = document.get("problem", {})
    problems = {LOW_FIDELITY: change_problem(high_fidelity, document["cheap"]), HIGH_FIDELITY: high_fidelity}
    levels = {}
    for fidelity, problem in problems.items():
        for name, family in families.items():
            for key in family.inputs:
                if key in varied_inputs:
                    raise SimjuryError(f"families.{name}.inputs.{key} is in inverse.variants too; remove one")
            tables = {
                "problem": change_problem(problem, family.problem),
                "inputs": family.inputs | varied_inputs,
                "outputs": document.get("outputs", {}),
            }
            with prefixing_errors(f"for the family '{name}'"):
                levels[f"{fidelity}-{name}"] = build_level(tables, path)
    return levels


def _columns(document: dict[str, Any], key: str, families: Mapping[str, Config]) -> dict[str, InverseColumn]:
    """The table `key`, which is "features" or "targets". Each entry names an input or an output of its families."""
    columns = {name: validate(InverseColumn, entry, f"{key}.{name}") for name, entry in document.get(key, {}).items()}
    allowed_families = list(families) if key == "targets" else []  # every family must give every feature
    for name, column in columns.items():
        if column.family and column.family not in allowed_families:
            choices = suggest(column.family, allowed_families)
            raise SimjuryError(f"{key}.{name}.family cannot be '{column.family}'; {choices}")
        own_families = [column.family] if column.family else list(families)
        for family in own_families:
            known = [*families[family].learnt, *families[family].inputs]
            if name not in known:
                raise SimjuryError(f"{key}.{name}: the family '{family}' has no such column; {suggest(name, known)}")
    shared = [column for column in columns.values() if not column.family]
    fewest_shared = 2 if _has_anchor(columns) else 1  # the anchor gives only the size, and is no input of a network
    if len(shared) < fewest_shared or len(columns) > _MOST_COLUMNS:
        raise SimjuryError(
            f"[{key}] must list 1 to {_MOST_COLUMNS} columns of all families, and 2 if one is proportional"
        )
    return columns


def _has_anchor(columns: Mapping[str, InverseColumn]) -> bool:
    """Whether a column of all families is proportional, so that it can give the size of a row."""
    return any(column.proportional and not column.family for column in columns.values())


def _modes(table: dict[str, Any], key: str, features: Mapping[str, InverseColumn]) -> Modes:
    """One of the tables of errors. A number in place of a table is a mode that moves only the feature of its name."""
    modes = {name: mode if isinstance(mode, dict) else {name: mode} for name, mode in table.items()}
    for label, mode in modes.items():
        for name, size in mode.items():
            if name not in features:
                raise SimjuryError(f"{key}.{label}: '{name}' is not a feature; {suggest(name, features)}")
            if type(size) not in (int, float) or not math.isfinite(size):
                raise SimjuryError(f"{key}.{label}: {name} should be a standard deviation, not {size!r:.60}")
    return modes
