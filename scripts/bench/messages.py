"""What the orchestrator spends on Ray. throughput.py runs this file, in the environment of a private instance."""

import sys
import time

import numpy as np
import ray

from simjury.actors.pool import WorkerPool
from simjury.engine.config.loading import load_config
from simjury.engine.execute.workers import MOST_WORKERS


@ray.remote(num_cpus=0)
class Sleeper:
    def sleep(self):
        time.sleep(600)


def per_result(config, count=500):
    """CPU seconds, with one point in each message, as for any simulation of a second or more."""
    pool = WorkerPool(config.freeze(), 1, {})
    clock = []
    for row in range(count + 1):
        pool.submit({row: dict.fromkeys(config.inputs, 0.5)})
        while pool.busy:
            pool.dispatch()
            pool.collect(ray.wait(list(pool.calls))[0][0])
        clock.append(time.process_time())
    pool.close()
    return (clock[-1] - clock[0]) / count


def per_worker(count=50):
    """CPU seconds that each call under way adds to one look for news."""
    sleeper = Sleeper.remote()
    calls = [*(sleeper.sleep.remote() for _ in range(MOST_WORKERS)), ray.put(None)]
    start = time.thread_time()
    for _ in range(count):
        ray.wait(calls)
        ray.wait(calls, num_returns=len(calls), timeout=0)
    return (time.thread_time() - start) / count / MOST_WORKERS


if __name__ == "__main__":
    ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=2**28)
    np.save("times.npy", [per_result(load_config(sys.argv[1])), per_worker()])
