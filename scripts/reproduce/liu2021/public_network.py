"""Our solver beside the outputs of the authors' public network, which are a fit and not finite element results."""

import pandas as pd

FILE = "liu2020_network.csv"
LIMIT = 0.04


def compare(path, inputs, simulate):
    """For each kind of point, and for all, the range of ours / theirs - 1."""
    table = pd.read_csv(path)
    difference = pd.Series(simulate(table[list(inputs)].to_numpy())[:, 0] / table["y"].to_numpy() - 1)
    groups = [*difference.groupby(table["kind"]), ("all", difference)]
    rows = [(kind, len(d), d.min(), d.max(), d.mean(), int((d.abs() <= LIMIT).sum())) for kind, d in groups]
    return pd.DataFrame(rows, columns=["kind", "points", "least", "greatest", "mean", "within_limit"])
