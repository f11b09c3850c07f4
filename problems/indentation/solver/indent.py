"""Press an indenter in and take it out again, with Young's modulus 1."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.errors import SolverFailure
from simjury.problems.fem.banded import BandMatrix
from simjury.problems.fem.contact import Contact
from simjury.problems.fem.newton import Diverged, Equilibrium, Iterate, State
from simjury.problems.fem.plasticity import Plasticity, stiffened
from simjury.problems.indentation.solver.curve import LoadCurve
from simjury.problems.indentation.solver.indenter import Indenter, section_area
from simjury.problems.indentation.solver.mesh import GRADINGS, Specimen, graded, mesh_specimen
from simjury.problems.indentation.surface import Surface

_SAMPLES = 4  # steps in the last period of the mesh; every second one gives an unloading curve
_FIRST_DEPTH = 0.12
_UNLOADING = (0.1, 0.4, 0.75)  # shares of the elastic recovery at which the load is found
_TOLERANCE = 3e-4  # of the load
_MOST_HALVINGS = 40


@dataclass(frozen=True)
class Indent:
    """`curve` and `surface` are in units of the greatest depth."""

    curve: LoadCurve
    surface: Surface
    specimen: Specimen
    unloaded: State


def indent(indenter: Indenter, material: Plasticity, friction: float, level: float = 1.0) -> Indent:
    """The tip radius is in units of the greatest depth. `level` refines the mesh and the steps alike."""
    specimen = mesh_specimen(indenter.faces, level)
    depth = math.sqrt(math.pi / section_area(indenter.faces)) / indenter.spread / (1 + indenter.truncation)
    press = _Press(specimen, replace(indenter, tip_radius=indenter.tip_radius * depth), material, friction)

    depths = depth * _schedule(specimen.period, GRADINGS[indenter.faces].step / level, level)
    loads = []
    samples = []
    for state in press.load(depths):
        loads.append(press.force(state))
        if len(loads) > len(depths) - _SAMPLES:
            samples.append(state)

    curvature = float(np.mean((loads / depths**2)[-_SAMPLES:]))
    # A sharp tip has no length of its own, so its load is exactly proportional to the square of the depth.
    early = np.c_[depths / depth, np.divide(loads, depth**2)][: -_SAMPLES if indenter.tip_radius else 0]
    surfaces = []
    residual_depths = []
    remaining = []
    for index, loaded in enumerate(samples):
        unloaded = press.release(loaded)
        reached = -loaded.tool[0]
        points = (specimen.solid.nodes + unloaded.body.displacement)[specimen.grid[:, 0]]
        residual = float(np.min(press.indenter.height(points[..., 1]) - points[..., 0]))
        surfaces.append(Surface.from_nodes(points / reached, indenter))
        residual_depths.append(residual / reached)
        if index % 2:
            lifted = press.unload(loaded, unloaded, residual)
            remaining.append([press.force(state) / press.force(loaded) for state in lifted])
    return Indent(
        LoadCurve.through(early, curvature, float(np.mean(residual_depths)), _UNLOADING, np.mean(remaining, axis=0)),
        replace(surfaces[0], heights=np.mean([surface.heights for surface in surfaces], axis=0)),
        specimen,
        unloaded,
    )


def warm_up(faces: int, level: float) -> None:
    """Build the mesh, and call every kernel once on it."""
    specimen = mesh_specimen(faces, level)
    material = Plasticity(0.3, np.array([0.0, 1.0]), np.ones(2))
    solid = specimen.solid
    body = solid.at_rest(material)
    solid.deform(material, body, body.displacement, body.pressure)
    solid.tangent(material, replace(body, material=stiffened(body.material, body.material)))
    BandMatrix(1, 0).solve(np.zeros(1))


def _schedule(period: float, step: float, level: float) -> np.ndarray:
    """The depths at which steps end. The last few cover one period of the mesh, about depth 1.

    The load lags by about half of the latest step, so those must be short. An earlier step's error counts in
    proportion to the volume that it displaces.
    """
    last = period / _SAMPLES
    window = last * (_SAMPLES - 1)

    def size(x: np.ndarray) -> np.ndarray:
        early = np.minimum(step * np.exp(-1.5 * x), 0.4 / level)
        return np.minimum(last + 0.35 / level * np.maximum(-x - window, 0), early)

    return np.exp(window / 2 + graded(size, 0, math.log(_FIRST_DEPTH))[::-1])


class _Press:
    def __init__(self, specimen: Specimen, indenter: Indenter, material: Plasticity, friction: float) -> None:
        self.specimen = specimen
        self.indenter = indenter
        # Only for scaling springs and tolerances: between Tabor's hardness and Sneddon's.
        flow_stress = float(np.interp(0.08, material.plastic_strain, material.flow_stress))
        self._hardness = 1 / (1 / (3 * flow_stress) + 2 * indenter.spread)
        nodes = specimen.touching
        area = specimen.area
        springs = 1e6 * area, self._hardness * indenter.spread * area
        contact = Contact(indenter.distance, friction, nodes, specimen.supports.freedom[nodes], *springs)
        self._equilibrium = Equilibrium(specimen.solid, material, specimen.supports, contact)
        self._down = -np.eye(specimen.solid.nodes.shape[1])[0]
        self._halvings = 0

    def force(self, state: State) -> float:
        return float(-state.contact_force[:, 0].sum() * self.specimen.copies)

    def load(self, depths: np.ndarray) -> Iterator[State]:
        material = self._equilibrium.material
        grading = GRADINGS[self.indenter.faces]
        untouched = np.zeros((len(self.specimen.touching), len(self._down)))
        before = State(self.specimen.solid.at_rest(material), untouched, 0 * self._down)

        def step(state: State, now: float, depth: float) -> State:
            nonlocal before
            begun = state
            if now > 0.25 * depths[-1]:
                share = grading.anticipation[bool(depth > depths[-_SAMPLES - 1])]
                longer = min((depth - now) / (now + before.tool[0]), 1.5)  # than the last step
                flow = material.anticipate(state.body.material, share * longer)
                begun = replace(state, body=replace(state.body, material=flow))
            slack = 1 if depth > 0.8 * depths[-1] else 5
            after = self._advance(begun, depth, self._predict(before, state, depth), slack)
            before = state
            return after

        return self._follow(before, 0.0, depths, step, lambda depth: f"at {depth / depths[-1]:.0%} of the depth")

    def release(self, loaded: State) -> State:
        """Take the contact forces off."""

        def step(state: State, _: float, share: float) -> State:
            guess = Iterate(0 * state.body.displacement, state.body.pressure, (1 - share) * loaded.contact_force)
            return self._advance(state, -state.tool[0], guess, dead_load=True)

        return next(self._follow(loaded, 0.0, [1.0], step, lambda _: "on taking the load off"))

    def unload(self, loaded: State, unloaded: State, residual_depth: float) -> Iterator[State]:
        """Lift the indenter, in contact, towards the depth at which it would just touch the `unloaded` surface."""

        def step(state: State, done: float, share: float) -> State:
            part, body, end = (share - done) / (1 - done), state.body, unloaded.body
            pressure = body.pressure + part * (end.pressure - body.pressure)
            guess = Iterate(part * (end.displacement - body.displacement), pressure, (1 - part) * state.contact_force)
            return self._advance(state, share * residual_depth - (1 - share) * loaded.tool[0], guess)

        return self._follow(loaded, 0.0, _UNLOADING, step, lambda share: f"at {share:.0%} of the unloading")

    def _predict(self, before: State, state: State, depth: float) -> Iterate:
        """The last increment, magnified as the whole field is. At first, a dimple that the tip just pierces."""
        grid = self.specimen.grid
        radii = self.specimen.radii
        earlier = -before.tool[0]
        now = -state.tool[0]
        step = np.zeros_like(state.body.displacement)
        pressure = state.body.pressure
        if now:
            rate = (state.body.displacement - before.body.displacement)[grid] / (now - earlier)
            step[grid] = (depth - now) * _magnified(rate, radii, (depth + now) / (now + earlier))
            by_ring = pressure.reshape(len(radii) - 1, -1)
            pressure = _magnified(by_ring, (radii[1:] + radii[:-1]) / 2, depth / now).ravel()
        else:
            distance = np.linalg.norm(self.specimen.solid.nodes, axis=1) / (depth * self.indenter.spread)
            step[:, 0] = -0.999 * depth / (1 + 1.4 * distance) ** 2
        return Iterate(step, pressure, state.contact_force)

    def _advance(self, state: State, depth: float, guess: Iterate, slack: float = 1, dead_load: bool = False) -> State:
        radius = (max(depth, -state.tool[0]) + self.indenter.truncation) * self.indenter.spread
        load = self._hardness * section_area(self.indenter.faces) * radius**2 / self.specimen.copies
        tolerance = slack * _TOLERANCE * load, slack * _TOLERANCE * self._hardness * radius
        return self._equilibrium.advance(state, depth * self._down, guess, tolerance, dead_load)

    def _follow(
        self,
        state: State,
        now: float,
        targets: Iterable[float],
        step: Callable[[State, float, float], State],
        place: Callable[[float], str],
    ) -> Iterator[State]:
        """The states at `targets`. A `step` from a state at one time to another is halved if it diverges."""
        for target in targets:
            pending = [target]
            while pending:
                try:
                    state = step(state, now, pending[-1])
                    now = pending.pop()
                except Diverged as error:
                    self._halvings += 1
                    if self._halvings > _MOST_HALVINGS or len(pending) > 8:
                        raise SolverFailure(f"no convergence {place(target)}: {error}") from error
                    pending.append((now + pending[-1]) / 2)
            yield state


def _magnified(field: np.ndarray, radii: np.ndarray, factor: float) -> np.ndarray:
    """A field on rings (the first axis), spread out by `factor`."""
    place = np.interp(radii / factor, radii, np.arange(len(radii)))
    inner = np.minimum(place.astype(int), len(radii) - 2)
    share = (place - inner).reshape(-1, *[1] * (field.ndim - 1))
    return (1 - share) * field[inner] + share * field[inner + 1]
