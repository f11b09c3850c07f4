"""The actor that moves the loop's messages. It is the store's only writer."""

import time
from collections.abc import Callable
from contextlib import closing

import ray

from simjury.actors.committee import Trainer
from simjury.actors.job import Job
from simjury.actors.pool import SURVEY, Pool
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.stages import Fit
from simjury.engine.errors import naming_fidelity
from simjury.engine.inverse.course import Course
from simjury.engine.inverse.sampling import Sampling


@ray.remote(num_cpus=0)
class Orchestrator:
    def run(self, job: Job) -> None:
        trainer = Trainer()
        if isinstance(job.work, Config):
            with Ledger(job.store, job.work, job.setups[-1], job.existing, job.setups[:-1]) as ledger:
                for level, workers in zip(ledger.ladder.climb(), job.workers, strict=True):
                    with closing(Pool(level.setup, workers, job.environment)) as pool, naming_fidelity(level.name):
                        _run(level.campaign, ledger.commit, pool, trainer)
            return
        with Course(job.store, job.work) as course:
            for sampling, workers in zip(course.samplings, job.workers, strict=True):
                with closing(Pool(sampling.setup, workers, job.environment)) as pool:
                    _run(sampling, course.commit, pool, trainer)
            course.finish(trainer.regress)


def _run(campaign: Campaign | Sampling, commit: Callable[[str], None], pool: Pool, trainer: Trainer) -> None:
    while True:
        stages = campaign.ask(pool.size)
        commit(pool.remark)  # proposals are stored before they are dispatched
        for stage in stages:
            if isinstance(stage, Fit):
                trainer.submit(stage, pool.size)
            else:
                pool.submit(stage.points)
        if not (pool.busy or trainer.call):
            return
        _await_news(campaign, pool, trainer)


def _await_news(campaign: Campaign | Sampling, pool: Pool, trainer: Trainer) -> None:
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
