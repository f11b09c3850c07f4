"""Move the indenter through the steps of loading and unloading, and halve any step that diverges."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from simjury.engine.errors import SolverFailure
from simjury.problems.fem.contact import Contact
from simjury.problems.fem.newton import Diverged, Equilibrium, Iterate, State, Tolerance
from simjury.problems.fem.plasticity import Plasticity
from simjury.problems.indentation.solver.indenter import Indenter, section_area
from simjury.problems.indentation.solver.mesh import GRADINGS, HalfSpaceMesh

_TOLERANCE = 3e-4  # of the load
_EARLY_LOOSENING = 5  # the factor on that tolerance in early steps
_EARLY_UNTIL = 0.8  # of the greatest depth
_ANTICIPATE_FROM = 0.25  # of the greatest depth
_MOST_STEP_RATIO = 1.5  # the anticipated flow grows with the ratio of a step to the last, up to this
_MOST_HALVINGS = 40  # in a whole indent
_MOST_NESTED_HALVINGS = 8  # of one step
_TABOR_STRAIN = 0.08  # hardness is about `_TABOR_FACTOR` times the flow stress at this plastic strain
_TABOR_FACTOR = 3
_STIFF_SPRING = 1e6  # of the contact, for each unit of area
# The first step is guessed to leave a dimple.
_DIMPLE_DEPTH = 0.999  # of the indenter's, so that the tip just pierces it
_DIMPLE_DECAY = 1.4  # with the distance from the tip, in contact radii


class Press:
    """An indenter and the half-space that it is pressed into. Lengths are in the mesh's unit."""

    def __init__(self, mesh: HalfSpaceMesh, indenter: Indenter, material: Plasticity, friction: float) -> None:
        self._mesh = mesh
        self._indenter = indenter
        self._material = material
        # Only for scaling springs and tolerances: between Tabor's hardness and Sneddon's.
        flow_stress = float(np.interp(_TABOR_STRAIN, material.plastic_strain, material.flow_stress))
        self._hardness = 1 / (1 / (_TABOR_FACTOR * flow_stress) + 2 * indenter.spread)
        contact = Contact(
            indenter.distance,
            friction,
            mesh.touching,
            freedom=mesh.supports.freedom[mesh.touching],
            stiff=_STIFF_SPRING * mesh.area,
            soft=self._hardness * indenter.spread * mesh.area,
        )
        self._equilibrium = Equilibrium(mesh.solid, material, mesh.supports, contact)
        dimensions = mesh.solid.nodes.shape[1]
        self._down = -np.eye(dimensions)[0]
        self._halvings = 0

    def force(self, state: State) -> float:
        """The load on the whole indenter."""
        return float(-state.contact_force[:, 0].sum() * self._mesh.copies)

    def load(self, depths: np.ndarray, final_steps: int) -> Iterator[State]:
        """Press the indenter in from rest, and yield the state at each of `depths`. The `final_steps` are short."""
        grading = GRADINGS[self._indenter.faces]
        greatest = depths[-1]
        final_from = depths[-final_steps - 1]
        no_forces = np.zeros((len(self._mesh.touching), len(self._down)))
        at_rest = State(self._mesh.solid.at_rest(self._material), no_forces, tool=0 * self._down)
        previous = at_rest  # where the last step started

        def step(state: State, reached: float, depth: float) -> State:
            nonlocal previous
            start = state
            if reached > _ANTICIPATE_FROM * greatest:
                share = grading.final_anticipation if depth > final_from else grading.early_anticipation
                last_step = reached - _depth(previous)
                step_ratio = min((depth - reached) / last_step, _MOST_STEP_RATIO)
                anticipated = self._material.anticipate(state.body.material, share * step_ratio)
                start = replace(state, body=replace(state.body, material=anticipated))
            loosening = 1 if depth > _EARLY_UNTIL * greatest else _EARLY_LOOSENING
            result = self._advance(start, depth, self._predict(previous, state, depth), loosening)
            previous = state
            return result

        return self._follow(at_rest, depths, step, lambda depth: f"at {depth / greatest:.0%} of the depth")

    def release(self, loaded: State) -> State:
        """The state after the contact forces have been taken off."""

        def step(state: State, _: float, share: float) -> State:
            guess = Iterate(0 * state.body.displacement, state.body.pressure, (1 - share) * loaded.contact_force)
            return self._advance(state, _depth(state), guess, dead_load=True)

        return next(self._follow(loaded, [1.0], step, lambda _: "on taking the load off"))

    def unload(self, loaded: State, unloaded: State, residual_depth: float, shares: Iterable[float]) -> Iterator[State]:
        """Lift the indenter in contact, and yield the state at each of these `shares` of the way to `residual_depth`.

        The `unloaded` state, which `release` gives, is only for guessing each step.
        """

        def step(state: State, reached: float, share: float) -> State:
            share_of_rest = (share - reached) / (1 - reached)
            body = state.body
            guess = Iterate(
                step=share_of_rest * (unloaded.body.displacement - body.displacement),
                pressure=body.pressure + share_of_rest * (unloaded.body.pressure - body.pressure),
                contact_force=(1 - share_of_rest) * state.contact_force,
            )
            depth = share * residual_depth + (1 - share) * _depth(loaded)
            return self._advance(state, depth, guess)

        return self._follow(loaded, shares, step, lambda share: f"at {share:.0%} of the unloading")

    def _predict(self, previous: State, state: State, depth: float) -> Iterate:
        """A guess at the step from `state` to `depth`: the last step, magnified as the whole field is."""
        reached = _depth(state)
        step = np.zeros_like(state.body.displacement)
        if reached == 0:
            distance = np.linalg.norm(self._mesh.solid.nodes, axis=1) / (depth * self._indenter.spread)
            step[:, 0] = -_DIMPLE_DEPTH * depth / (1 + _DIMPLE_DECAY * distance) ** 2
            return Iterate(step, state.body.pressure, state.contact_force)

        grid = self._mesh.grid
        radii = self._mesh.radii
        earlier = _depth(previous)
        rate = (state.body.displacement - previous.body.displacement)[grid] / (reached - earlier)
        step[grid] = (depth - reached) * _magnified(rate, radii, (depth + reached) / (reached + earlier))
        element_radii = (radii[1:] + radii[:-1]) / 2
        pressure_by_ring = state.body.pressure.reshape(len(element_radii), -1)
        pressure = _magnified(pressure_by_ring, element_radii, depth / reached).ravel()
        return Iterate(step, pressure, state.contact_force)

    def _advance(
        self, state: State, depth: float, guess: Iterate, loosening: float = 1, dead_load: bool = False
    ) -> State:
        """The equilibrium at `depth`, to a tolerance that is in proportion to the size of the contact."""
        contact_radius = (max(depth, _depth(state)) + self._indenter.truncation) * self._indenter.spread
        load = self._hardness * section_area(self._indenter.faces) * contact_radius**2 / self._mesh.copies
        relative = loosening * _TOLERANCE
        tolerance = Tolerance(force=relative * load, gap=relative * self._hardness * contact_radius)
        return self._equilibrium.advance(state, depth * self._down, guess, tolerance, dead_load)

    def _follow(
        self,
        state: State,
        targets: Iterable[float],
        step: Callable[[State, float, float], State],
        describe: Callable[[float], str],
    ) -> Iterator[State]:
        """Yield the state at each of `targets`, which are values of a parameter that is 0 in `state`.

        `step(state, reached, target)` goes from one value to another, and is halved if it diverges. `describe` names a
        target in the message of a failure.
        """
        reached = 0.0
        for target in targets:
            pending = [target]
            while pending:
                try:
                    state = step(state, reached, pending[-1])
                    reached = pending.pop()
                except Diverged as error:
                    self._halvings += 1
                    if self._halvings > _MOST_HALVINGS or len(pending) > _MOST_NESTED_HALVINGS:
                        raise SolverFailure(f"no convergence {describe(target)}: {error}") from error
                    pending.append((reached + pending[-1]) / 2)
            yield state


def _depth(state: State) -> float:
    """How far the indenter's tip is below the original surface."""
    return -state.tool[0]


def _magnified(field: np.ndarray, radii: np.ndarray, factor: float) -> np.ndarray:
    """A field on rings of these `radii` (its first axis), spread outwards by `factor`."""
    place = np.interp(radii / factor, radii, np.arange(len(radii)))  # in rings
    inner = np.minimum(place.astype(int), len(radii) - 2)
    other_axes = tuple(range(1, field.ndim))
    share = np.expand_dims(place - inner, other_axes)
    return (1 - share) * field[inner] + share * field[inner + 1]
