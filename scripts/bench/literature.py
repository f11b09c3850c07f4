"""Test functions that others have published, mapped onto the unit cube. Points are rows.

`STANDARD` are the usual six of the surrogate literature, and the jury was tuned with them in view. `FURTHER` were
written down, with their tolerances, only after its design had been frozen. An output that reaches zero has a floor of
a tenth of its greatest size, or is shifted as its docstring says.
"""

import numpy as np
from functions import FUNCTIONS, Function, spread


def friedman(u):
    """Friedman (1991), plus 10, with 15 further inputs that have no effect."""
    a, b, c, d, e = u.T[:5]
    return 10 + 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def ishigami(u):
    """Ishigami and Homma (1990), plus 20."""
    x = np.pi * (2 * u.T - 1)
    return 20 + np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2


def otl_circuit(u):
    """The midpoint voltage of a push-pull stage (Ben-Ari and Steinberg, 2007)."""
    base1, base2, feedback, collector1, collector2, beta = spread(
        u, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]
    )
    base_voltage = 12 * base2 / (base1 + base2)
    share = beta * (collector2 + 9) / (beta * (collector2 + 9) + feedback)
    return share * (base_voltage + 0.74 + 0.74 * feedback / collector1) + 11.35 * (1 - share)


def piston(u):
    """A piston's cycle time (Kenett and Zacks, 1998)."""
    mass, area, start_volume, spring, pressure, ambient, filling = spread(
        u, [30, 0.005, 0.002, 1000, 9e4, 290, 340], [60, 0.02, 0.01, 5000, 11e4, 296, 360]
    )
    energy = pressure * start_volume * ambient / filling
    force = pressure * area + 19.62 * mass - spring * start_volume / area
    stroke = (np.sqrt(force**2 + 4 * spring * energy) - force) / (2 * spring)
    return 2 * np.pi * np.sqrt(mass / (spring + energy / stroke**2))


def wing_weight(u):
    """A light aircraft's wing (Forrester, Sóbester and Keane, 2008)."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load_factor, gross, paint = spread(
        u, [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025], [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08]
    )
    cosine = np.cos(np.radians(sweep))
    bases = [area, fuel, aspect / cosine**2, pressure, taper, 100 * thickness / cosine, load_factor * gross]
    powers = [0.758, 0.0035, 0.6, 0.006, 0.04, -0.3, 0.49]
    return 0.036 * np.prod(np.transpose(bases) ** powers, axis=1) + area * paint


STANDARD = {
    "borehole": FUNCTIONS["borehole"],
    "friedman": Function(friedman, 20, 0.01),
    "ishigami": Function(ishigami, 3, 0.01),
    "otl_circuit": Function(otl_circuit, 6, 0.005),
    "piston": Function(piston, 7, 0.01),
    "wing_weight": Function(wing_weight, 10, 0.005),
}
FURTHER = {}
