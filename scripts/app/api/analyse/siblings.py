"""`analyse_siblings`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from simjury.api import PathLike
from simjury.api.analyse.names import Names, known_columns, known_names
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate
from simjury.api.pictures import check_plot, write_picture
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    from simjury.engine.analysis.sibling_pairs import Siblings
    from simjury.engine.config.document import Overrides
    from simjury.engine.space.variables import Output

SEPARATION = 0.25
CONFIRM = 8
_LEAST_SEPARATION = 0.001
_MOST_SEPARATION = 0.5  # beyond it, the centre of the box would have no sibling


def analyse_siblings(
    model: PathLike,
    config: PathLike | None = None,
    store: PathLike | None = None,
    *,
    outputs: Names | Mapping[str, Names] = (),
    inputs: Names = (),
    separation: float = SEPARATION,
    intervals: int | Sequence[int] | None = None,
    points: Any = None,
    floors: Mapping[str, float] | None = None,
    confirm: int | None = None,
    plot: PathLike | None = None,
    set: Overrides = (),
    **running: Unpack[Running],
) -> Siblings:
    """Find, for each point, the really different one whose outputs are most alike, and how alike they are.

    Args:
        model: A store, a model file, or a bundled name.
        config: The model's config, if some pairs are to be confirmed by its solver.
        store: With a config, the folder in which the simulations are kept.
        outputs: One set of outputs to compare, or a dict of several sets by name. By default it is all of them.
        inputs: The inputs in one of which a sibling must differ. By default any will do.
        separation: The least such difference, as a share of that input's range.
        intervals: The intervals of the grid of points: one number, or one for each input. By default it is 4.
        points: A table of points, in place of the grid.
        floors: Floors by the name of an output, in place of the model's.
        confirm: With a config, how many pairs of each set are simulated. By default it is 8.
        plot: A PNG, SVG or PDF file, for the share of the points that are not unique at each ratio.
        set: Overrides of the config's keys.
        **running: `budget`, `workers`, `address`, `reuse` and `progress`, which `Running` describes.

    Returns:
        The `pairs` of points and siblings. Its `non_unique()` sums them up.

    Example:
        >>> found = simjury.analyse_siblings("cone-ludwik", outputs={"force": "C_GPa,S_GPa,hr_hm"}, intervals=1)
        >>> found.pairs["set"].unique().tolist()
        ['force']
    """
    from simjury.engine.analysis.matching import require_covers_model
    from simjury.engine.analysis.sibling_pairs import SiblingSearch, choose_points
    from simjury.engine.config.loading import load_config

    if not _LEAST_SEPARATION <= separation <= _MOST_SEPARATION:
        raise SimjuryError(
            f"`separation=` is a share of an input's range, from {_LEAST_SEPARATION:g} to {_MOST_SEPARATION:g}, "
            f"not {separation:g}"
        )
    if config is None and (set or any(option is not None for option in (store, confirm, running.get("reuse")))):
        raise SimjuryError(
            "`store=`, `confirm=`, `reuse=` and `set=` are for simulations; give `config=`, the solver's"
        )
    if confirm is not None and confirm < 1:
        raise SimjuryError(f"`confirm=` must be at least 1, not {confirm}")
    check_plot(plot)
    surrogate = load_surrogate(model)
    sets = _output_sets(outputs, _with_floors(surrogate.outputs, floors or {}))
    x = choose_points(surrogate, intervals, points)
    apart = known_columns(inputs, surrogate.inputs, "`inputs=`") or range(len(surrogate.inputs))
    search = SiblingSearch(surrogate, x, sets, separation, apart)

    if config is None:
        found = search.find(running.get("progress"))
    else:
        settings = load_config(config, set)
        require_covers_model(settings, surrogate, search.outputs)
        with open_stored_solver(settings, store, **running) as solver:
            found = search.find_and_confirm(solver, confirm or CONFIRM)

    if plot is not None:
        from simjury.pages.siblings_plot import SIZE, draw_non_unique

        write_picture(plot, SIZE, lambda figure: draw_non_unique(figure.subplots(), found.pairs))
    return found


def _with_floors(outputs: Mapping[str, Output], floors: Mapping[str, float]) -> dict[str, Output]:
    from simjury.engine.analysis.floors import is_valid_floor

    changed = dict(outputs)
    for name, floor in floors.items():
        if known_names([name], outputs, "`floors=`") != [name] or not is_valid_floor(floor):
            raise SimjuryError(f"`floors={name}={floor:g}`: give an output's name and a positive number")
        changed[name] = replace(outputs[name], floor=floor)
    return changed


def _output_sets(outputs: Names | Mapping[str, Names], known: dict[str, Output]) -> dict[str, dict[str, Output]]:
    """The outputs of each set, by its name. A set that was given no name is called after its outputs."""
    if not outputs:
        return {"all": known}
    labelled = outputs if isinstance(outputs, Mapping) else {"": outputs}
    sets = {}
    for label, listed in labelled.items():
        names = known_names(listed, known, "`outputs=`")
        if not names:
            raise SimjuryError(f"`outputs=`: the set '{label}' is empty; choose among {', '.join(known)}")
        sets[label or "+".join(names)] = {name: known[name] for name in names}
    return sets
