"""The surrogate that a campaign delivers, and its file format."""

import io
import json
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import DamagedModel, SimjuryError
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.region import FailingRegion
from simjury.engine.models.stack import Feature, Stack, network_inputs
from simjury.engine.percent import percent_at_most
from simjury.engine.space.variables import Box, Input, Output

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
INVERSE_KIND = "inverse"  # the other kind of model file
FLAG = "excluded"  # the column that marks predictions in the failing region
_MOST_PREDICTIONS = 500_000_000  # rows x outputs: 4 GB
_REGION = ("weights", "failed", "succeeded")
_BELOW = "below."  # before the name of each entry of the cheaper model
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,  # this and the next come from an array's header
    SyntaxError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,  # flags for an encryption or a compression that was never used
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Claim:
    """A bound on the model's worst relative error, over the box and over all outputs. Errors are fractions."""

    error: float
    observed_error: float  # the worst among the checks
    checks: int  # simulations that the model had not seen
    margin: float = 1.0  # the factor in `error` that allows for how few they are
    rule: str = "default"  # or "paper": `error` is then the worst member's at the checks


@dataclass(frozen=True, eq=False)
class Surrogate:
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    ensemble: Ensemble = field(repr=False)
    fixed: Mapping[str, float] = field(default_factory=dict)  # quantities that the campaign held constant
    claim: Claim | None = None
    excluded: FailingRegion | None = None  # where the claim does not hold
    state: str = "running"  # of its campaign, when the model was taken from the store
    tolerance: float | None = None
    stack: Stack | None = field(default=None, repr=False)  # the cheaper fidelities

    @property
    def claimed_error(self) -> float | None:
        return self.claim.error if self.claim else None

    @property
    def levels(self) -> list["Surrogate"]:
        """The models of its stack from cheap to dear, and last itself."""
        return [*(self.stack.below.levels if self.stack else ()), self]

    @property
    def work(self) -> int:
        """Weights that one prediction uses. A cheaper model's count once for each place where it is asked."""
        own = sum(kernel.size for kernel in self.ensemble.kernels)
        return own + (len(set(self.stack.places.values())) * self.stack.below.work if self.stack else 0)

    @property
    def caveats(self) -> list[str]:
        """What a user must know beside the claimed error, as sentences without the full stop."""
        found = []
        if self.state not in ("converged", "complete"):
            claim = (
                "it has no claim" if self.claim is None else f"its claimed error is {percent_at_most(self.claim.error)}"
            )
            found.append(f"this model has not converged (its campaign's state is {self.state}); {claim}")
        if self.excluded:
            found.append(
                f"the claim excludes {100 * self.excluded.share:.2g}% of the box, "
                f"around {len(self.excluded.failed)} failed simulations"
            )
        return found

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """The input columns, then the outputs, at `points`: a CSV path, DataFrame, dict of columns or array.

        Points outside the box are refused unless `extrapolate` is set. The claim does not hold there. Nor does it
        where the solver fails: a model that knows such a region adds the column `excluded`.
        """
        from simjury.engine.tables.points import read_points

        table = read_points(points, self.inputs, optional=self.fixed)
        most = _MOST_PREDICTIONS // len(self.outputs)
        if len(table.frame) > most:
            raise SimjuryError(
                f"a model of {len(self.outputs)} outputs predicts {most:,} rows at once; split the table"
            )
        for name, value in self.fixed.items():
            if name in table.frame and (other := ~np.isclose(table.frame[name], value, rtol=1e-6, atol=0)).any():
                row = int(other.argmax())
                raise SimjuryError(
                    f"{table.name_row(row)}: {name} = {table.frame[name].iloc[row]:g}, but this model holds only "
                    f"for {name} = {value:g}; run a campaign with that value, or with {name} as an input"
                )
        table = replace(table, frame=table.frame[list(self.inputs)])
        values, box = table.frame.to_numpy(), Box(self.inputs.values())
        refused = box.log & (values <= 0) if extrapolate else box.outside(values)
        if refused.any():
            row, column = np.argwhere(refused)[0]
            remedy = "a log-scaled input must be positive" if extrapolate else "use `extrapolate=True` to predict there"
            raise SimjuryError(
                f"{table.name_row(row)}: {table.frame.columns[column]} = {values[row, column]:.12g} is outside the "
                f"model's range, {box.low[column]:.12g} to {box.high[column]:.12g}; {remedy}"
            )
        frame = table.with_columns(self.evaluate(values), self.outputs)
        if self.excluded:
            frame[FLAG] = flags = self.excludes(values)
            if flags.any():
                message = f"{flags.sum()} of {len(flags)} points lie where the solver fails, outside the claim"
                first = table.name_row(int(flags.argmax()))
                warnings.warn(f"{message} (first: {first}); see the column '{FLAG}'", RuntimeWarning, stacklevel=2)
        return frame

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """(points, outputs) from (points, inputs), with no checks."""
        return self.ensemble.mean(network_inputs(points, self.inputs, self.stack))

    def evaluate_unit(self, unit: np.ndarray) -> np.ndarray:
        """`evaluate`, at points within the unit cube."""
        return self.evaluate(Box(self.inputs.values()).from_unit(unit)) if self.stack else self.ensemble.mean(unit)

    def excludes(self, points: np.ndarray) -> np.ndarray:
        """Which of (points, inputs) lie in the failing region."""
        if not self.excluded:
            return np.zeros(len(points), bool)
        return self.excluded.contains(Box(self.inputs.values()).to_unit(points))

    def to_bytes(self) -> bytes:
        """An `.npz` archive of numbers and JSON texts. It holds no code."""
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **self.entries())
        return archive.getvalue()

    def entries(self) -> dict[str, Any]:
        ensemble = self.ensemble
        stack = self.stack
        metadata = {
            "format": FORMAT,
            "inputs": self.inputs,
            "outputs": self.outputs,
            "fixed": dict(self.fixed),
            "claim": self.claim,
            "state": self.state,
            "tolerance": self.tolerance,
            "activation": ensemble.activation,
            "layers": len(ensemble.kernels),
            "stack": stack and {"features": stack.features, "constants": stack.constants, "ranges": stack.ranges},
        }
        entries: dict[str, Any] = {f"kernel{layer}": kernel for layer, kernel in enumerate(ensemble.kernels)}
        entries |= {"metadata": json.dumps(metadata, default=asdict), "bend": ensemble.bend, "link": ensemble.link}
        entries |= {} if ensemble.trend is None else {"trend": ensemble.trend}
        entries |= {name: getattr(self.excluded, name) for name in _REGION if self.excluded}
        entries |= {"share": self.excluded.share} if self.excluded and self.claim else {}
        return entries | {_BELOW + name: entry for name, entry in (stack.below.entries().items() if stack else ())}

    @classmethod
    def from_entries(cls, entries: Mapping[str, np.ndarray]) -> "Surrogate":
        metadata = json.loads(str(entries["metadata"]))
        kernels = tuple(entries[f"kernel{layer}"] for layer in range(metadata["layers"]))
        stack = metadata.get("stack")
        if stack:
            stack = Stack(
                cls.from_entries(below(entries, _BELOW)),
                {name: Feature(**fields) for name, fields in stack["features"].items()},
                {name: float(value) for name, value in stack["constants"].items()},
                {name: Input(**fields) for name, fields in stack["ranges"].items()},
            )
        link = Link(*entries["link"])
        features = len(stack.features) if stack else 0
        ensemble = Ensemble(kernels, entries["bend"], metadata["activation"], link, entries.get("trend"))
        if not ensemble.has_shape(len(metadata["inputs"]) + features, len(metadata["outputs"])):
            raise ValueError("the arrays do not fit each other")
        share = float(entries["share"]) if "share" in entries else None
        region = {name: entries[name] for name in _REGION if "failed" in entries}
        return cls(
            {name: Input(**fields) for name, fields in metadata["inputs"].items()},
            {name: Output(fields["floor"], fields["unit"]) for name, fields in metadata["outputs"].items()},
            ensemble,
            metadata["fixed"],
            metadata["claim"] and Claim(**metadata["claim"]),
            FailingRegion(**region, known_share=share) if region else None,
            metadata["state"],
            metadata["tolerance"],
            stack,
        )


@contextmanager
def opened(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    """A model file's metadata and entries. Whatever the block finds missing or malformed is called damage."""
    with path.open("rb") as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                _require_a_sound_directory(archive.zip)
                metadata = json.loads(str(archive["metadata"]))
                if metadata["format"] > FORMAT:
                    raise SimjuryError(f"{path}: model format {metadata['format']} is newer; upgrade simjury")
                yield metadata, archive
        except _SIGNS_OF_DAMAGE as error:
            raise DamagedModel(f"{path} is not a simjury model, or is damaged; give a store or a model") from error


def _require_a_sound_directory(archive: zipfile.ZipFile) -> None:
    """Checksums cover only the entries. Damage to their list could hide one that a model may be without."""
    for entry in archive.infolist():
        archive.open(entry).close()  # this compares its name with that in its own header
        if entry.comment:
            raise zipfile.BadZipFile("a comment has swallowed the following entries")


def below(entries: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): entries[name] for name in entries if name.startswith(prefix)}
