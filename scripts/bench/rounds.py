"""The CPU seconds of one round, which is training and then choosing queries, for the jury and for 32 networks alone.

    python scripts/bench/rounds.py [--inputs N] [--outputs N] [ROWS ...]

Each is timed on one core, after a first run that compiles. The jury's kinds have equal weights, its slowest case.
"""

import argparse
import os
import resource
import time

os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

from dataclasses import replace

import numpy as np
from functions import Function, curves
from offline import campaign_on

from simjury.engine.models.fitting import run_fit
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.problem import Result


def first_fit(rows, inputs, outputs):
    """The fit that follows a design of so many rows. Inputs beyond the sixth have a small effect each."""

    def evaluate(u):
        return curves(u[:, :6], outputs) * (1 + 0.01 * u[:, 6:].sum(axis=1, keepdims=True))

    function = Function(evaluate, inputs, 0.01, outputs=outputs)
    campaign = campaign_on(function, initial=rows, budget=10 * rows)
    campaign.ask()
    values = function.table(campaign.table.matrix(campaign.table.inputs))
    campaign.tell({row: Result(dict(zip(campaign.table.outputs, y, strict=True))) for row, y in enumerate(values)})
    (stage,) = campaign.ask()
    return replace(stage, scores=tuple(np.zeros((kinds, outputs)) for kinds in (2, 1 + outputs)))


def seconds(stage):
    run_fit(stage)
    start = time.process_time()
    run_fit(stage)
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[128, 320, 1000, 20_000])
    parser.add_argument("--inputs", type=int, default=6)
    parser.add_argument("--outputs", type=int, default=2)
    arguments = parser.parse_args()
    for rows in arguments.rows:
        stage = first_fit(rows, arguments.inputs, arguments.outputs)
        jury = seconds(stage)
        networks = seconds(replace(stage, committee=CommitteeSettings("networks")))
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{rows} rows: {jury:.1f} s, {jury / networks:.2f} of the networks'; at most {memory:.1f} GB", flush=True)
