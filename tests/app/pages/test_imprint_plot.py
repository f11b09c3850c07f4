from functools import partial

import numpy as np
import pytest
from imprints import imprint_surface

from simjury.pages.charts import image
from simjury.pages.imprint_plot import SIZE, draw_imprint, draw_refused
from simjury.problems.indentation.scan.measuring import measure_scan
from simjury.problems.indentation.scan.reading import HeightMap
from simjury.problems.indentation.scan.synthetic import rasterise
from simjury.problems.indentation.scan.view import ScanRefused

STRAIN = np.linspace(0, 0.2, 9)
CURVE = {"strain": STRAIN, "stress": 900 * STRAIN**0.1, "lower": 850 * STRAIN**0.1, "upper": 950 * STRAIN**0.1}


@pytest.mark.slow
@pytest.mark.parametrize("names", [[], [r"$\oops$.txt"], ["a.txt", "_b$^$.txt"]])
def test_each_scan_is_named_as_typed_beside_the_curve(names):
    reading = measure_scan(rasterise(imprint_surface(), 10, pixels=100, dropouts=0.02))
    svg = image(SIZE, partial(draw_imprint, readings=[(name, reading) for name in names], **CURVE)).decode()
    assert all(f">{text}<" in svg for text in [*names, "90% band"])
    assert ("Distance from the centre" in svg) == bool(names)


def test_even_a_perfectly_flat_refused_scan_can_be_drawn():
    with pytest.raises(ScanRefused) as refusal:
        measure_scan(HeightMap(np.ones((50, 80)), 1, 1))
    assert ">flat<" in image(SIZE, partial(draw_refused, name="flat", view=refusal.value.view)).decode()
