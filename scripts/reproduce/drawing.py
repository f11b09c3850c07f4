"""The look of both papers' figures."""

import io
from contextlib import contextmanager

import matplotlib.style
from matplotlib.figure import Figure
from PIL import Image

_STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}


@contextmanager
def saved(path, size):
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(size, layout="constrained")
        yield figure
        image = io.BytesIO()
        figure.savefig(image, dpi=100)
    Image.open(image).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)  # a third the size
