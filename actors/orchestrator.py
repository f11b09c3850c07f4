"""The actor that moves the loop's messages. It is the store's only writer."""

from pathlib import Path

import ray

from simjury.actors.committee import CommitteeActor
from simjury.actors.job import Job
from simjury.actors.pool import Pool
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.campaign.stages import Fit, Sample
from simjury.engine.problem import Result


@ray.remote(num_cpus=0)
class Orchestrator:
    def simulate(self, job: Job, sample: Sample) -> dict[int, Result]:
        """Simulations alone, with no store."""
        return {row: result for results in Pool(job).simulate(sample.points) for row, result in results.items()}

    def run(self, job: Job, store: Path) -> None:
        pool, gpu = Pool(job), ray.cluster_resources().get("GPU", 0) >= 1
        committee = CommitteeActor.options(num_gpus=int(gpu)).remote(pool.size, gpu)  # type: ignore[attr-defined]
        with Ledger(store, job.config, job.solver) as ledger:
            campaign = ledger.campaign
            while True:
                stage = campaign.ask()
                ledger.commit()  # proposals are stored before they are dispatched
                if stage is None:
                    return
                if isinstance(stage, Fit):
                    campaign.tell(ray.get(committee.fit.remote(stage)))
                    continue
                for results in pool.simulate(stage.points):
                    campaign.tell(results)
                    ledger.commit()
