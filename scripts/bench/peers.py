"""The peers of throughput.py, which runs this file. Each saves every result, and has two workers."""

import sys
import time
from pathlib import Path

import numpy as np


def sleep(seconds):
    started = time.time()
    time.sleep(seconds)
    return started, time.time() - started


def libensemble(seconds, count):
    from libensemble.alloc_funcs.give_pregenerated_work import give_pregenerated_sim_work
    from libensemble.libE import libE

    def simulate(_, __, specs):
        return np.array([sleep(seconds)], specs["out"])

    points = np.zeros(count, [("x", float, 4), ("sim_id", int), ("sim_started", bool)])
    points["x"] = np.random.default_rng(0).random((count, 4))
    points["sim_id"] = range(count)
    history, _, _ = libE(
        {"sim_f": simulate, "in": ["x"], "out": [("began", float), ("seconds", float)]},
        {},
        {"sim_max": count},
        alloc_specs={"alloc_f": give_pregenerated_sim_work},
        libE_specs={"comms": "local", "nworkers": 2, "save_every_k_sims": 1, "disable_resource_manager": True},
        H0=points,
    )
    return np.c_[history["began"], history["seconds"]]


def tune(seconds, count):
    import ray
    from ray import tune

    ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=2**28)
    results = tune.Tuner(
        lambda _: dict(zip(("began", "seconds"), sleep(seconds), strict=True)),
        param_space={"x": tune.uniform(0, 1)},
        tune_config=tune.TuneConfig(num_samples=count, reuse_actors=True),
        run_config=tune.RunConfig(storage_path=str(Path.cwd()), verbose=0),
    ).fit()
    return [(result.metrics["began"], result.metrics["seconds"]) for result in results]


if __name__ == "__main__":
    name, seconds, count = sys.argv[1:]
    np.save("times.npy", {"libensemble": libensemble, "tune": tune}[name](float(seconds), int(count)))
