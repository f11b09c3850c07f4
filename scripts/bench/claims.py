"""How often the claimed error covers the true worst error, on synthetic functions. It does not use Ray.

    python scripts/bench/claims.py [--seeds FIRST STOP] [FUNCTION ...]

The true worst error is the greatest at 50,000 points, faces and corners among them.

The aims are that 97% of final claims cover, and that the median claim is within twice the true error.
Misses on `bump` led to the queries at bends, and misses on `diverging` to the claim's term for failed checks, so
`diverging` is reported for seeds from 10. It fails in a fifth of the box. `noisy` scatters by its tolerance.
"""

import argparse
import os

os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from functions import FUNCTIONS
from offline import campaign_on, judge, models_of


def claims(function, seed, **settings):
    """The finished campaign, and claimed / true worst error for each round's model."""
    campaign = campaign_on(function, seed=seed, **{"tolerance": function.tolerance, "budget": 400, **settings})
    true_error = judge(function)
    models = models_of(campaign, function)
    return campaign, [model.claimed_error / true_error(model.evaluate, model.excludes) for model in models]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(FUNCTIONS))
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 10))
    arguments = parser.parse_args()
    for name in arguments.functions:
        campaigns, ratios = zip(*(claims(FUNCTIONS[name], seed) for seed in range(*arguments.seeds)), strict=True)
        final = np.array([r[-1] for r in ratios])
        every = np.concatenate(ratios)
        print(
            f"{name}: {sum(c.status.succeeded for c in campaigns)}/{len(final)} converged, median "
            f"{np.median([len(c.table) for c in campaigns]):.0f} simulations; final claims cover {np.sum(final >= 1)}, "
            f"claim/true least {final.min():.2f}, median {np.median(final):.2f}; "
            f"all rounds cover {np.sum(every >= 1)}/{len(every)}",
            flush=True,
        )
