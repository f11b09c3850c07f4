import json
from dataclasses import replace

import numpy as np
import pytest
from browser import in_browser, needs_browser
from surrogates import INPUTS, MARKUP, mixed_surrogate, points_in, random_surrogate, stacked_surrogate, with_region

from simjury.engine.space.variables import Input, floors, relative_error
from simjury.pages.calculator import render_calculator

pytestmark = [needs_browser, pytest.mark.filterwarnings("ignore:.*where the solver fails")]

TYPE_AND_READ = """
const texts = selector => Array.from(page.querySelectorAll(selector), element => element.textContent);
return %s.map(entries => {
  if (entries === "extrapolate") page.getElementById("extrapolate").click();
  else page.querySelectorAll("[type=text]").forEach((field, i) => {
    field.value = entries[i];
    field.dispatchEvent(new Event("input"));
  });
  return { outputs: texts("output"), intervals: texts(".interval"), flags: texts("#flags").join() };
});
"""


def use(model, folder, script):
    (folder / "page.html").write_bytes(render_calculator(model, "beam"))
    return in_browser(folder / "page.html", script)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [random_surrogate(), random_surrogate(activation="relu", dtype=np.float32), stacked_surrogate(), mixed_surrogate()],
    ids=["silu", "relu in float32", "stacked", "mixed"],
)
def test_what_the_page_shows_agrees_with_predict(model, tmp_path):
    model = with_region(model)
    points = points_in(model, 150)
    shown, expected = use(model, tmp_path, TYPE_AND_READ % json.dumps(points.tolist())), model.predict(points)
    outputs = np.array([entry["outputs"] for entry in shown], float)
    assert relative_error(outputs, expected[list(model.outputs)].to_numpy(), floors(model.outputs)).max() < 1e-6
    assert 0 < expected["excluded"].sum() < len(points)
    for entry, excluded in zip(shown, expected["excluded"], strict=True):
        assert ("where the solver fails" in entry["flags"]) == (entry["intervals"][0] == "no claim") == excluded


def test_entries_are_read_as_meant_or_refused(tmp_path):
    model = random_surrogate()
    steps = [[x, "1", "1e9"] for x in ("0.5", " 0,5 ", "", "1,000.5", "0x1", "2.5")] + [
        "extrapolate",
        ["0", "0", "1e9"],
    ]
    point, comma, *unread, outside, allowed, zero = use(model, tmp_path, TYPE_AND_READ % json.dumps(steps))
    assert point == comma
    assert not point["flags"]
    steep = float(point["outputs"][0])
    assert list(map(float, point["intervals"][0].split(" to "))) == pytest.approx([steep / 1.0123, steep / 0.9877])
    assert all("x needs a number" in entry["flags"] for entry in unread)
    assert "x = 2.5 is outside its range, -1 to 2" in outside["flags"] == allowed["flags"]
    assert "rate must be positive" in zero["flags"]
    assert {text for entry in (*unread, outside, zero) for text in entry["outputs"]} == {"\N{EN DASH}"}
    assert list(map(float, allowed["outputs"])) == pytest.approx(model.evaluate(np.array([[2.5, 1, 1e9]]))[0], rel=1e-6)
    assert set(allowed["intervals"]) == {"no claim"}


def test_a_slider_spans_its_range_and_never_leaves_it(tmp_path):
    script = """
    return [0, 0.25, 1].map(share => Array.from(page.querySelectorAll("tr.input"), row => {
      const slider = row.querySelector("[type=range]");
      slider.value = share;
      slider.dispatchEvent(new Event("input"));
      return Number(row.querySelector("[type=text]").value);
    }));"""
    assert use(random_surrogate(), tmp_path, script) == [[-1, 1e-9, 1e9], [-0.25, 1e-6, 1e9 + 0.75], [2, 1e3, 1e9 + 3]]


@pytest.mark.slow
def test_the_page_states_claim_caveats_and_units_and_keeps_markup_as_text(tmp_path):
    model = replace(with_region(random_surrogate({**INPUTS, "x": Input(-1, 2, unit=MARKUP)})), state="interrupted")
    script = 'return [page.body.innerText, page.images.length, page.querySelector("output").textContent];'
    text, images, first = use(model, tmp_path, script)
    for words in ("at most 1.23%", "has not converged", "claim excludes", "nu = 0.3", "1e-09 to 1000", "MPa", MARKUP):
        assert words in text
    assert not images
    assert float(first) == pytest.approx(model.evaluate(np.array([[0.5, 1e-3, 1e9 + 1.5]]))[0, 0], rel=1e-6)


def test_a_comma_that_could_group_thousands_is_refused(tmp_path):
    steps = [["0.5", rate, "1e9"] for rate in ("1,000", "0,500")]
    grouped, decimal = use(random_surrogate(), tmp_path, TYPE_AND_READ % json.dumps(steps))
    assert "rate could be 1 or 1000" in grouped["flags"]
    assert set(grouped["outputs"]) == {"\N{EN DASH}"}
    assert not decimal["flags"]
