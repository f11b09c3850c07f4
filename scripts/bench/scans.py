"""Reading and measuring scans: real files, errors on synthetic scans with and without defects, and timings.

    python scripts/bench/scans.py DATA/indentation [--only real errors defects tail timings] [--pictures FOLDER]

The synthetic scans are of five simulated metals, 400 pixels and 9 R wide, where R is the rim's radius. They have random
tilt and rotation, roughness of 0.5% of the depth and 2% dropouts. The thresholds were tuned with these defects and
seeds, on other metals, and on the real files. Errors are against the simulated surface, times 1,000. Over 100 scans
they are:

                         ln area  slope  peak  volume  inner  middle  outer  centres       ln diagonal
    bias                 0.6      -0.3   0.1   0.5     0.2    0.0     0.4    0.01          -1.0
    standard deviation   2.8      1.8    1.2   5.3     1.4    2.2     3.2    0.07 to 0.11  4.4
    the same, by faces   2.8      1.7    1.2   5.1     1.3    1.9     3.4    0.07 to 0.13

These are RMS errors over 10 scans of 300 pixels with each defect, and the worst case where a row has several:

                                                             ln area  slope  peak  volume
    none                                                     1.7      1.2    1.1   7
    100 pixels; 1% spikes; dust; 60% of the flanks missing   4.8      2.3    1.8   7
    a field 6 or 5.4 R wide; a border at 1.9 R               3.7      2.7    1.5   10
    a sphere (radius 50 to 8,000 R), cylinder or saddle      2.8      2.7    1.7   10
    a sphere of 3,000 R in a field 6 R wide: not seen        2.9      2.9    3.5   42
    steps of 2 to 20% of the depth; four tiles               2.9      2.7    1.5   9
    a step of 0.5%: seldom seen                              2.3      2.3    1.6   14
    a neighbour that is not refused                          3.5      2.8    1.9   10

Of the real files, three Berkovich imprints in glasses are levelled and centred with `faces=3`, and refused as
three-sided with `faces=4`. A Zygo and a Digital Surf file load at their stated scale, and are refused for having no
imprint.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.features import measure
from simjury.problems.indentation.scan.measuring import measure_scan
from simjury.problems.indentation.scan.reading import read_scan
from simjury.problems.indentation.scan.synthetic import rasterise, write_scan
from simjury.problems.indentation.scan.view import ScanRefused

DEPTH = 10.0  # um
_METALS = ((3e-4, 0.45), (6e-4, 0.1), (2.5e-3, 0.2), (8e-3, 0.02), (2e-2, 0.3))  # yield strain and n


def simulate(yield_strain, n, shape="vickers", mesh=1.0, nu=0.3, friction=0.15):
    from simjury.problems.fem.plasticity import Plasticity
    from simjury.problems.indentation.hardening import hollomon
    from simjury.problems.indentation.solver.indent import indent
    from simjury.problems.indentation.solver.indenter import SHAPES, Indenter

    return indent(Indenter(*SHAPES[shape]), Plasticity(nu, *hollomon(yield_strain, n)), friction, mesh).surface


def features(imprint, depth=DEPTH):
    return {"log area": math.log(imprint.area / depth**2)} | asdict(imprint.pile_up)


def errors(imprint, surface):
    truth = features(measure(surface.profile(), surface.faces), 1)
    return {name: value - truth[name] for name, value in features(imprint).items()}


def dark_diagonal(surface):
    """A microscope's lens catches the light from slopes of up to about 10 degrees, and shows the rest dark."""
    distances, slopes = surface.distances[40:], np.gradient(surface.heights[-1], surface.distances)[40:]
    limit = math.tan(math.radians(10))
    end = np.argmax(slopes < limit)
    return DEPTH * math.sqrt(8) * np.interp(limit, slopes[[end, end - 1]], distances[[end, end - 1]])


class Trial:
    """A synthetic scan at random. `u` and `v` count radii of the rim from the imprint's centre."""

    def __init__(self, surface, seed, **settings):
        self.surface = surface
        self.random = np.random.default_rng([seed, 1])
        self.settings = {
            "rotation_deg": self.random.uniform(-45, 45),
            "tilt": self.random.normal(0, 0.015, 2),
            "offset": self.random.uniform(-0.2, 0.2, 2),
            "roughness": 0.005,
            "dropouts": 0.02,
        } | settings
        self.scan = rasterise(surface, DEPTH, seed=seed, **self.settings)
        self.radius = DEPTH * measure(surface.profile(), surface.faces).radius
        pixels = len(self.scan.heights)
        along = (np.arange(pixels) - (pixels - 1) / 2) * self.scan.dx / self.radius
        self.u, self.v = np.meshgrid(*(along - shift for shift in self.settings["offset"]))
        self.direction = self.random.uniform(0, 2 * math.pi)

    def along(self, angle):
        return self.u * math.cos(angle) + self.v * math.sin(angle)

    def plus(self, heights):
        return replace(self.scan, heights=self.scan.heights + heights)

    def curved(self, radius, other=1):
        """`radius` is in radii of the rim. The curvature across is `other` times that: 0 for a cylinder."""
        squares = self.along(self.direction) ** 2 + other * self.along(self.direction + math.pi / 2) ** 2
        return self.plus(-self.radius * squares / (2 * radius))

    def stepped(self, height, distance, oblique=False):
        angle = self.direction if oblique else math.pi / 2 * self.random.integers(4)
        return self.plus(DEPTH * height * (self.along(angle) > distance))

    def tiled(self, height):
        x, y = self.random.uniform(-1, 1, 2)
        return self.plus(DEPTH * self.random.normal(0, height, 4)[(self.u > x) + 2 * (self.v > y)])

    def beside(self, distance, size=1.0):
        """The two surfaces are added, which leaves out how one indent hardens the metal for the next."""
        place = (self.u + 1j * self.v - distance * np.exp(1j * self.direction)) * self.radius / (DEPTH * size)
        place *= np.exp(-1j * math.radians(self.settings["rotation_deg"]))
        return self.plus(DEPTH * size * self.surface.heights_at(place.real, place.imag))

    def dark(self, share):
        """Patches of the flanks return no light."""
        waves = sum(np.cos(5 * self.along(angle) + phase) for angle, phase in self.random.uniform(0, 7, (8, 2)))
        rotation = math.radians(self.settings["rotation_deg"])
        flanks = np.maximum(abs(self.along(rotation)), abs(self.along(rotation + math.pi / 2))) < 0.97
        return self.plus(np.where(flanks & (waves < np.quantile(waves[flanks], share)), np.nan, 0))

    def dusty(self, specks):
        places = self.random.uniform(-3, 3, (specks, 2))
        return self.plus(sum(0.4 * DEPTH * np.exp(-((self.u - u) ** 2 + (self.v - v) ** 2) / 0.004) for u, v in places))


def _plain(trial):
    return trial.scan


# The settings of the scan, and what is then done to it. Lengths are radii of the rim, and heights are depths.
DEFECTS = {
    "none": ({}, _plain),
    "100 pixels": ({"pixels": 100}, _plain),
    "small, off-centre": ({"pixels": 700, "reach": 25, "offset": (12, -7)}, _plain),
    "1% spikes": ({"spikes": 0.01, "noise": 0.003}, _plain),
    "dust": ({}, lambda trial: trial.dusty(10)),
    "60% of flanks dark": ({}, lambda trial: trial.dark(0.6)),
    "reach 3": ({"reach": 3}, _plain),
    "reach 2.7": ({"reach": 2.7}, _plain),
    "reach 2.4": ({"reach": 2.4}, _plain),
    "border at 1.9": ({"offset": (2.6, 0)}, _plain),
    **{f"sphere {r}": ({}, partial(Trial.curved, radius=r)) for r in (50, 2000, 8000)},
    **{f"sphere {r}, reach 3": ({"reach": 3}, partial(Trial.curved, radius=r)) for r in (50, 1000, 3000)},
    "cylinder 100": ({}, partial(Trial.curved, radius=100, other=0)),
    "cylinder 100, reach 3": ({"reach": 3}, partial(Trial.curved, radius=100, other=0)),
    "saddle 100": ({}, partial(Trial.curved, radius=100, other=-1)),
    **{
        f"step {height} at {distance}": ({}, partial(Trial.stepped, height=height, distance=distance))
        for height in (0.005, 0.02, 0.2)
        for distance in (0.4, 2.4)
    },
    "step 1 at 1": ({}, partial(Trial.stepped, height=1, distance=1)),
    "oblique step 0.05 at 1": ({}, partial(Trial.stepped, height=0.05, distance=1, oblique=True)),
    "step 0.03 at 0.4, reach 3": ({"reach": 3}, partial(Trial.stepped, height=0.03, distance=0.4)),
    "four tiles 0.03": ({}, lambda trial: trial.tiled(0.03)),
    **{f"neighbour at {d}": ({}, partial(Trial.beside, distance=d)) for d in (4, 6.5, 8)},
    "neighbour at 5, reach 3": ({"reach": 3}, partial(Trial.beside, distance=5)),
    "neighbour at 6, reach 8": ({"reach": 8}, partial(Trial.beside, distance=6)),
    "half-size neighbour at 4.2": ({}, partial(Trial.beside, distance=4.2, size=0.5)),
}


def real(folder, pictures):
    from simjury.pages.charts import image
    from simjury.pages.imprint_plot import SIZE_OF_ONE, draw_refused

    for path in sorted(path for path in (folder / "scans").iterdir() if not path.name.startswith("LICENSE")):
        try:
            scan = read_scan(path)
        except SimjuryError as error:
            print(error)
            continue
        span = np.nanmax(scan.heights) - np.nanmin(scan.heights)
        print(f"{path.name}: {scan.size[0]:.2f} by {scan.size[1]:.2f} um, heights over {span:.3f} um")
        for faces in (4, 3):
            try:
                reading = measure_scan(scan, faces)
                view = reading.view
                (x, y) = reading.centre
                print(f"  {faces} faces: at {x:.3f}, {y:.3f} um, turned {reading.rotation_deg:.1f} deg", *reading.flags)
            except ScanRefused as error:
                view = error.view
                print(f"  {faces} faces: {error}")
        if pictures and view:
            picture = image(SIZE_OF_ONE, partial(draw_refused, name=path.name, view=view), "png")
            (pictures / f"{path.stem}.png").write_bytes(picture)


def clean(surfaces, count, **settings):
    import pandas as pd

    found = []
    scatter = []
    diagonals = []
    flagged = 0
    for seed in range(count):
        surface = surfaces[seed % len(surfaces)]
        reading = measure_scan(Trial(surface, seed, **settings).scan)
        found.append(errors(reading.imprint, surface))
        scatter.append(pd.DataFrame(map(features, reading.by_face)).var() / 4)
        diagonals.append(math.log(np.mean(reading.diagonals) / dark_diagonal(surface)))
        flagged += bool(reading.flags)
    table = pd.DataFrame(found).assign(**{"log diagonal": diagonals}).agg(["mean", "std"]).T
    print(f"{count} synthetic scans {settings}, {flagged} flagged; errors times 1,000")
    print((1000 * table.assign(from_faces=np.sqrt(pd.DataFrame(scatter).mean()))).round(3).to_string(), flush=True)


def defects(surfaces, count, chosen=DEFECTS):
    shown = ("log area", "slope", "peak", "volume")
    print(f"RMS errors times 1,000 of {', '.join(shown)}; the worst of volume; flagged and refused of {count}")
    for name in chosen:
        settings, spoil = DEFECTS[name]
        found = []
        flagged = 0
        refused = Counter()
        for seed in range(1000, 1000 + count):
            surface = surfaces[seed % len(surfaces)]
            try:
                reading = measure_scan(spoil(Trial(surface, seed, **{"pixels": 300} | settings)))
            except ScanRefused as error:
                refused[" ".join(str(error).split()[:4])] += 1
                continue
            found.append([errors(reading.imprint, surface)[feature] for feature in shown])
            flagged += bool(reading.flags)
        sizes = [*np.sqrt(np.mean(np.square(found), 0)), np.abs(found)[:, -1].max()] if found else [np.nan] * 5
        print(f"{name:28}", *(f"{1000 * size:6.1f}" for size in sizes), f"{flagged:3}", dict(refused), flush=True)


def tail():
    """The prior on the far tail in levelling.py, from cones: far away, a pyramid's pile-up is round too."""
    random = np.random.default_rng(0)
    found = []
    r = np.hypot(*np.meshgrid(*[np.linspace(-5, 5, 100)] * 2))
    r = r[r > 2]
    for _ in range(50):
        nu, log_strain, n, friction = random.uniform((0.2, math.log(2e-4), 0, 0.03), (0.4, math.log(0.04), 0.5, 0.3))
        surface = simulate(math.exp(log_strain), n, "cone", 0.5, nu, friction)
        imprint = measure(surface.profile(), 0)
        heights = surface.heights_at(r * math.sqrt(imprint.area / 4), 0 * r) / (imprint.radius * imprint.pile_up.slope)
        found.append(np.linalg.lstsq((2 / r[:, None]) ** [3, 5, 7], heights)[0])
    root = np.linalg.cholesky(np.cov(np.transpose(found)))
    print(f"The tail's mean {np.mean(found, 0).round(3)}, and the root of its covariance\n{root.round(3)}")


def timings(surface):
    """Beside NumPy's parsing of the same file, which is the least that any reader must do."""
    with tempfile.TemporaryDirectory() as folder:
        for pixels in (1000, 3163):
            scan = Trial(surface, 0, pixels=pixels).scan
            text = Path(folder, "scan.txt")
            write_scan(text, scan)
            paths = [text]
            if pixels == 1000:
                rows, columns = np.indices(scan.heights.shape)
                points = np.c_[columns.ravel() * scan.dx, rows.ravel() * scan.dy, scan.heights.ravel()]
                table = Path(folder, "scan.xyz")
                np.savetxt(table, points, "%.5f", header="x (um) y (um) z (um)")
                paths.append(table)
            for path in paths:
                seconds = []
                for step in (partial(np.loadtxt, path), partial(read_scan, path), partial(measure_scan, scan)):
                    start = time.process_time()
                    step()
                    seconds.append(time.process_time() - start)
                print("{} of {} pixels a side: loadtxt {:.2f} s, read {:.2f} s, measure {:.2f} s".format(
                    path.suffix, pixels, *seconds
                ))  # fmt: skip


if __name__ == "__main__":
    parts = ["real", "errors", "defects", "tail", "timings"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each real file")
    options = parser.parse_args()
    with threadpool_limits(1):
        if "real" in options.only:
            real(options.folder, options.pictures)
        surfaces = [simulate(*metal) for metal in _METALS] if set(options.only) - {"real", "tail"} else []
        if "errors" in options.only:
            clean(surfaces, 100)
        if "defects" in options.only:
            defects(surfaces, 10)
        if "tail" in options.only:
            tail()
        if "timings" in options.only:
            timings(surfaces[2])
