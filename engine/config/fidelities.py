"""Check the `[fidelities.NAME]` tables, each of which gives a lower-fidelity problem by how it differs from another."""

from typing import Any

from simjury.engine.config.document import change_problem, choose_inputs, merge, read_document, require_tables
from simjury.engine.config.level import LEVEL_NAME, LEVEL_TABLES, MOST_OUTPUTS, build_level
from simjury.engine.config.settings import Config, Fidelity
from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, naming_fidelity, suggest
from simjury.engine.models.stack import Feature

_MOST_FIDELITIES = 4
_MOST_PLACES = 8  # at which one prediction asks the lower fidelity's model
_SHARE_OF_TOLERANCE = 0.5  # a lower fidelity's tolerance, over that of the highest, unless it is given


def build_fidelities(document: dict[str, Any], highest: Config) -> dict[str, Fidelity]:
    """The fidelities that `document` lists. `highest` is what its other tables gave."""
    tables = document.get("fidelities", {})
    if len(tables) > _MOST_FIDELITIES:
        raise SimjuryError(f"[fidelities] may list {_MOST_FIDELITIES}, not {len(tables)}")
    fidelities = {}
    for name, table in tables.items():
        if not (LEVEL_NAME.fullmatch(name) and isinstance(table, dict)):
            raise SimjuryError(f"fidelities.{name:.80}: write [fidelities.NAME], with up to 32 of a-z, 0-9, _ and -")
        with naming_fidelity(name):
            fidelities[name] = _fidelity(table, document, highest)
    return fidelities


def _fidelity(table: dict[str, Any], document: dict[str, Any], highest: Config) -> Fidelity:
    """`table` changes the config that it names, or else the problem and variables of the highest fidelity."""
    changes = dict(table)
    source = changes.pop("config", None)
    require_tables(changes, (*LEVEL_TABLES, "features", "config"))
    features = changes.pop("features", {})
    if source is not None:
        start, path = read_document(str(source), highest.path.parent)
        choose_inputs(start, changes.get("problem", {}))
        if "fidelities" in start:
            raise SimjuryError(f"{source} has fidelities of its own; list them all here, the lowest first")
    elif "problem" in changes:
        start = _inherited(document, highest, changes)
        path = highest.path
    else:
        raise SimjuryError('give the cheaper `problem`, or config = "FILE.toml"')
    start["problem"] = change_problem(start.get("problem", {}), changes.pop("problem", {}))
    config = build_level(merge(start, changes), path)
    every_output = {name: {"output": name} for name in config.learnt}
    return Fidelity(config, _features(features or every_output, config))


def _inherited(document: dict[str, Any], highest: Config, changes: dict[str, Any]) -> dict[str, Any]:
    """The tables that a fidelity takes from the highest. Inputs or outputs of its own replace those, whole."""
    campaign: dict[str, float] = {"seed": highest.campaign.seed}
    if highest.campaign.tolerance:
        campaign["tolerance"] = _SHARE_OF_TOLERANCE * highest.campaign.tolerance
    variables = {key: document[key] for key in ("inputs", "outputs") if key not in changes}
    return {"problem": document["problem"], **variables, "campaign": campaign}


def _features(table: dict[str, Any], lower: Config) -> dict[str, Feature]:
    """What the next fidelity takes from the model of `lower`."""
    features = {name: validate(Feature, entry, f"features.{name}") for name, entry in table.items()}
    for name, feature in features.items():
        if feature.output not in lower.learnt:
            choices = suggest(feature.output, lower.learnt)
            raise SimjuryError(f"features.{name}.output: no '{feature.output}'; {choices}")
        for key in feature.at:
            if key not in lower.inputs:
                choices = suggest(key, lower.inputs)
                raise SimjuryError(f"features.{name}.at.{key}: this fidelity has no such input; {choices}")
    places = {feature.place(lower.inputs) for feature in features.values()}
    if len(features) > MOST_OUTPUTS or len(places) > _MOST_PLACES:
        raise SimjuryError(f"there may be {MOST_OUTPUTS} features, at {_MOST_PLACES} different places")
    return features
