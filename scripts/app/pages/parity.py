"""The delivered model against the simulations, with those that it never saw kept apart."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from simjury.engine.models.surrogate import Surrogate
from simjury.engine.percent import percent
from simjury.engine.space.variables import floors, relative_error
from simjury.engine.store.table import RowStatus
from simjury.pages import charts
from simjury.pages.snapshot import Snapshot

_MOST_ROWS = 2000  # of each role but the checks, which are all evaluated
_LOGARITHMIC_SPAN = 100  # values that span a greater factor get logarithmic axes


class Role(StrEnum):
    """What a row was to the model. The roles are in the order in which they are drawn."""

    IMPORTED = "imported"
    TRAINED = "trained the model"
    LATER = "neither"
    CHECK = "checks (never seen)"


_STYLES = {
    Role.IMPORTED: {"marker": "s", "ms": 3, "mew": 0, "color": charts.PURPLE, "alpha": 0.7},
    Role.TRAINED: {"marker": "o", "ms": 3.5, "mew": 0, "color": charts.GREY, "alpha": 0.8},
    Role.LATER: {"marker": "^", "ms": 4, "mew": 0, "color": charts.GREEN, "alpha": 0.8},
    Role.CHECK: {"marker": "D", "ms": 4, "mew": 0.4, "mec": "white", "color": charts.ORANGE},
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The model's predictions beside the simulations of one role. Arrays are (rows, outputs)."""

    available: int  # `rows` is a sample of this many
    rows: np.ndarray
    simulated: np.ndarray
    predicted: np.ndarray
    errors: np.ndarray
    claimed: np.ndarray  # (rows,): whether the claim covers the point


@dataclass(frozen=True)
class Score:
    """One output's errors at the checks."""

    name: str
    worst: float
    typical: float
    worst_row: int


@dataclass(frozen=True)
class Breach:
    """Simulations that contradict the claim."""

    count: int
    worst: float
    worst_row: int


def compare(snapshot: Snapshot, model: Surrogate) -> dict[Role, Comparison]:
    """Evaluate the model at the rows of each role. Roles with no rows are left out."""
    checked = np.array(snapshot.checkpoint.checked, int)
    trained = snapshot.trained
    simulations = snapshot.simulations
    groups = {
        Role.IMPORTED: (snapshot.imported, snapshot.imported.having(RowStatus.OK)),
        Role.TRAINED: (simulations, trained),
        Role.LATER: (simulations, np.setdiff1d(simulations.having(RowStatus.OK), np.r_[checked, trained])),
        Role.CHECK: (simulations, checked),
    }
    found = {}
    for role, (table, available) in groups.items():
        rows = available if role == Role.CHECK else charts.thin(available, _MOST_ROWS)
        if len(rows):
            x = table.matrix(model.inputs, rows)
            simulated = table.matrix(model.outputs, rows)
            predicted = model.evaluate(x)
            with np.errstate(divide="ignore", invalid="ignore"):  # a late row may be zero, and have no floor
                errors = relative_error(predicted, simulated, floors(model.outputs))
            claimed = ~model.excludes(x)
            found[role] = Comparison(len(available), rows, simulated, predicted, errors, claimed)
    return found


def score(model: Surrogate, checks: Comparison) -> list[Score]:
    """Each output's errors at the checks, with the worst output first."""
    scores = [
        Score(name, errors.max(), np.sqrt(np.mean(errors**2)), int(checks.rows[errors.argmax()]))
        for name, errors in zip(model.outputs, checks.errors.T, strict=True)
    ]
    return sorted(scores, key=lambda entry: -entry.worst)


def find_breach(comparisons: dict[Role, Comparison], claimed_error: float) -> Breach | None:
    """The simulations whose error exceeds the claim, if any. Imported rows may be another solver's, and are ignored."""
    simulated = [comparison for role, comparison in comparisons.items() if role != Role.IMPORTED]
    rows = np.concatenate([c.rows[c.claimed] for c in simulated])
    errors = np.concatenate([c.errors[c.claimed].max(axis=1) for c in simulated])
    count = int(np.sum(errors > claimed_error))
    return Breach(count, np.nanmax(errors), int(rows[np.nanargmax(errors)])) if count else None


def draw_parity(model: Surrogate, comparisons: dict[Role, Comparison], name: str) -> charts.Chart:
    """Draw one output's parity plot. A good model's is a bare diagonal, so the errors are drawn beside it."""
    column = list(model.outputs).index(name)
    title = charts.label(name, model.outputs[name].unit)

    def draw(figure: Figure) -> None:
        parity, error = figure.subplots(1, 2, width_ratios=(2, 3))
        for role, comparison in comparisons.items():
            simulated = comparison.simulated[:, column]
            predicted = comparison.predicted[:, column]
            signed = np.copysign(comparison.errors[:, column], predicted - simulated)
            charts.dots(parity, simulated, predicted, label=role.value, **_STYLES[role])
            charts.dots(error, simulated, signed, **_STYLES[role])
        values = np.concatenate([np.r_[c.simulated[:, column], c.predicted[:, column]] for c in comparisons.values()])
        ends = np.nanmin(values), np.nanmax(values)
        parity.plot(ends, ends, color="black", linewidth=0.6, zorder=1)
        bound = model.claimed_error
        if bound:
            error.axhline(bound, color=charts.BLUE, linestyle="--", linewidth=1, label="claimed error")
            error.axhline(-bound, color=charts.BLUE, linestyle="--", linewidth=1)
        parity.set(xlabel=f"simulated {title}", ylabel="predicted")
        error.set(xlabel=f"simulated {title}", ylabel="relative error")
        parity.locator_params(nbins=5)
        error.yaxis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))
        if ends[0] > 0 and ends[1] > _LOGARITHMIC_SPAN * ends[0]:
            for axis in (parity.xaxis, parity.yaxis, error.xaxis):
                charts.make_logarithmic(axis)
        charts.add_legend(figure)

    return charts.chart(f"Predicted against simulated {name}, and the relative error", (9.5, 3.2), draw)
