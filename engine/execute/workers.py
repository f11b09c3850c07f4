"""How many simulations this machine can run at once."""

import math
import os
from contextlib import suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.problem import RunSettings

MOST_WORKERS = 1024


def available_cpus() -> int:
    """The least of what the affinity mask, a Slurm allocation and a container's quota allow."""
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    with suppress(ValueError):
        limits.append(int(os.environ.get("SLURM_CPUS_ON_NODE") or os.environ.get("SLURM_CPUS_PER_TASK", "")))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))


def require_workers(workers: int | None) -> None:
    """Refuse a number of workers that is out of range. None stands for the default."""
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise SimjuryError(f"`workers=` must lie between 1 and {MOST_WORKERS}, not {workers}")


def count_workers(run: RunSettings, workers: int | None) -> int:
    """`workers`, or else as many as fill the CPUs; never more than the problem allows at once."""
    require_workers(workers)
    count = workers or available_cpus() // run.cores
    if not count:
        raise SimjuryError(
            f"problem.cores = {run.cores}, but only {available_cpus()} CPUs are ours; lower it, or give `workers=1`"
        )
    return min(count, run.max_concurrent or count)
