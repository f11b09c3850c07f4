"""Read a config file, apply overrides, and check it."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from simjury.engine.bundled import bundled_configs, bundled_inverse_configs
from simjury.engine.config.settings import CampaignSettings, Config, Fidelity
from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, naming_fidelity, suggest
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.stack import Feature
from simjury.engine.models.surrogate import FLAG
from simjury.engine.problem import ProblemSpec, RunSettings
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.table import BOOKKEEPING

Overrides = Mapping[str, Any] | Iterable[str]  # {"a.b": value}, or ["a.b=value"] as on the command line
_Variable = TypeVar("_Variable")
_Built = TypeVar("_Built")

_TABLES = ("problem", "inputs", "outputs", "campaign", "committee", "fidelities")
_KINDS = ("python", "command", "name")
_MOST_INPUTS = 32
_MOST_OUTPUTS = 256
_MOST_BYTES = 2**20
_MOST_FIDELITIES = 4
_MOST_PLACES = 8
LEVEL_NAME = re.compile(r"[a-z0-9_-]{1,32}")  # part of file names, also where their case is ignored
_NAME = re.compile(r"[^\W\d_][\w.-]{0,63}")  # safe as a file name and in a spreadsheet's header


def load_config(source: str | os.PathLike[str], overrides: Overrides = ()) -> Config:
    """`source` is a TOML file or a bundled name."""
    return load_with(build_config, source, overrides)


def is_inverse(source: str | os.PathLike[str]) -> bool:
    return "inverse" in _read(source, Path())[0]


def load_with(
    build: Callable[[dict[str, Any], Path], _Built], source: str | os.PathLike[str], overrides: Overrides = ()
) -> _Built:
    document, path = _read(source, Path())
    try:
        if "inverse" in document and "base" in document:  # each of its own tables replaces that of the base
            document = _read(str(document.pop("base")), path.parent)[0] | document
        changes = list(overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides))
        _choose_inputs(document, {key.removeprefix("problem."): value for key, value in changes})
        for key, value in changes:
            _assign(document, key, value)
        return build(document, path)
    except RecursionError as error:
        raise SimjuryError(f"{source}: a value is nested too deeply") from error
    except SimjuryError as error:
        raise SimjuryError(f"{source}: {error}") from error


def _read(source: str | os.PathLike[str], folder: Path) -> tuple[dict[str, Any], Path]:
    """The document, and the path that its files are relative to. A bundled config's are the user's, in `folder`."""
    bundled = bundled_configs() | bundled_inverse_configs()
    place = folder / source
    path = place if place.is_file() else bundled.get(str(source))
    if path is None:
        raise SimjuryError(f"{source} is neither a file nor a bundled config; {suggest(str(source), sorted(bundled))}")
    if path.stat().st_size > _MOST_BYTES:
        raise SimjuryError(f"{source}: a config may not exceed 1 MiB")
    try:
        return tomllib.loads(path.read_text("utf-8-sig")), Path(os.path.abspath(place))  # noqa: PTH100
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SimjuryError(f"{source} is not valid TOML in UTF-8: {error}") from error


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SimjuryError(f"`set={text}`: write it as key=value, such as campaign.budget=500")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()  # a bare word needs no quotation marks


def _choose_inputs(document: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """`[inputs_when.KEY.VALUE]` replaces `[inputs]` when `problem.KEY` is `VALUE`, after `changes` to the problem."""
    choices = document.pop("inputs_when", {})
    problem = document.get("problem")
    if not isinstance(choices, dict) or not all(isinstance(tables, dict) for tables in choices.values()):
        raise SimjuryError("inputs_when must hold tables, such as [inputs_when.law.ludwik]")
    for key, tables in choices.items():
        value = str(changes.get(key, problem.get(key) if isinstance(problem, dict) else None))
        if value in tables:
            document["inputs"] = tables[value]


def _assign(table: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for name in parents:
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            raise SimjuryError(f"cannot set {key}: '{name}' is not a table")
    table[last] = value.tolist() if hasattr(value, "tolist") else value


def build_config(document: dict[str, Any], path: Path) -> Config:
    if "inverse" in document:
        raise SimjuryError("this is an inverse campaign, which only `simjury run` takes; give a config with [inputs]")
    require_tables(document, _TABLES)
    config = Config(
        _problem(dict(document.get("problem", {})), path.parent),
        _variables(Input, document, "inputs", _MOST_INPUTS),
        _variables(Output, document, "outputs", _MOST_OUTPUTS),
        validate(CampaignSettings, document.get("campaign", {}), "campaign"),
        validate(CommitteeSettings, document.get("committee", {}), "committee"),
        path,
    )
    for name in config.inputs.keys() & config.outputs.keys():
        raise SimjuryError(f"'{name}' is both an input and an output; rename one")
    if not config.learnt:
        raise SimjuryError("[outputs] needs one with no shape: arrays are stored, but not learnt")
    for name, intervals in (("grid", config.campaign.grid), ("pool", config.campaign.pool)):
        if intervals and len(intervals) != len(config.inputs):
            raise SimjuryError(f"campaign.{name} must list intervals for each of the {len(config.inputs)} inputs")
    listed = document.get("fidelities", {})
    if len(listed) > _MOST_FIDELITIES:
        raise SimjuryError(f"[fidelities] may list {_MOST_FIDELITIES}, not {len(listed)}")
    fidelities = {}
    for name, table in listed.items():
        if not (LEVEL_NAME.fullmatch(name) and isinstance(table, dict)):
            raise SimjuryError(f"fidelities.{name:.80}: write [fidelities.NAME], with up to 32 of a-z, 0-9, _ and -")
        with naming_fidelity(name):
            fidelities[name] = _fidelity(dict(table), document, config)
    return replace(config, fidelities=fidelities)


def require_tables(document: dict[str, Any], known: tuple[str, ...]) -> None:
    for name, table in document.items():
        if name not in known:
            raise SimjuryError(f"{name}: unknown key; {suggest(name, known)}")
        if not isinstance(table, dict):
            raise SimjuryError(f"{name} must be a table, [{name}{'.NAME' * (name == 'fidelities')}]")


def _fidelity(table: dict[str, Any], document: dict[str, Any], dearest: Config) -> Fidelity:
    """`table` changes another config, or else the dearest level's problem and variables."""
    source = table.pop("config", None)
    path = dearest.path
    require_tables(table, (*_TABLES[:-1], "features", "config"))
    features = table.pop("features", {})
    if source is not None:
        start, path = _read(str(source), path.parent)
        _choose_inputs(start, table.get("problem", {}))
        if "fidelities" in start:
            raise SimjuryError(f"{source} has fidelities of its own; list them all here, from cheap to dear")
    elif "problem" not in table:
        raise SimjuryError('give the cheaper `problem`, or config = "FILE.toml"')
    else:
        tolerance = dearest.campaign.tolerance
        seed = dearest.campaign.seed
        start = {key: document[key] for key in ("problem", "inputs", "outputs") if key == "problem" or key not in table}
        start["campaign"] = {"seed": seed} | ({"tolerance": tolerance / 2} if tolerance else {})
    start["problem"] = change_problem(start.get("problem", {}), table.pop("problem", {}))
    config = build_config(_merge(start, table), path)
    return Fidelity(config, _features(features or {name: {"output": name} for name in config.learnt}, config))


def change_problem(problem: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Changes that name another solver replace the whole table."""
    return changes if changes.keys() & _KINDS else _merge(problem, changes)


def _merge(start: Any, changes: Any) -> Any:
    if not (isinstance(start, dict) and isinstance(changes, dict)):
        return changes
    return start | {key: _merge(start.get(key), value) for key, value in changes.items()}


def _features(table: dict[str, Any], cheap: Config) -> dict[str, Feature]:
    features = {name: validate(Feature, entry, f"features.{name}") for name, entry in table.items()}
    for name, feature in features.items():
        if feature.output not in cheap.learnt:
            raise SimjuryError(
                f"features.{name}.output: no '{feature.output}'; {suggest(feature.output, cheap.learnt)}"
            )
        for key in feature.at.keys() - cheap.inputs.keys():
            raise SimjuryError(
                f"features.{name}.at.{key}: this fidelity has no such input; {suggest(key, cheap.inputs)}"
            )
    if len(features) > _MOST_OUTPUTS or len({each.place(cheap.inputs) for each in features.values()}) > _MOST_PLACES:
        raise SimjuryError(f"there may be {_MOST_OUTPUTS} features, at {_MOST_PLACES} different places")
    return features


def _problem(table: dict[str, Any], folder: Path) -> ProblemSpec:
    common = [field.name for field in fields(RunSettings)]
    run = validate(RunSettings, {key: table.pop(key) for key in common if key in table}, "problem")
    kinds = [key for key in _KINDS if key in table]
    if len(kinds) != 1:
        for key in () if kinds else table:
            if get_close_matches(key, _KINDS):
                raise SimjuryError(f"problem.{key}: unknown key; {suggest(key, _KINDS)}")
        raise SimjuryError('[problem] needs one of python = "file.py:function", command = [...] or name = "..."')
    for key, value in table.items():
        if (key == "python" or key.endswith("_file")) and Path(str(value)).is_absolute():
            table[key] = os.path.relpath(value, folder)  # so that it can be frozen
    return ProblemSpec(str(table.pop("name")) if kinds == ["name"] else kinds[0], table, run)


def _variables(kind: type[_Variable], document: dict[str, Any], key: str, most: int) -> dict[str, _Variable]:
    table = document.get(key, {})
    if not 1 <= len(table) <= most:
        raise SimjuryError(f"[{key}] must list between 1 and {most} {key}, not {len(table)}")
    for name in table:
        if not _NAME.fullmatch(name):
            raise SimjuryError(f"{key}: {name!r:.80} must be a letter, then up to 63 letters, digits, _, - or .")
        if name in (*BOOKKEEPING, FLAG):
            raise SimjuryError(f"{key}.{name}: simjury uses this name for a column of its own; rename it")
    return {name: validate(kind, entry, f"{key}.{name}") for name, entry in table.items()}
