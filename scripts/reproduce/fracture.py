"""Figs. 2, 3, 5, 7 and 8 and Table 1 of Liu et al., PNAS 118 (2021), under `strip` loading.

    python scripts/reproduce/fracture.py OUT [--reference FOLDER]

OUT gets the figures, their tables and summary.csv, which is also printed. Every simulation and network is kept there,
so the same command resumes. With `--reference`, our solver is compared with FOLDER/liu2020_network.csv, and the exit
code is 1 if any point differs by more than 4%. docs/papers.md has the figures, and docs/benchmarks.md the results.

The file has the columns `kind`, the four inputs and `y`, from the authors' 4/64/64/1 network. Our `y` is above it by a
mean of 0.9% at the corners and 1.2% at the random points, and by 1.56% at the centre. Our mesh error is far smaller;
the rest lies in the inferred loading, their mesh and their fit. We differ most at (a/b, w/b, L0/b, L1/b) = (0.8, 1,
0.4, 2), where a value 3% lower would give the paper's importance of a/b.

The benchmark has seed 0 and some 2,000 3D solves. Only the strip's width was fitted to the paper. The pool of 439,956
points, the 10,000 Nadam steps and the transfer's grids of 625 and 289 points are the paper's. `--members 20000` takes 4
CPU-hours a round, and `--simulated-levels` 2 or 3 takes 20 CPU-minutes or 4 hours.

Fig. 2. Each network is trained on the 486 points of the first grid, with scaled inputs and outputs; the paper's text
gives neither its count of networks nor its scaling. The median 4/32/32/1 has 0.46% there, 5.8% on the next grid (4,675
points) and 6.6% on the finest (56,133). On those two, `pentagon-stacked` under `strip` says where a network's error
peaks, and that point is simulated, so every error is against the solver. That stand-in claims 0.43%. It is within 0.24%
at the 486 points, and within 0.1% at the 42 peaks.

Fig. 3. The paper starts under 12%, and keeps more than 60% of its members. The worst of our 34 members is milder than
the worst of its 12,000. We also simulate every maximum of disagreement above 2.5%, so nearly all our queries come in
the first round, and the like totals may be chance. In each round the finest grid has a worse point than E_c, the worst
at the queries, which is why simjury's own claim adds a margin.

    round   trained on   members within 1% there   queries   E_c     on the finest grid
    1       486          99 of 100                 338       9.31%   9.96%
    2       824          34 of 100                 16        4.22%   4.58%

Fig. 5. The 2D surrogate claims 0.052%. Each input's importance is least between n = -1.25 and -0.85, so -1 is the best
whole number, and the reported alpha and errors use it. With -1.1, Eq. 6 gives 4.43%. Alpha is sensitive: a `y` at the
centre that is 1.1% lower gives the paper's value, and the authors' network is 1.5% lower there. With their alpha, Eq. 6
is within 4.82% of our solver.

Eq. 7 is above 3% at one point of 625, the corner (0.8, 1, 0.1, 2), since it neglects alpha's dependence on L0 and L1.
That may depend on the loaded area, which is inferred for the 2D beam too. The 2/4/1 network adds 0.65%, and the paper's
1.3%. Left to its own choices, `analyse transfer` takes n = -1.1 and the inputs a/b and L0/b, and is within 1.93%.

Table 1 is the error of Eq. 8 at the 16 corners, for keels of 45, 60 and 75 degrees. Each entry is a small difference
between a 3D and two 2D results. Ours shrink as the keel flattens, as they should.

Eq. 9 is tried for b/a from 1 to 1,000. With the paper's n1 = 1 and n2 = 3/2 it is furthest off near b/a = 6. With n2 =
1 it is within 2.6%.
"""

import argparse
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as in a campaign's actors; they are read when the libraries load
os.environ.setdefault("PJRT_NPROC", "1")

import numpy as np
import pandas as pd
from liu2021 import active_learning, assessment, connection, ellipse, figures, public_network, published

import simjury
from simjury.engine.analysis.grids import Grids
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.config.loading import load_config
from simjury.engine.percent import percent
from simjury.progress import show_progress

PAPER = "paper"
STACKED = "pentagon-stacked"
STRIP = {"problem.loading": "strip", "fidelities.plane.problem.loading": "strip", "outputs": {"y": {}}}
LEVELS = 3
CHECK_INTERVALS = 4
SLICE_INTERVALS = 16
NO_LIMIT = 10**6

say = partial(print, file=sys.stderr, flush=True)


class Reproduction:
    """Each part writes its tables and figure, and yields rows of the summary: what, the paper's value, and ours."""

    def __init__(self, options):
        self.options = options
        self.out = options.out
        self.paper = load_config(PAPER, {"committee.members": options.members})
        self.running = {"budget": NO_LIMIT, "workers": options.workers, "progress": say}
        self.store = self.out / "simulations"
        self.stacked = self.out / "stacked"

    def archive(self, theta=45):
        config = self.paper if theta == 45 else load_config(PAPER, {"problem.theta_deg": theta})
        store = self.store if theta == 45 else self.out / f"simulations-{theta}"
        return StoredSolver(config, store, NO_LIMIT, self.options.workers, say=say)

    def keep(self, name, table):
        table.to_csv(self.out / f"{name}.csv", index=False)
        return table

    def importances(self):
        table = self.keep("importances", simjury.analyse_importance(PAPER, self.store, intervals=1, **self.running))
        for name, importance in table.to_numpy():
            yield f"importance of {name}", f"{published.IMPORTANCES[name]}%", percent(importance)

    def surrogates(self):
        """One campaign gives the 2D model for the transfer, and on top of it the stand-in for Fig. 2."""
        with show_progress() as progress:
            status = simjury.run(STACKED, self.stacked, set=STRIP, workers=self.options.workers, progress=progress)
        if not status.succeeded:
            raise simjury.SimjuryError(f"the stand-in did not converge: {status.progress}")
        model = simjury.load(self.stacked)
        coarsest = self.paper.campaign.grid
        check = simjury.analyse_grid(PAPER, self.stacked, self.store, intervals=coarsest, levels=1, **self.running)
        yield "2D model: claimed error", "", percent(model.stack.below.claimed_error)
        yield "stand-in: claimed error", "", percent(model.claimed_error)
        yield "stand-in: worst error on the coarsest grid", "", percent(check["error"][0])

    def extraction(self):
        options = self.options
        grids = Grids(self.paper.campaign.grid, LEVELS)
        stand_in = simjury.load(self.stacked).evaluate
        folder = self.out / f"committee-{options.members}"
        with self.archive() as archive:
            truth = assessment.Truth(grids, self.paper.inputs, archive.results, stand_in, options.simulated_levels)
            networks = assessment.assess_networks(self.out / "networks", self.paper, truth, (16, 32), options.networks)
            campaign = active_learning.run_campaign(folder, self.paper, archive.problem, archive.results, say)
            rounds, queries = active_learning.tabulate(folder, campaign, truth)
        figures.save(self.out / "fig2.png", figures.fig2, self.keep("fig2", networks), options.simulated_levels)
        tables = self.keep("fig3a", rounds), self.keep("fig3b", queries)
        figures.save(self.out / "fig3.png", figures.fig3, *tables, self.paper.campaign.tolerance)
        peaks = np.setdiff1d(np.flatnonzero(truth.solved), grids.rows(options.simulated_levels - 1))
        if len(peaks):
            error = np.abs(stand_in(truth.points[peaks])[:, 0] / truth.y[peaks] - 1).max()
            yield f"stand-in: worst error at the {len(peaks)} peaks that were simulated", "", percent(error)
        for shape, error in networks[networks["level"] == LEVELS - 1].groupby("shape")["error"].min().items():
            yield f"Fig. 2: best {shape}", f"{published.BEST_NETWORKS[shape]}%", percent(error)
        shares = rounds["members"] / options.members
        yield "Fig. 3: members that qualify", "over 60%", f"{percent(shares.min())} to {percent(shares.max())}"
        yield "Fig. 3: first E_c", "under 12%", percent(rounds["E_c"].iloc[0])
        yield "Fig. 3: last E_c", "under 5%", percent(rounds["E_c"].iloc[-1])
        yield "Fig. 3: last committee on the finest grid", "", percent(rounds["on_finest_grid"].iloc[-1])
        yield "Fig. 3: rounds", 5, len(rounds)
        yield "Fig. 3: queries", 362, len(queries)

    def transfer(self):
        """At the paper's exponent, so that the errors can be compared. Our search is reported beside it."""
        analyse = partial(simjury.analyse_transfer, STACKED, self.stacked, self.store, set=STRIP, **self.running)
        searched = analyse(kernels="constant,network", intervals=CHECK_INTERVALS)
        found = analyse(exponent=published.EXPONENT, inputs=connection.SLICE, intervals=CHECK_INTERVALS)
        exponents = self.keep("fig5", searched.exponents)
        figures.save(self.out / "fig5.png", figures.fig5, exponents)
        with self.archive() as archive:
            more = connection.kernel_errors(found, archive.results, CHECK_INTERVALS, SLICE_INTERVALS)
        kernels = self.keep("kernels", found.kernels).set_index("kernel")
        best, own = searched.kernels.to_dict("records")
        yield "Fig. 5: best n for all inputs", published.EXPONENT, best["exponent"]
        for name in self.paper.inputs:
            yield f"Fig. 5: best n for {name}", "", exponents["exponent"][exponents[f"neglecting_{name}"].idxmin()]
        yield "alpha at the centre", published.ALPHA, f"{kernels['alpha']['constant']:.4f}"
        yield "change of y there that gives the paper's alpha", "", percent(more["their alpha at the centre"][0])
        yield "Eq. 6", "under 7%", percent(kernels["observed_error"]["constant"])
        yield "Eq. 6, with the paper's alpha", "under 7%", percent(more["their alpha"].max())
        yield "Eq. 6, with our best n", "", percent(best["observed_error"])
        yield "Eq. 7, with alpha from simulations", "under 3%", percent(more["exact slice"].max())
        yield "Eq. 7, points above 3%", 0, f"{np.sum(more['exact slice'] > 0.03)} of {len(more['exact slice'])}"
        yield "Eq. 7, added by the 2/4/1 network", "1.3%", percent(more["network on slice"].max())
        yield "Eq. 7, with the network", "under 5%", percent(kernels["observed_error"]["network"])
        yield f"Eq. 7, with our best n and a network on {own['inputs']}", "", percent(own["observed_error"])
        yield "Eq. 8", "", percent(kernels["observed_error"]["harmonic"])
        yield from self._keel_angles(found.pair)

    def _keel_angles(self, pair):
        columns = []
        for theta, errors in published.TABLE_1.items():
            with self.archive(theta) as archive:
                own = replace(pair, stack=replace(pair.stack, constants=archive.solver.fixed))
                columns.append(connection.keel_angle(theta, own, archive.results))
            yield f"Table 1: worst at {theta} degrees", f"{max(errors)}%", percent(columns[-1]["error"].max())
        figures.save(self.out / "fig7.png", figures.fig7, self.keep("table1", pd.concat(columns)))

    def elliptical_crack(self):
        table = self.keep("fig8", ellipse.compare())
        figures.save(self.out / "fig8.png", figures.fig8, table)
        yield "Eq. 9", "under 5%", percent(table["eq9_error"].abs().max())

    def public_network(self):
        """The row for all points."""
        with self.archive() as archive:
            path = self.options.reference / public_network.FILE
            return self.keep("network", public_network.compare(path, self.paper.inputs, archive.results)).iloc[-1]


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--reference", type=Path, metavar="FOLDER")
    parser.add_argument("--members", type=int, default=100, help="of Fig. 3's committee; the paper has 20,000")
    parser.add_argument("--networks", type=int, default=20, help="of each size in Fig. 2")
    parser.add_argument(
        "--simulated-levels", type=int, choices=(1, 2, 3), default=1, help="of Fig. 2: 486, 4,675 or 56,133 points"
    )
    parser.add_argument("--workers", type=int, help="simulations at once; by default they fill the CPUs")
    options = parser.parse_args(arguments)
    if options.reference and not (options.reference / public_network.FILE).is_file():
        parser.error(f"{options.reference} has no {public_network.FILE}")
    if options.networks < 2:
        parser.error("--networks must be at least 2")
    return options


def main():
    options = parse()
    work = Reproduction(options)
    agrees = True
    options.out.mkdir(parents=True, exist_ok=True)
    parts = work.importances, work.surrogates, work.extraction, work.transfer, work.elliptical_crack
    rows = [row for part in parts for row in part()]
    if options.reference:
        points, least, greatest, within = work.public_network()[["points", "least", "greatest", "within_limit"]]
        rows.append(("solver beside the authors' network", "", f"{percent(least)} to {percent(greatest)}"))
        rows.append((f"points within {percent(public_network.LIMIT)} of it", "", f"{within} of {points}"))
        agrees = within == points
    work.keep("summary", pd.DataFrame(rows, columns=["quantity", "paper", "ours"])).to_csv(sys.stdout, index=False)
    return int(not agrees)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except simjury.SimjuryError as error:
        say(f"error: {error}")
        sys.exit(2)
