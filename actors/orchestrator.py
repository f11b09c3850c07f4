"""The actor that moves the loop's messages. It is the store's only writer."""

import time
from contextlib import closing

import ray

from simjury.actors.committee import Trainer
from simjury.actors.job import Job
from simjury.actors.pool import SURVEY, Pool
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.stages import Fit
from simjury.engine.errors import naming_fidelity
from simjury.engine.fidelity.ladder import Level


@ray.remote(num_cpus=0)
class Orchestrator:
    def run(self, job: Job) -> None:
        trainer = Trainer()
        with Ledger(job.store, job.config, job.setups[-1], job.existing, job.setups[:-1]) as ledger:
            for level, workers in zip(ledger.ladder.climb(), job.workers, strict=True):
                with closing(Pool(level.setup, workers, job.environment)) as pool:
                    _run_level(level, ledger, pool, trainer)


def _run_level(level: Level, ledger: Ledger, pool: Pool, trainer: Trainer) -> None:
    with naming_fidelity(level.name):
        while True:
            stages = level.campaign.ask(pool.size)
            ledger.commit(pool.remark)  # proposals are stored before they are dispatched
            for stage in stages:
                if isinstance(stage, Fit):
                    trainer.submit(stage, pool.size)
                else:
                    pool.submit(stage.points)
            if not (pool.busy or trainer.call):
                return
            _await_news(level.campaign, pool, trainer)


def _await_news(campaign: Campaign, pool: Pool, trainer: Trainer) -> None:
    """Tell the campaign all that is ready, once anything is. Workers get their next points before the commit."""
    told, remark = False, pool.remark
    pool.dispatch()
    while not told and pool.remark == remark:
        calls = [*pool.calls, *filter(None, [trainer.call])]
        if not calls:  # the cluster has no room just now
            time.sleep(SURVEY)
        elif ray.wait(calls, timeout=SURVEY)[0]:
            for call in ray.wait(calls, num_returns=len(calls), timeout=0)[0]:
                if outcome := pool.collect(call) if call in pool.calls else trainer.collect():
                    campaign.tell(outcome)
                    told = True
        pool.dispatch()
