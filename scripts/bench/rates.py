"""What a hot path is held against: the core's rate for large matrix products, and where its own time goes."""

import cProfile
import pstats
import time

import numpy as np


def product_rate(dtype=np.float64, size=1024):
    """GFLOP/s, in the best of several products."""
    matrix = np.ones((size, size), dtype)
    seconds = []
    for _ in range(6):
        start = time.process_time()
        np.matmul(matrix, matrix)
        seconds.append(time.process_time() - start)
    return 2e-9 * size**3 / min(seconds)


def profile(function):
    """The CPU seconds of one call, and those spent under each function, by its name."""
    profiler = cProfile.Profile(time.process_time)
    profiler.runcall(function)
    stats = pstats.Stats(profiler)
    under = {}
    for (_, _, name), (*_, cumulative, _) in stats.stats.items():
        under[name] = max(cumulative, under.get(name, 0))
    return stats.total_tt, under


def shares(total, parts):
    parts = parts | {"the rest": total - sum(parts.values())}
    return ", ".join(f"{name} {seconds / total:.0%}" for name, seconds in parts.items())
