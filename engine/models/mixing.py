"""Train each kind of member of a jury, weigh the kinds, and find where the jury as a whole is unsure."""

from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.models.learner import Committee, Learner, TrainingSet
from simjury.engine.models.mixture import Mixture, score_kinds, weigh_kinds
from simjury.engine.models.process.posterior import MOST_ROWS, Posterior, fit_processes

_FEWEST_ROWS_TO_HOLD_OUT = 48  # a smaller table gives every kind the same weight in its first round
_ROWS_PER_HELD_OUT_ROW = 6
_FULL_RELEVANCE = 0.05  # an input whose effect is this share of the greatest counts in full


@dataclass(frozen=True)
class MixedLearner:
    networks: Learner | None

    def train(self, rows: TrainingSet, seed: int, threads: int) -> Committee:
        """Weighted rows, and tables that are too large for a process, are left to the networks."""
        if rows.weight is not None or len(rows.y) > MOST_ROWS:
            if not self.networks:
                raise SimjuryError(
                    f"a Gaussian process serves a forward campaign of up to {MOST_ROWS:,} results; "
                    "remove committee.trainer"
                )
            return self.networks.train(rows, seed, threads)
        kinds, relevance = self._train_kinds(rows, seed, threads)
        shape = (len(kinds), rows.y.shape[1])
        scores = [score for score in rows.scores if score.shape == shape]
        if not scores and len(kinds) > 1 and len(rows.y) >= _FEWEST_ROWS_TO_HOLD_OUT:
            scores = [score for score in [self._score_by_holding_out(rows, seed, threads)] if score.shape == shape]
        weights = weigh_kinds(scores or [np.zeros(shape)], _eligible(kinds, shape))
        return MixedCommittee(kinds, weights, rows.floor, relevance)

    def _train_kinds(self, rows: TrainingSet, seed: int, threads: int) -> tuple[list[Committee], np.ndarray]:
        """The processes come first, and tell the networks which inputs matter and how to scale the outputs."""
        processes = fit_processes(rows, seed)
        effects = np.max([process.relevance() for process in processes], axis=0)
        relevance = np.minimum(1, effects / _FULL_RELEVANCE)
        kinds: list[Committee] = list(processes)
        if self.networks:
            advised = replace(rows, relevance=relevance, shift=processes[0].shift)
            kinds.insert(0, self.networks.train(advised, seed, threads))
        return kinds, relevance[: rows.unit.shape[1]]

    def _score_by_holding_out(self, rows: TrainingSet, seed: int, threads: int) -> np.ndarray:
        """Where no earlier round has tested the kinds, train them once more, without some rows."""
        order = np.random.default_rng(seed).permutation(len(rows.y))
        held_out, kept = np.split(order, [len(order) // _ROWS_PER_HELD_OUT_ROW])
        kinds, _ = self._train_kinds(replace(rows, unit=rows.unit[kept], y=rows.y[kept]), seed, threads)
        return score_kinds(_ensembles(kinds), rows.x[held_out], rows.y[held_out], rows.floor)


@dataclass(frozen=True, eq=False)
class MixedCommittee(Committee):
    """A `Committee` of several kinds."""

    kinds: list[Committee]
    weights: np.ndarray  # (kinds, outputs)
    floor: np.ndarray
    relevance: np.ndarray  # of each input, from 0 to 1

    def ensemble(self) -> Mixture:
        return Mixture(tuple(_ensembles(self.kinds)), self.weights)

    def spread(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As in the law of total variance, each kind adds its own spread and its distance from the jury's mean."""
        used = np.flatnonzero(self.weights.any(axis=1))
        means, distances = np.swapaxes([self.kinds[index].spread(unit) for index in used], 0, 1)
        weights = self.weights[used, None]
        mean = np.sum(weights * means, axis=0)
        return mean, np.sqrt(np.sum(weights * (distances**2 + (means - mean) ** 2), axis=0))

    def correlation(self) -> ErrorCorrelation:
        pairs = zip(self.kinds, self.weights, strict=True)
        processes = [(kind, weight) for kind, weight in pairs if isinstance(kind, Posterior) and weight.any()]
        return ErrorCorrelation(processes, self.relevance)


def _eligible(kinds: list[Committee], shape: tuple[int, int]) -> np.ndarray:
    """For each kind and output, whether it may have any weight. A process serves the outputs that it was fitted to."""
    eligible = np.ones(shape, bool)
    for row, kind in zip(eligible, kinds, strict=True):
        if isinstance(kind, Posterior):
            row[:] = np.isin(np.arange(len(row)), kind.own_outputs)
    return eligible


def _ensembles(kinds: list[Committee]) -> list[BaseEnsemble]:
    ensembles = [kind.ensemble() for kind in kinds]
    return [ensemble for ensemble in ensembles if isinstance(ensemble, BaseEnsemble)]
