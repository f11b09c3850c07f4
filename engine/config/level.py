"""Check the tables that describe one fidelity: its problem, its inputs and outputs, and how it is learnt."""

import os
import re
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from simjury.engine.config.document import SOLVER_KEYS, require_tables
from simjury.engine.config.settings import CampaignSettings, Config
from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.surrogate import FLAG
from simjury.engine.problem import ProblemSpec, RunSettings
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.table import BOOKKEEPING

_Variable = TypeVar("_Variable")

LEVEL_TABLES = ("problem", "inputs", "outputs", "campaign", "committee")
LEVEL_NAME = re.compile(r"[a-z0-9_-]{1,32}")  # part of file names, also where their case is ignored
MOST_OUTPUTS = 256
_MOST_INPUTS = 64
_VARIABLE_NAME = re.compile(r"[^\W\d_][\w.-]{0,63}")  # safe as a file name and in a spreadsheet's header


def build_level(document: dict[str, Any], path: Path) -> Config:
    """Check all of a forward config but its `[fidelities]`. The files that it names are relative to `path`."""
    if "inverse" in document:
        raise SimjuryError("this is an inverse campaign, which only `simjury run` takes; give a config with [inputs]")
    require_tables(document, (*LEVEL_TABLES, "fidelities"))
    config = Config(
        _problem(document.get("problem", {}), path.parent),
        _variables(Input, document, "inputs", _MOST_INPUTS),
        _variables(Output, document, "outputs", MOST_OUTPUTS),
        validate(CampaignSettings, document.get("campaign", {}), "campaign"),
        validate(CommitteeSettings, document.get("committee", {}), "committee"),
        path,
    )
    for name in config.inputs:
        if name in config.outputs:
            raise SimjuryError(f"'{name}' is both an input and an output; rename one")
    if not config.learnt:
        raise SimjuryError("[outputs] needs one with no shape: arrays are stored, but not learnt")
    for name, intervals in (("grid", config.campaign.grid), ("pool", config.campaign.pool)):
        if intervals and len(intervals) != len(config.inputs):
            raise SimjuryError(f"campaign.{name} must list intervals for each of the {len(config.inputs)} inputs")
    return config


def _problem(table: dict[str, Any], folder: Path) -> ProblemSpec:
    """Split `[problem]` into the keys that any problem takes, and the rest, which the problem checks for itself."""
    run_keys = [field.name for field in fields(RunSettings)]
    run = validate(RunSettings, {key: table[key] for key in run_keys if key in table}, "problem")
    settings = {key: value for key, value in table.items() if key not in run_keys}
    solver_key = _solver_key(settings)
    for key, value in settings.items():
        names_a_file = key == "python" or key.endswith("_file")
        if names_a_file and Path(str(value)).is_absolute():
            settings[key] = os.path.relpath(value, folder)  # so that it can be frozen
    name = str(settings.pop("name")) if solver_key == "name" else solver_key
    return ProblemSpec(name, settings, run)


def _solver_key(settings: dict[str, Any]) -> str:
    """The one key of `[problem]` that says what to run."""
    given = [key for key in SOLVER_KEYS if key in settings]
    if len(given) == 1:
        return given[0]
    if not given:
        for key in settings:
            if get_close_matches(key, SOLVER_KEYS):
                raise SimjuryError(f"problem.{key}: unknown key; {suggest(key, SOLVER_KEYS)}")
    raise SimjuryError('[problem] needs one of python = "file.py:function", command = [...] or name = "..."')


def _variables(kind: type[_Variable], document: dict[str, Any], key: str, most: int) -> dict[str, _Variable]:
    """The table `key`, which is "inputs" or "outputs"."""
    table = document.get(key, {})
    if not 1 <= len(table) <= most:
        raise SimjuryError(f"[{key}] must list between 1 and {most} {key}, not {len(table)}")
    for name in table:
        if not _VARIABLE_NAME.fullmatch(name):
            raise SimjuryError(f"{key}: {name!r:.80} must be a letter, then up to 63 letters, digits, _, - or .")
        if name in (*BOOKKEEPING, FLAG):
            raise SimjuryError(f"{key}.{name}: simjury uses this name for a column of its own; rename it")
    return {name: validate(kind, entry, f"{key}.{name}") for name, entry in table.items()}
