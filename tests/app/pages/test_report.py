import re
from base64 import b64decode
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from browser import in_browser, needs_browser
from snapshots import CHECKS, LATER, made_up_rows, snapshot_of
from surrogates import MARKUP, random_surrogate, with_region

from simjury.engine.models.region import FailingRegion
from simjury.engine.space.variables import Input, Output
from simjury.engine.study.status import State
from simjury.pages.parity import Role, compare, find_breach
from simjury.pages.report import render_report
from simjury.pages.response import study_response

MODEL = with_region(random_surrogate(outputs={"stress": Output(unit="MPa")}))


def words_of(page):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page.decode(), flags=re.S)).split())


def chart_texts(page):
    images = re.findall(rb'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [" ".join(" ".join(ElementTree.fromstring(b64decode(image)).itertext()).split()) for image in images]


@pytest.fixture(scope="module")
def page():
    columns = made_up_rows(MODEL, 120)
    columns["started"][60:] += 3 * 86400
    columns["status"][np.flatnonzero(columns["status"] == "failed")[0]] = "timeout"
    imported = made_up_rows(replace(MODEL, excluded=None), 10)
    imported["status"][:3] = "rejected"
    return render_report(snapshot_of(MODEL, columns, imported), "beam")


def test_the_page_states_the_claim_its_limits_and_its_evidence(page):
    for words in (
        "Converged: the claimed error is within the tolerance",
        "at most 1.23%",
        f"The claim excludes {100 * MODEL.excluded.share:.2g}% of the box",
        "holds only for nu = 0.3",
        "rate 1e-09 1000 1/s log",
        f"{CHECKS} checks, which the model never saw",
        f"{LATER} that did neither",
        "7 imported from elsewhere",
        "Imported results that were rejected: 3",
        "1 timed out",
        "residual 1e+30",
        "leave out 1 pause, 3 days in all",
    ):
        assert words in words_of(page)
    assert "contradict" not in words_of(page)
    rounds, parity, slices, failures, workers = chart_texts(page)
    assert "tolerance" in rounds
    assert all(role in parity for role in Role)
    assert "solver fails" in slices
    assert "timed out" in failures
    assert "pause, cut out" in workers


def test_the_page_refers_to_nothing_outside_itself(page):
    references = re.findall(rb'(?:src|href)="(.{1,5})', page)
    assert references
    assert all(reference.startswith((b"#", b"data:")) for reference in references)
    assert not re.search(rb"url\(|@import|<script", page)


def test_the_method_is_the_one_in_the_manual(page):
    manual = (Path(__file__).parents[3] / "docs" / "claim.md").read_text("utf-8")
    assert "".join(re.search(r"claim = .*", manual)[0].split()) in "".join(words_of(page).split())


def test_each_good_row_has_one_role_and_a_missed_row_is_not_training():
    snapshot = snapshot_of(MODEL, made_up_rows(MODEL, 100))
    ok = snapshot.simulations.having("ok").tolist()
    snapshot.checkpoint.trained = snapshot.checkpoint.trained.without([ok[3]])
    assert {role: comparison.rows.tolist() for role, comparison in compare(snapshot, MODEL).items()} == {
        Role.TRAINED: ok[:3] + ok[4 : -CHECKS - LATER],
        Role.CHECK: ok[-CHECKS - LATER : -LATER],
        Role.LATER: [ok[3], *ok[-LATER:]],
    }


def test_a_later_simulation_that_misses_by_more_than_the_claim_heads_the_page():
    columns = made_up_rows(MODEL, 100)
    row = np.flatnonzero(columns["status"] == "ok")[-1]
    columns["stress"][row] /= 1.05
    verdict = words_of(render_report(snapshot_of(MODEL, columns), "beam")).partition("Scope")[0]
    assert f"contradicted by 1 simulation: the error reaches 5% at row {row}" in verdict


def test_neither_imported_nor_excluded_results_contradict_the_claim():
    columns, imported = made_up_rows(MODEL, 100), made_up_rows(MODEL, 20)
    imported["stress"] *= 2
    row = np.flatnonzero(columns["status"] == "failed")[0]
    columns["status"][row], columns["stress"][row] = "ok", 1e6
    comparisons = compare(snapshot_of(MODEL, columns, imported), MODEL)
    assert comparisons[Role.TRAINED].errors.max() > 0.9
    assert find_breach(comparisons, MODEL.claim.error) is None


def test_slices_avoid_a_centre_where_the_solver_fails():
    succeeded = np.array([[1, 1, 1], [0, 0.5, 0.5]])
    model = replace(MODEL, excluded=FailingRegion(np.ones(3), np.full((1, 3), 0.5), succeeded))
    response = study_response(model, ["stress"])
    assert (response.is_centre, response.anchor["x"]) == (False, -1)


@pytest.mark.parametrize(
    ("status", "state", "expected"),
    [("pending", State.RUNNING, "No simulation has finished"), ("failed", State.FAILED, "12 failed and 0 timed out")],
)
def test_a_campaign_with_no_result_says_so(status, state, expected):
    columns = made_up_rows(MODEL, 12)
    columns["status"][:], columns["stress"][:] = status, np.nan
    if status == "pending":
        columns["worker"][:], columns["started"][:], columns["seconds"][:] = -1, np.nan, np.nan
    words = words_of(render_report(snapshot_of(MODEL, columns, state=state, delivered=False), "beam"))
    assert "There is no model yet" in words
    assert expected in words


def test_one_input_and_an_array_output_are_reported():
    model = random_surrogate({"x": Input(0, 1)}, {"y": Output()})
    columns = made_up_rows(model, 60)
    columns["status"][0] = "failed"
    snapshot = snapshot_of(model, columns)
    snapshot.config.outputs["curve"] = Output(unit="N", shape=(50, 2))
    words = words_of(render_report(snapshot, "beam"))
    assert "curve N none array of 50 \N{MULTIPLICATION SIGN} 2: stored, but neither learnt nor claimed" in words
    assert "marks no region as failing" in words
    assert float(re.search(r" y x ([\d.]+)%", words)[1]) == pytest.approx(100, abs=3)


@pytest.mark.slow
def test_the_widest_campaign_gives_a_small_page_that_charts_its_worst_output():
    inputs, outputs = {f"x{n}": Input(0, 1) for n in range(32)}, {f"y{n}": Output(0.1) for n in range(256)}
    model = with_region(random_surrogate(inputs, outputs, members=2))
    columns = made_up_rows(model, 20_000, workers=500)
    columns["y200"] *= 1.01
    page = render_report(snapshot_of(model, columns), "beam")
    assert len(page) < 3e6
    assert any("simulated y200" in text for text in chart_texts(page))
    assert all(f" {name} " in words_of(page).partition("Root mean square")[2] for name in ("y0", "y255"))
    assert "A random 2,000 are compared" in words_of(page)


@pytest.mark.slow
@needs_browser
def test_a_user_s_text_stays_text_and_every_chart_loads_whatever_their_matplotlib_settings(tmp_path):
    inputs = {"x": Input(0, 1, unit="$\\frac{$ <b>\x07長"), "z": Input(0, 1, unit=MARKUP)}
    model = with_region(random_surrogate(inputs, {"y": Output(unit="$\\frac{$ a b")}))
    columns = made_up_rows(model, 80)
    columns["failure"][:], columns["log"][:] = f"cause {MARKUP}", f"log {MARKUP}"
    with matplotlib.rc_context({"text.usetex": True}):
        page = render_report(snapshot_of(model, columns), f"name {MARKUP}")
    (tmp_path / "page.html").write_bytes(page)
    script = "return [page.body.textContent, Array.from(page.images, image => image.naturalWidth > 0)];"
    text, loaded = in_browser(tmp_path / "page.html", script)
    assert all(f"{place} {MARKUP}" in text for place in ("cause", "log", "name"))
    assert loaded == [True] * 5
    assert "x ($\\frac{$ <b> 長)" in chart_texts(page)[2]
