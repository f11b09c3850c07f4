"""The time that `imprint` and `calibrate` take, beside a process that only reads the scan with NumPy.

    python scripts/bench/imprint_speed.py

The scans are Gwyddion text. The aim is about 2 s for a million pixels, and a proportional time beyond. The results are:

    pixels          imprint   with --plot   in Python, once imported   only numpy.loadtxt
    200 by 200      0.8 s     1.7 s         0.2 s                      0.1 s
    a million       1.2 s     2.0 s         0.45 s                     0.3 s
    ten million     3.3 s     4.3 s         2.7 s                      2.2 s
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scans import simulate

import simjury
from simjury.problems.indentation.scan.synthetic import rasterise, write_scan


def seconds(*arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-P", *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    surface = simulate(0.003, 0.17)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scan = Path(name, "scan.txt")
        for pixels in (200, 1000, 3163):
            flaws = {"rotation_deg": 17, "tilt": (0.01, -0.02), "roughness": 0.005, "dropouts": 0.02}
            write_scan(scan, rasterise(surface, 12.0, pixels=pixels, **flaws))
            command = "-m", "simjury", "imprint", scan, "--load", "HV1"
            peer = seconds("-c", "import numpy, sys; numpy.loadtxt(sys.argv[1])", scan)
            plain = seconds(*command)
            drawn = seconds(*command, "--plot", folder / "scan.png", repeats=1)
            start = time.perf_counter()
            simjury.imprint(scan, "HV1")
            twin = time.perf_counter() - start
            print(
                f"{pixels} x {pixels}: {plain:.2f} s, {drawn:.2f} with --plot, {twin:.2f} in Python; NumPy {peer:.2f}"
            )
        references = simjury.imprint_example(folder / "example") / "references.csv"
        whole = seconds("-m", "simjury", "calibrate", references, "--store", folder / "lab", repeats=1)
        print(f"calibrate: {whole:.0f} s")
