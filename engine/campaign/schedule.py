"""How many points a campaign proposes, and how many results each model waits for."""

from dataclasses import dataclass

from simjury.engine.campaign.settings import FEWEST_CHECKS, CampaignSettings

USUAL_BATCH = 16
_ROWS_A_WORKER = 24  # in order of arrival: how far the workers may run ahead while one model trains


@dataclass(frozen=True)
class Step:
    propose: int  # new rows, at once
    horizon: int  # results that the next model waits for
    last: bool = False  # there is no next model: the rest of the budget checks this one


@dataclass(frozen=True)
class Schedule:
    settings: CampaignSettings

    @property
    def checks(self) -> int:
        return min(self.settings.checks, max(FEWEST_CHECKS, self.settings.budget // 4))

    @property
    def ceiling(self) -> int:
        """Rows beyond this are kept for checking the last model."""
        return self.settings.budget - self.checks

    @property
    def by_arrival(self) -> bool:
        return self.settings.order == "arrival"

    def lookahead(self, workers: int) -> int:
        """Points to keep ready for workers that would otherwise idle."""
        return _ROWS_A_WORKER * workers if self.by_arrival else 0

    def first(self, rows: int, inputs: int, imported: int) -> Step:
        """The space-filling design, after `rows` spot checks."""
        usual = max(FEWEST_CHECKS, max(16, 8 * inputs) - imported)
        horizon = rows + (self.settings.initial or min(usual, max(2, (self.ceiling - rows) // 2)))
        return self._reach(rows, horizon, least=horizon)

    def after(self, rows: int, seen: int) -> Step:
        """What follows a model that was trained on `seen` of the `rows` proposed so far."""
        # In order of arrival, another model would take about as many rows to train as this one did.
        ending = rows + (rows - seen if self.by_arrival else 0) >= self.ceiling
        if ending and (total := max(rows, self.ceiling)) - seen <= self._forgone(total):
            return Step(max(0, self.settings.budget - rows), self.settings.budget, last=True)
        # Models are trained one after another, so a long lag stays full only if each brings as many points.
        batch = self.settings.batch or max(self._usual(seen), 0 if self.by_arrival else self.settings.lag or 0)
        return self._reach(rows, seen + batch, least=seen + 1)

    def _reach(self, rows: int, horizon: int, least: int) -> Step:
        lag = 0 if self.by_arrival else self._usual(horizon) if self.settings.lag is None else self.settings.lag
        total = max(rows, least, min(horizon + lag, self.ceiling))
        if total >= self.ceiling:  # the last model waits for most
            horizon = max(least, total - min(total if self.by_arrival else lag, self._forgone(total)))
        return Step(total - rows, horizon)

    def _forgone(self, rows: int) -> int:
        """How many rows the last model may do without. It is more where the user has put busy workers first."""
        return rows // (4 if self.by_arrival or self.settings.lag else 10)

    def _usual(self, rows: int) -> int:
        return min(max(USUAL_BATCH, rows // 7), 1000)
