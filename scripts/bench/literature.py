"""Test functions that others have published, mapped onto the unit cube. Points are rows.

`STANDARD` are the usual six of the surrogate literature, and the jury was tuned with them in view. `FURTHER` were
first run on a frozen design, whose claims missed on two of them, and so they shaped the claim too. `HELD_OUT` were
written down, with their tolerances, only after that, and nothing was tuned on them. An output that reaches zero
has a floor of about a tenth of its greatest size, or is shifted as its docstring says.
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


def branin(u):
    """Branin's function, as in Dixon and Szegö (1978)."""
    a, b = spread(u, [-5, 0], [10, 15])
    return (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def franke(u):
    """Franke (1979)."""
    a, b = 9 * u.T
    hills = 0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    return hills + 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10) - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2)


def hartmann(u):
    """Hartmann's function of three inputs, as in Dixon and Szegö (1978)."""
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    return -np.exp(-np.sum(widths * (u[:, None] - centres) ** 2, axis=2)) @ [1, 1.2, 3, 3.2]


def park(u):
    """The second function of Park (1991)."""
    a, b, c, d = u.T
    return 2 / 3 * np.exp(a + b) - d * np.sin(c) + c


def sobol_g(u):
    """Sobol's g-function, which has a kink along each input, with the coefficients of Marrel et al. (2008)."""
    a = np.array([1, 2, 5, 10, 20, 50, 100, 500])
    return np.prod((np.abs(4 * u - 2) + a) / (1 + a), axis=1)


def gramacy_lee(u):
    """Gramacy and Lee (2009), without the noise. Two of its six inputs have no effect."""
    return np.exp(np.sin((0.9 * (u[:, 0] + 0.48)) ** 10)) + u[:, 1] * u[:, 2] + u[:, 3]


def dette_pepelyshev(u):
    """The function of eight inputs in Dette and Pepelyshev (2010)."""
    a, b, c = u.T[:3]
    curved = 4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2 + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2
    return curved + np.log1p(np.cumsum(u[:, 2:], axis=1))[:, 1:] @ np.arange(4, 9)


def welch(u):
    """Welch et al. (1992)."""
    x = dict(enumerate(u.T - 0.5, start=1))
    slopes = {2: 0.05, 3: 0.08, 5: 1, 6: -0.03, 7: 0.03, 9: -0.09, 10: -0.01, 11: -0.07, 14: -0.04, 15: 0.06}
    slopes |= {17: -0.01, 18: -0.03, 19: -5}
    curved = 5 * x[12] / (1 + x[1]) + 5 * (x[4] - x[20]) ** 2 + 40 * x[19] ** 3 + 0.25 * x[13] ** 2
    return curved + sum(slope * x[index] for index, slope in slopes.items())


def morris(u):
    """Morris, Moore and McKay (2006), where 5 of the 30 inputs have an effect."""
    active = u[:, :5]
    pairs = (active.sum(axis=1) ** 2 - np.sum(active**2, axis=1)) / 2
    return (np.sqrt(12) - 6 * np.sqrt(0.4)) * active.sum(axis=1) + 12 / np.sqrt(40) * pairs


FURTHER = {
    "branin": Function(branin, 2, 0.01),
    "franke": Function(franke, 2, 0.01, floor=0.12),
    "hartmann": Function(hartmann, 3, 0.02, floor=0.39),
    "park": Function(park, 4, 0.005),
    "gramacy_lee": Function(gramacy_lee, 6, 0.02),
    "dette_pepelyshev": Function(dette_pepelyshev, 8, 0.02),
    "sobol_g": Function(sobol_g, 8, 0.05),
    "welch": Function(welch, 20, 0.05, floor=1.4),
    "morris": Function(morris, 30, 0.01, floor=1.7),
}


def currin(u):
    """The exponential function of Currin et al. (1988)."""
    a, b = u.T
    decay = 1 - np.exp(-0.5 / np.maximum(b, 1e-9))
    return decay * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)


def camel(u):
    """The six-hump camel, as in Dixon and Szegö (1978), on the usual inner box."""
    a, b = spread(u, [-2, -1], [2, 1])
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def lim(u):
    """The function of Lim et al. (2002) that is no polynomial."""
    a, b = u.T
    return ((30 + 5 * a * np.sin(5 * a)) * (4 + np.exp(-5 * b)) - 100) / 6


def impedance(u):
    """The series circuit of Friedman (1991)."""
    resistance, frequency, inductance, capacitance = spread(u, [0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11])
    return np.hypot(resistance, frequency * inductance - 1 / (frequency * capacitance))


def beam_deflection(u):
    """The cantilever of Wu et al. (2001), with its random inputs over three standard deviations."""
    width, height, modulus, sideways, down = spread(u, [1, 1, 2.465e7, 200, 700], [4, 4, 3.335e7, 800, 1300])
    return 4e6 / (modulus * width * height) * np.hypot(down / height**2, sideways / width**2)


def hartmann6(u):
    """Hartmann's function of six inputs, as in Dixon and Szegö (1978)."""
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return -np.exp(-np.sum(widths * (u[:, None] - 1e-4 * np.array(centres)) ** 2, axis=2)) @ [1, 1.2, 3, 3.2]


def steel_column(u):
    """The stress in the column of Kuschel and Rackwitz (1997), with its inputs over about two standard deviations."""
    dead, live1, live2, breadth, thickness, height, bow, modulus = spread(
        u, [4e5, 4.2e5, 4.2e5, 294, 16, 290, 10, 1.7e5], [6e5, 7.8e5, 7.8e5, 306, 24, 310, 50, 2.5e5]
    )
    load = dead + live1 + live2
    flange = breadth * thickness
    euler = np.pi**2 * modulus * flange * height**2 / (2 * 7500**2)
    return load * (1 / (2 * flange) + bow * euler / (flange * height * (euler - load)))


def loeppky(u):
    """Loeppky, Williams and Moore (2013). Three of its ten inputs have no effect."""
    a, b, c = u.T[:3]
    return u[:, :7] @ [6, 4, 5.5, 1, 0.5, 0.2, 0.1] + 3 * a * b + 2.2 * a * c + 1.4 * b * c


def sobol_levitan(u):
    """Sobol and Levitan (1999), with the first eight coefficients of Moon et al. (2012), and no constant."""
    return np.exp(u[:, :8] @ [2, 1.95, 1.9, 1.85, 1.8, 1.75, 1.7, 1.65])


def corner_peak(u):
    """The corner peak of Genz (1984), with coefficients that fall as the square of the input's number."""
    inputs = u.shape[1]
    coefficients = 1 / np.arange(1, inputs + 1) ** 2
    return (1 + 0.25 * u @ coefficients / coefficients.sum()) ** -(inputs + 1)


HELD_OUT = {
    "currin": Function(currin, 2, 0.01),
    "camel": Function(camel, 2, 0.01, floor=0.57),
    "lim": Function(lim, 2, 0.005),
    "impedance": Function(impedance, 4, 0.05, floor=176),
    "beam_deflection": Function(beam_deflection, 5, 0.01),
    "hartmann6": Function(hartmann6, 6, 0.1, floor=0.33),
    "steel_column": Function(steel_column, 8, 0.01),
    "loeppky": Function(loeppky, 10, 0.005, floor=2.4),
    "sobol_levitan": Function(sobol_levitan, 20, 0.01),
    "corner_peak": Function(corner_peak, 30, 0.05),
}
