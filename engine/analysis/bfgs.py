"""Many small bounded minimisations at once, by BFGS, so that each step asks a surrogate only a few times."""

from typing import Protocol

import numpy as np

_SUFFICIENT = 1e-4  # Armijo's share of the promised fall
_SETTLED = 1e-4  # of the value: a search ends when a full step promises less
_BACKTRACKS = 8
_SHRINK = 0.3  # the factor by which each backtrack shortens a step
_BOUNDS_A_STEP = 6  # the most bounds that one step may meet and slide along
_NO_MOVE = 1e-100
_DAMPING = 0.8  # Powell's: the most by which one update may lower the curvature along its step


class Objective(Protocol):
    """A positive function for each search. `which` gives the search to which each row of `x` belongs."""

    def value(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        """The value of each row, which is infinite where a search may not go."""

    def gradient(self, x: np.ndarray, which: np.ndarray) -> np.ndarray: ...

    def curvature(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        """Positive definite first guesses at the Hessians."""


def minimise(objective: Objective, start: np.ndarray, low: np.ndarray, high: np.ndarray, steps: int) -> np.ndarray:
    """Where each search ends. All arrays are (searches, inputs), and each start has a finite value."""
    x = start.copy()
    live = np.arange(len(start))
    value = objective.value(x, live)
    gradient = objective.gradient(x, live)
    hessian = objective.curvature(x, live)
    for steps_left in reversed(range(steps)):
        step = _bounded_step(hessian[live], gradient[live], low[live] - x[live], high[live] - x[live])
        promise = -np.sum(gradient[live] * step, axis=1)
        moved = np.zeros(len(live), bool)
        trying = np.flatnonzero(promise > _SETTLED * value[live])
        for _ in range(_BACKTRACKS):
            if not len(trying):
                break
            rows = live[trying]
            trial = np.clip(x[rows] + step[trying], low[rows], high[rows])
            reached = objective.value(trial, rows)
            good = reached <= value[rows] - _SUFFICIENT * promise[trying]
            x[rows[good]] = trial[good]
            value[rows[good]] = reached[good]
            moved[trying[good]] = True
            trying = trying[~good]
            step[trying] *= _SHRINK
            promise[trying] *= _SHRINK
        live = live[moved]
        if not (steps_left and len(live)):
            break
        new = objective.gradient(x[live], live)
        hessian[live] = _update(hessian[live], step[moved], new - gradient[live])
        gradient[live] = new
    return x


def _bounded_step(hessian: np.ndarray, gradient: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A step towards the quadratic's minimum. An input that meets its bound stays there, and the others go on."""
    held_at_low = (low >= 0) & (gradient > 0)
    held_at_high = (high <= 0) & (gradient < 0)
    free = (low < high) & ~held_at_low & ~held_at_high
    step = np.zeros_like(gradient)
    identity = np.eye(gradient.shape[1])
    rows = np.arange(len(gradient))
    for _ in range(_BOUNDS_A_STEP):
        here = free[rows]
        slope = gradient[rows] + _times(hessian[rows], step[rows])
        reduced = np.where(here[:, :, None] & here[:, None], hessian[rows], identity)
        move = -np.linalg.solve(reduced, (slope * here)[..., None])[..., 0]
        gap = np.where(move > 0, high[rows], low[rows]) - step[rows]
        room = np.divide(gap, move, out=np.full_like(gap, np.inf), where=np.abs(move) > _NO_MOVE)
        share = room.min(axis=1, keepdims=True).clip(0, 1)
        step[rows] += share * move
        free[rows] &= room > share
        rows = rows[share[:, 0] < 1]
        if not len(rows):
            break
    return step


def _update(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update, with Powell's damping to keep it positive definite (Nocedal and Wright, Procedure 18.2)."""
    expected = _times(hessian, step)
    assumed = np.sum(step * expected, axis=1, keepdims=True)
    found = np.sum(step * change, axis=1, keepdims=True)
    weight = _DAMPING * assumed / np.maximum(assumed - found, _DAMPING * assumed)
    change = weight * change + (1 - weight) * expected
    found = weight * found + (1 - weight) * assumed
    return hessian + change[:, None] * (change / found)[..., None] - expected[:, None] * (expected / assumed)[..., None]


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("sij,sj->si", matrices, vectors)
