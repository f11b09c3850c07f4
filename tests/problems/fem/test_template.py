import builtins
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from simjury import SimjuryError
from simjury.problems.fem.template import triangulate

SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])


@pytest.mark.parametrize("diagonal", [(0, 2), (1, 3)])
def test_given_edges_are_kept_in_any_thread(diagonal):
    with ThreadPoolExecutor() as pool:
        triangles = pool.submit(triangulate, SQUARE, range(4), [diagonal]).result().T
    assert len(triangles) == 2
    assert all(set(diagonal) < set(triangle) for triangle in triangles)


def test_meshing_leaves_ctrl_c_working():
    before = signal.getsignal(signal.SIGINT)
    triangulate(SQUARE, range(4), [])
    assert signal.getsignal(signal.SIGINT) is before


def test_a_missing_system_library_names_the_packages(monkeypatch):
    real = builtins.__import__

    def without_glu(name, *arguments, **options):
        if name == "gmsh":
            raise OSError("libGLU.so.1: cannot open shared object file")
        return real(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_glu)
    with pytest.raises(SimjuryError, match=r"libGLU.*apt-get install libglu1-mesa libgl1"):
        triangulate(SQUARE, range(4), [])


def test_a_closed_pipe_still_raises_after_meshing():
    script = (
        "import os; from simjury.problems.fem.template import quadrangulate; quadrangulate(2, 2);"
        "reader, writer = os.pipe(); os.close(reader); os.write(writer, b'x')"
    )
    assert "BrokenPipeError" in subprocess.run([sys.executable, "-Pc", script], capture_output=True, text=True).stderr
