"""A campaign for each fidelity, run from cheap to dear. A config without fidelities is a ladder of one level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.paper import PaperCampaign
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.status import State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.fidelity.stacking import stack_on
from simjury.engine.solver.setup import Setup


@dataclass(frozen=True)
class Level:
    name: str  # empty for the config's own problem
    setup: Setup
    campaign: Campaign


class Ladder:
    def __init__(self, config: Config, setup: Setup, cheaper: Sequence[Setup] = ()) -> None:
        """`cheaper` has a setup for each of the config's fidelities."""
        self._fidelities = config.fidelities
        self.levels = [
            Level(name, each, (PaperCampaign if own.campaign.rule == "paper" else Campaign)(own, each.solver))
            for (name, own), each in zip(config.levels.items(), (*cheaper, setup), strict=True)
        ]
        self.top = self.levels[-1].campaign

    def climb(self) -> Iterator[Level]:
        """Each level, once the caller has run the one before it to its end.

        A level that spent its budget serves all the same: the next one's claim is checked against its own solver.
        """
        yield (below := self.levels[0])
        for level in self.levels[1:]:
            if not (model := below.campaign.model):
                raise SimjuryError(
                    f"fidelity '{below.name}' gave no model; raise fidelities.{below.name}.campaign.budget"
                )
            constants = level.setup.solver.fixed if level.setup.solver else {}
            features = self._fidelities[below.name].features
            level.campaign.stack = stack_on(model, features, level.campaign.config.inputs, constants)
            yield (below := level)

    @property
    def status(self) -> Status:
        """That of the dearest level. Its message says which cheaper one it waits for."""
        cheaper = {level.name: level.campaign.status for level in self.levels[:-1]}
        status = replace(self.top.status, fidelities={name: each.simulations for name, each in cheaper.items()})
        for name, each in cheaper.items():
            if each.state == State.RUNNING:
                return replace(status, state=State.RUNNING, message=f"fidelity '{name}' is at {each.progress}")
        return status
