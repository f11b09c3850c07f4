"""The actor that moves the loop's messages. It is the store's only writer."""

import ray

from simjury.actors.committee import CommitteeActor
from simjury.actors.job import Job
from simjury.actors.pool import Pool
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.campaign.stages import Fit


@ray.remote(num_cpus=0)
class Orchestrator:
    def run(self, job: Job) -> None:
        resources = ray.cluster_resources()
        workers, gpu = job.workers or int(resources["CPU"]), resources.get("GPU", 0) >= 1
        committee = CommitteeActor.options(num_gpus=int(gpu)).remote(workers, gpu)  # type: ignore[attr-defined]
        pool = Pool(job, workers)
        with Ledger(job.store, job.config, job.solver) as ledger:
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
