"""A forward surrogate as the entries of a model file."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from simjury.engine.models import members
from simjury.engine.models.archive import (
    FIRST_FORMAT,
    FORMAT,
    METADATA,
    add_prefix,
    read_metadata,
    under_prefix,
    write_metadata,
)
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.region import FailingRegion
from simjury.engine.models.stack import Feature, Stack
from simjury.engine.models.surrogate import Claim, Surrogate
from simjury.engine.plugins import load_plugin
from simjury.engine.space.variables import Input, Output

_MEMBER_KIND = "member"  # the metadata's key for the module of `members/` that has the members' class; MLPs have none
_KINDS = "kinds"  # the metadata's key for the description of each kind in a mixture
_KIND_WEIGHTS = "kind_weights"
_BELOW = "below."  # before the name of each entry of the lower fidelity's model


def surrogate_to_entries(model: Surrogate) -> dict[str, Any]:
    stack = model.stack
    region = model.excluded
    description, arrays = ensemble_to_stored(model.ensemble)
    claim = model.claim and {name: value for name, value in asdict(model.claim).items() if value is not None}
    metadata = {
        "inputs": model.inputs,
        "outputs": model.outputs,
        "fixed": dict(model.fixed),
        "claim": claim,
        "state": model.state,
        "tolerance": model.tolerance,
        **description,
        "stack": stack and {"features": stack.features, "constants": stack.constants, "ranges": stack.ranges},
    }
    # Format 1 has an MLP's layers before the metadata. In this order, a model always gives the same bytes.
    entries = {name: array for name, array in arrays.items() if name.startswith("kernel")}
    entries[METADATA] = write_metadata(metadata, FIRST_FORMAT if _fits_first_format(model) else FORMAT)
    entries |= arrays
    if region:
        entries |= {"weights": region.weights, "failed": region.failed, "succeeded": region.succeeded}
    if region and model.claim:
        entries["share"] = region.share
    if stack:
        entries |= add_prefix(_BELOW, surrogate_to_entries(stack.below))
    return entries


def surrogate_from_entries(entries: Mapping[str, np.ndarray]) -> Surrogate:
    """Entries that are missing or malformed raise what `open_archive` reports as damage."""
    metadata = read_metadata(entries)
    inputs = _read_ranges(metadata["inputs"])
    outputs = {name: Output(fields["floor"], fields["unit"]) for name, fields in metadata["outputs"].items()}
    stack = _read_stack(metadata["stack"], entries) if metadata.get("stack") else None
    features = len(stack.features) if stack else 0
    ensemble = _read_ensemble(metadata, entries)
    if not ensemble.has_shape(len(inputs) + features, len(outputs)):
        raise ValueError("the arrays do not fit each other")
    return Surrogate(
        inputs,
        outputs,
        ensemble,
        fixed=metadata["fixed"],
        claim=Claim(**metadata["claim"]) if metadata["claim"] else None,
        excluded=_read_region(entries) if "failed" in entries else None,
        state=metadata["state"],
        tolerance=metadata["tolerance"],
        stack=stack,
    )


def ensemble_to_stored(ensemble: BaseEnsemble | Mixture) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a model file holds of the members: keys for the JSON metadata, and named arrays."""
    if isinstance(ensemble, Mixture):
        descriptions = []
        arrays: dict[str, Any] = {_KIND_WEIGHTS: ensemble.weights}
        for index, kind in enumerate(ensemble.kinds):
            description, own_arrays = ensemble_to_stored(kind)
            descriptions.append(description)
            arrays |= add_prefix(f"kind{index}.", own_arrays)
        return {_KINDS: descriptions}, arrays
    description, arrays = ensemble.to_stored()
    if not isinstance(ensemble, Ensemble):
        description[_MEMBER_KIND] = type(ensemble).__module__.removeprefix(f"{members.__name__}.")
    return description, arrays


def _fits_first_format(model: Surrogate) -> bool:
    """A model that the first format can hold keeps it, so that older versions can still open it."""
    has_plain_claim = not model.claim or (model.claim.unseen is None and model.claim.noise is None)
    has_plain_stack = not model.stack or _fits_first_format(model.stack.below)
    return isinstance(model.ensemble, Ensemble) and has_plain_claim and has_plain_stack


def _read_ensemble(metadata: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> BaseEnsemble | Mixture:
    if _KINDS not in metadata:
        return _ensemble_class(metadata).from_stored(metadata, entries)
    kinds = []
    for index, description in enumerate(metadata[_KINDS]):
        own_entries = under_prefix(f"kind{index}.", entries)
        kinds.append(_ensemble_class(description).from_stored({**metadata, **description}, own_entries))
    return Mixture(tuple(kinds), entries[_KIND_WEIGHTS])


def _ensemble_class(metadata: Mapping[str, Any]) -> type[BaseEnsemble]:
    """The name in a file is only ever looked up among the modules of `members/`, so a file can import nothing else."""
    if _MEMBER_KIND not in metadata:
        return Ensemble
    module = load_plugin(members, metadata[_MEMBER_KIND], "in this version of simjury, a model's kind of member")
    kind: type[BaseEnsemble] = vars(module)["ENSEMBLE"]
    return kind


def _read_ranges(stored: Mapping[str, Any]) -> dict[str, Input]:
    return {name: Input(**fields) for name, fields in stored.items()}


def _read_stack(stored: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> Stack:
    return Stack(
        below=surrogate_from_entries(under_prefix(_BELOW, entries)),
        features={name: Feature(**fields) for name, fields in stored["features"].items()},
        constants={name: float(value) for name, value in stored["constants"].items()},
        ranges=_read_ranges(stored["ranges"]),
    )


def _read_region(entries: Mapping[str, np.ndarray]) -> FailingRegion:
    share = float(entries["share"]) if "share" in entries else None
    return FailingRegion(entries["weights"], entries["failed"], entries["succeeded"], known_share=share)
