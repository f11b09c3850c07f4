"""All specimens here are synthetic."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simjury
from simjury import SimjuryError
from simjury.engine.problem import Result
from simjury.problems.cantilever.shape_factor import Solving
from simjury.problems.cantilever.specimen_table import read_specimens
from simjury.problems.cantilever.toughness import fracture_toughness

K, SPREAD = "K_IC_MPa_sqrt_m", "K_IC_uncertainty_MPa_sqrt_m"
CENTRE = {"a (nm)": 900, "b (um)": 2, "w (um)": 4, "L0 (um)": 0.5, "L1 (um)": 7, "P (mN)": 1}
NO_B = {"b (um)": math.nan}


toughness = partial(simjury.toughness, theta=45)
any_toughness = pytest.mark.filterwarnings("ignore:.*left out of the summary")  # for shapes that share one load


def one(changes=None, **options):
    return toughness({**CENTRE, **(changes or {})}, **options).iloc[0]


@pytest.mark.parametrize(
    ("a", "w", "L0", "L1", "y", "y_mid"),
    [  # from a separate solver with cubic bricks; the corners lie on the very edge of the range
        (900, 4, 0.5, 7, 7.3655, 7.4894),
        (200, 6, 0.2, 4, 8.7794, 9.6383),
        (1600, 2, 0.8, 4, 11.9024, 12.3233),
    ],
)
def test_toughness_is_within_its_stated_error_of_a_converged_solve(a, w, L0, L1, y, y_mid):
    row = one({"a (nm)": a, "w (um)": w, "L0 (um)": L0, "L1 (um)": L1}, root="rigid")
    nominal = 1e-3 * L1 * 1e-6 * math.sqrt(a * 1e-9) / (2e-6 * (w * 1e-6) ** 2) / 1e6
    assert row["K_IC_source"] == "surrogate"
    assert row[K] == pytest.approx(y * nominal, rel=min(0.008, row["model_error"]))
    assert row["K_IC_mid_MPa_sqrt_m"] == pytest.approx(y_mid * nominal, rel=row["model_error_mid"])
    assert row["model_error"] > simjury.load("cantilever").claimed_error
    assert (row["theta_used_deg"], row["nu_used"], row["validity"]) == (45, 0.3, "unchecked")
    assert math.isnan(row[SPREAD])


@pytest.mark.parametrize(
    ("a", "w", "L0", "L1", "theta", "nu", "y"),
    [  # from CalculiX, with bulk that reaches 15 b each way
        (0.3, 1, 0.1, 5, 90, 0.25, 11.109),
        (0.5, 2, 0.2, 4, 45, 0.25, 8.364),
        (0.3, 1, 1, 5, 90, 0.25, 12.177),
    ],
)
def test_by_default_the_root_is_elastic(a, w, L0, L1, theta, nu, y):
    lengths = {"a (um)": a, "b (um)": 1, "w (um)": w, "L0 (um)": L0, "L1 (um)": L1}
    row = simjury.toughness(lengths | {"P (mN)": 1}, theta=theta, nu=nu).iloc[0]
    assert row["K_IC_source"] == "surrogate"
    assert row["model_error"] < 0.01
    assert row[K] == pytest.approx(y * L1 * math.sqrt(a) / w**2, rel=row["model_error"])


@pytest.mark.slow
def test_a_direct_solve_has_the_same_root_as_the_model():
    beside_the_edge = CENTRE | {"L0 (um)": [0.1001, 0.0999]}
    table = toughness(beside_the_edge)
    assert table["K_IC_source"].tolist() == ["surrogate", "solver"]
    assert table[K][1] == pytest.approx(table[K][0], rel=table["model_error"][0])
    with pytest.raises(SimjuryError, match="'elastic' or 'rigid'"):
        toughness(CENTRE, root="soft")


@any_toughness
def test_the_error_of_an_assumed_poissons_ratio_covers_the_usual_ones():
    rng = np.random.default_rng(0)
    ranges = {"a (um)": (0.1, 0.8), "w (um)": (0.5, 3), "L0 (um)": (0.05, 2), "L1 (um)": (2, 10), "theta": (45, 90)}
    beams = {name: np.interp(rng.uniform(-0.5, 1.5, 2000), (0, 1), ends) for name, ends in ranges.items()}
    beams |= {"b (um)": 1, "P (mN)": 1}
    assumed = simjury.toughness(beams)
    for nu in (0.15, 0.4):
        stated = simjury.toughness(beams, nu=nu)
        assert (stated["assumed_nu_error"] == 0).all()
        assert ((stated[K] / assumed[K] - 1).abs() <= assumed["assumed_nu_error"]).all()


@pytest.mark.slow
@any_toughness
def test_a_shape_out_of_range_is_solved_and_matches_the_handbook_in_value_and_slope():
    """A slender rectangle with nu = 0 is an edge-cracked strip in bending, whose factor is 1.497 at half depth."""
    slender = {"a (nm)": 1000, "w (um)": 2, "L0 (um)": 6, "L1 (um)": 120, "theta (deg)": 90, "nu": 0, "a_tol (nm)": 10}
    table = toughness([CENTRE, CENTRE | slender, CENTRE | slender | {"P (mN)": 2}], max_solves=2)
    stress = 6 * 1e-3 * 120e-6 / 2e-6**3
    assert table["K_IC_source"].tolist() == ["surrogate", "solver", "solver"]
    assert table[K][1] == pytest.approx(1.497 * stress * math.sqrt(math.pi * 1e-6) / 1e6, rel=table["model_error"][1])
    assert table[K][2] == pytest.approx(2 * table[K][1])
    factor = np.polynomial.Polynomial([1.122, -1.40, 7.33, -13.08, 14.0])
    assert table[SPREAD][1] / table[K][1] == pytest.approx(
        0.01 * (0.5 + 0.5 * factor.deriv()(0.5) / factor(0.5)), rel=0.05
    )


def test_too_many_direct_solves_are_refused_before_any_starts():
    with pytest.raises(SimjuryError, match=r"5,000 of the .*first row 1: L1_b = 50.* more than 2,000 direct solves"):
        toughness(CENTRE | {"L1 (um)": np.linspace(100, 101, 5000)})


def test_a_failed_solve_is_named_and_leaves_the_other_rows_alone():
    _, specimens = read_specimens(CENTRE | {"L1 (um)": [7, 100]}, {"theta": 45}, {})
    failing = Solving("rigid", lambda points: [Result({}, failure="out of memory")] * len(points), 10, 1)
    with pytest.warns(RuntimeWarning, match="row 2: a direct solve failed: out of memory"):
        table = fracture_toughness(specimens, simjury.load("cantilever"), failing)
    assert table["K_IC_source"].tolist() == ["surrogate", "failed"]
    assert table[[K, "model_error"]].notna().to_numpy().tolist() == [[True, True], [False, False]]


def test_the_models_outputs_are_found_by_name():
    model = simjury.load("cantilever")
    swapped = replace(model, outputs=dict(reversed(model.outputs.items())))
    _, specimens = read_specimens(CENTRE, {"theta": 45}, {})
    usual, other = (fracture_toughness(specimens, each, Solving("rigid", None, 0, 1)) for each in (model, swapped))
    assert other[K][0] == usual["K_IC_mid_MPa_sqrt_m"][0] != usual[K][0]


@given(theta=st.floats(45, 90), tilt=st.floats(10, 90))
def test_every_way_to_describe_a_section_gives_one_toughness(theta, tilt):
    total, seen = 2 + 2 / math.tan(math.radians(theta)), math.sin(math.radians(tilt))
    tilted = {"a (nm)": 900 * seen, "b (um)": 2 * seen, "tilt (deg)": tilt}
    ways = [
        {"theta (deg)": theta},
        {"theta (deg)": theta, "total_height (nm)": 1000 * total},
        {"total_height (nm)": 1000 * total},
        {"theta (deg)": theta, "total_height (nm)": 1000 * total, **NO_B},
        {"theta (deg)": theta, **tilted},
        {"total_height (nm)": 1000 * total * seen, **tilted},
    ]
    table = simjury.toughness([CENTRE | way for way in ways])
    for name, value in {K: table[K][0], "a_used_um": 0.9, "b_used_um": 2, "theta_used_deg": theta}.items():
        assert table[name].to_numpy() == pytest.approx(value, rel=1e-9)


def test_an_option_serves_only_the_rows_with_no_value():
    table = simjury.toughness(CENTRE | {"theta": [60, math.nan], "nu": [math.nan, 0.2]}, theta="90 deg", nu=0.25)
    assert table[["theta_used_deg", "nu_used"]].to_numpy().tolist() == [[60, 0.25], [90, 0.2]]


@pytest.mark.parametrize(
    ("section", "bands"),
    [
        ({"theta (deg)": 70}, {"a (nm)": 15, "b (um)": 0.03, "w (um)": 0.03, "L1 (um)": 0.1, "theta (deg)": 1}),
        ({"total_height (um)": 2.6, "tilt (deg)": 54}, {"b (um)": 0.03, "total_height (um)": 0.03, "tilt (deg)": 1}),
        ({"total_height (um)": 3.2, "theta (deg)": 60, **NO_B}, {"w (um)": 0.05, "theta (deg)": 1, "P (mN)": 0.01}),
    ],
)
def test_the_uncertainty_is_the_scatter_that_the_tolerances_would_cause(section, bands):
    rng, specimen = np.random.default_rng(0), CENTRE | section
    scatter = simjury.toughness(specimen | {name: rng.normal(specimen[name], bands[name], 9000) for name in bands})
    stated = one(section | {name.replace(" (", "_tol ("): band for name, band in bands.items()})
    assert stated[SPREAD] == pytest.approx(scatter[K].std(), rel=0.03)


def test_a_tolerance_may_be_a_percentage_or_an_option():
    row = one({"P_tol (%)": 2})
    assert row[SPREAD] == pytest.approx(0.02 * row[K], rel=1e-5)
    assert one(tolerances={"a": "2%"})[SPREAD] == pytest.approx(one({"a_tol (um)": 0.018})[SPREAD])


@pytest.mark.parametrize(
    ("changes", "least"),
    [({"a (nm)": 400}, 0.4e-6), ({"a (nm)": 1500}, 0.5e-6)],  # the notch, and the ligament above the keel
)
def test_a_row_is_valid_just_when_its_least_size_meets_astm_e399(changes, least):
    limit = one(changes)[K] * math.sqrt(2.5 / least)
    table = toughness(CENTRE | changes | {"yield_stress (MPa)": [1.001 * limit, 0.999 * limit, math.nan]})
    assert table["validity"].tolist() == ["valid", "conditional", "unchecked"]
    assert table["required_size_um"][0] == pytest.approx(1e6 * least, rel=0.003)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"a (nm)": 2000}, "the notch, a = 2 um, must be shallower than b = 2 um"),
        ({"a (nm)": 0.9}, "a_b = 0.00045: .*check the units"),
        ({"P (mN)": -1}, "P must be above zero"),
        ({"w (um)": math.nan}, "w is empty"),
        (NO_B, "b is empty"),
        ({"total_height (um)": 1.9}, "total_height = 1.9 um is less than b"),
        ({"total_height (um)": 1.9, **NO_B}, "leaves nothing above a keel of 2 um"),
        ({"total_height (um)": 2, "theta": 45}, "do not add up"),
        ({"theta": 120}, "theta = 120 deg is impossible"),
        ({"theta": 0.785}, "theta_deg = 0.785"),
        ({"nu": 0.5}, "nu = 0.5"),
        ({"tilt": 0}, "for true heights give 90"),
        ({"a_tol (um)": 10}, "a_tol is as large as a"),
        ({"a_tol (nm)": -1}, "a_tol must not be negative"),
        ({"yield_stress": 7}, "yield_stress has no unit"),
    ],
)
def test_an_impossible_specimen_is_named_by_row(changes, message):
    with pytest.raises(SimjuryError, match=f"^row 2: .*{message}"):
        toughness([CENTRE, CENTRE | changes])


def test_a_heading_that_could_be_misread_is_never_passed_over():
    with pytest.raises(SimjuryError, match="ASTM's notation"):
        toughness(pd.DataFrame([CENTRE]).rename(columns={"b (um)": "B (um)", "w (um)": "W (um)"}))
    with pytest.raises(SimjuryError, match="may bear on tilt"):
        one({"tilt of stage": 52})
    assert one({"tilt of stage": 52}, tilt=90)[K] == one()[K]
    with pytest.warns(RuntimeWarning, match="passed through, but not used"):
        one({"notch tol (nm)": 5})
    with pytest.warns(RuntimeWarning, match="b_tol is not used"):
        one({"total_height (um)": 4, "b_tol (nm)": 5, **NO_B})
