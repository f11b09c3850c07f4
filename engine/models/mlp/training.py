"""The `Learner` of MLPs: scale the rows, choose a recipe, train, and drop the members that went wrong."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.learner import TrainingSet
from simjury.engine.models.mlp import gauss_newton
from simjury.engine.models.mlp.committee import MlpCommittee
from simjury.engine.models.mlp.recipe import Recipe, Trained, train_members
from simjury.engine.models.scaling import ScaledData, remove_trend, scale_data, scale_weighted_data, scale_with_shift
from simjury.engine.models.settings import USUAL_MEMBERS, CommitteeSettings
from simjury.engine.space.variables import relative_error

_PROBES = 256  # points at which members are compared
_PROBE_OVERHANG = 0.1  # they are drawn this far beyond the unit cube and clipped, so that some lie on its faces
_MOST_ATYPICAL = 2.5  # a member's distance from the median member, over the median of those distances
_MOST_TRAVEL = 1.15  # a member's distance from its start, over that of the second nearest among those that fit well
_FEWEST_SIMPLEST = 4  # so that their disagreement still means something
_GOOD_FIT = 1e-3  # a worst error on the rows that counts as fitting well, however the other members fit


@dataclass(frozen=True)
class MlpLearner:
    settings: CommitteeSettings
    choose_recipe: Callable[[CommitteeSettings, int, int, int], Recipe]  # from the rows, inputs and outputs
    linear: bool = False  # learn exact outputs as they stand, and never a logarithm of them
    trend_of_weighted_rows: bool = False  # take a plane out of weighted rows, as out of all that have features
    qualifying_error: float | None = None  # keep the members that fit exact rows so well; by default, the typical ones
    dtype: type = np.float64  # in which the members of exact rows are compared and delivered

    def train(self, rows: TrainingSet, seed: int, threads: int = 1) -> MlpCommittee:
        """Train the members, and keep those that are fit to serve. `threads` never changes the result."""
        committee, trained = self.train_all(rows, seed, threads)
        errors = trained.errors
        if rows.weight is not None:
            return committee.select(_finite_members(errors))
        if self.qualifying_error is None:
            if self._recipe(rows).train is gauss_newton.train:
                committee = committee.select(_simplest_members(trained))
            qualified = _typical_members(committee.ensemble(), rows, seed)
        else:
            qualified = np.flatnonzero(errors <= self.qualifying_error)
        if len(qualified) < 2:
            raise SimjuryError(
                f"fewer than two of {len(committee)} members fit the {len(rows.y)} results (the best is "
                f"{np.nanmin(errors):.1%} off); raise committee.members or committee.steps, or change committee.trainer"
            )
        return committee.select(qualified).astype(self.dtype)

    def train_all(self, rows: TrainingSet, seed: int, threads: int = 1) -> tuple[MlpCommittee, Trained]:
        """Every member, however it fares, and how it fared."""
        data, link, trend = self._scale(rows)
        recipe = self._recipe(rows)
        members = self.settings.members or USUAL_MEMBERS
        trained = train_members(recipe, data, members, seed, threads, rows.relevance)
        return MlpCommittee(recipe.member, trained.params, link, rows.floor, threads, trend, members), trained

    def _recipe(self, rows: TrainingSet) -> Recipe:
        count, inputs = rows.x.shape
        return self.choose_recipe(self.settings, count, inputs, rows.y.shape[1])

    def _scale(self, rows: TrainingSet) -> tuple[ScaledData, Link, np.ndarray | None]:
        """What the networks learn, the link from that to the outputs, and the slopes of any plane beside them."""
        has_trend = rows.extend is not None
        if rows.shift is not None:
            data, link = scale_with_shift(rows.x, rows.y, rows.floor, rows.shift)
        elif rows.weight is None:
            data, link = scale_data(rows.x, rows.y, rows.floor, self.linear, has_trend)
        else:
            has_trend = self.trend_of_weighted_rows
            data, link = scale_weighted_data(rows.x, rows.y, rows.weight)
        if not has_trend:
            return data, link, None
        data, trend = remove_trend(data)
        return data, link, trend


def _finite_members(errors: np.ndarray) -> np.ndarray:
    finite = np.flatnonzero(np.isfinite(errors))
    if not len(finite):
        raise SimjuryError("no member of the committee could be trained; see that the columns are finite")
    return finite


def _simplest_members(trained: Trained) -> np.ndarray:
    """The members that fitted the rows without moving much further from their start than was needed.

    A member can miss a weak effect with no trend, such as a shallow parabola, because its first steps do not find
    it. It then fits the rows all the same, by bending along inputs that hardly matter, and is tens of times worse
    between them. Such members are often the majority, so comparing members cannot find them. But Levenberg-Marquardt
    takes the shortest step that fits, and memorising the rows is a longer way than learning the effect.
    """
    errors = np.nan_to_num(trained.errors, nan=np.inf)
    fits_well = errors <= max(_GOOD_FIT, np.median(errors))
    nearest = np.sort(trained.distances[fits_well])[:2]
    simplest = np.flatnonzero(trained.distances <= _MOST_TRAVEL * nearest[-1])
    return simplest if len(simplest) >= _FEWEST_SIMPLEST else np.argsort(trained.distances)[:_FEWEST_SIMPLEST]


def _typical_members(ensemble: Ensemble, rows: TrainingSet, seed: int) -> np.ndarray:
    """Members not far from the median one. A stuck or wild member would spoil the mean and draw every query."""
    rng = np.random.default_rng(seed)
    probes = rng.uniform(-_PROBE_OVERHANG, 1 + _PROBE_OVERHANG, (_PROBES, rows.unit.shape[1])).clip(0, 1)
    predicted = ensemble.members(rows.with_features(probes))
    from_median = relative_error(predicted, np.nanmedian(predicted, axis=0), rows.floor[:, None])
    distance = np.sqrt(np.mean(from_median**2, axis=(1, 2)))
    return np.flatnonzero(distance <= _MOST_ATYPICAL * np.nanmedian(distance))
