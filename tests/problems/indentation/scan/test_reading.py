import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.problems.indentation.scan import block, height_map
from simjury.problems.indentation.scan.reading import HeightMap, read_scan
from simjury.problems.indentation.scan.synthetic import write_scan

HEIGHTS = np.random.default_rng(0).normal(size=(8, 10)).round(3)  # um, on pixels of 0.25 by 0.5 um
GWYDDION = "# Channel: Height\n# Width: 2.50 µm\n# Height: 4.00 µm\n# Value units: m\n"


def lines(rows, separator="\t"):
    return "".join(separator.join(f"{value:.6g}" for value in row) + "\n" for row in rows)


def points(lateral=1, height=1):
    rows, columns = np.indices(HEIGHTS.shape).reshape(2, -1)
    return np.c_[(7 + 0.25 * columns) * lateral, (0.5 * rows - 2) * lateral, HEIGHTS.ravel() * height]


MATRIX, METRES = lines(HEIGHTS), lines(HEIGHTS * 1e-6)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (path := tmp_path / "scan.txt").write_bytes(text.encode(encoding))
        return read_scan(path, **options)

    return read


def assert_is(scan, heights=HEIGHTS, pixel=(0.25, 0.5)):
    assert (scan.dx, scan.dy) == pytest.approx(pixel)
    np.testing.assert_allclose(scan.heights, heights, atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        GWYDDION + METRES,
        "\N{BYTE ORDER MARK}" + (GWYDDION + METRES).replace("\n", "\r\n"),
        (GWYDDION + METRES).replace("\n", "\r"),
        (GWYDDION + METRES).replace(".", ","),
        (GWYDDION + METRES).replace("µ", "\N{GREEK SMALL LETTER MU}").replace("\t", "  "),
        GWYDDION + METRES.replace("\n", "\t\n"),
        GWYDDION + METRES.replace("\n", "\n" + "\t" * 9 + "\n", 1),
        "# Kanal: Höhe\n# Breite: 2,50 µm\n# Höhe: 4,00 µm\n# Einheiten der Werte: m\n" + METRES,
        "# Canal : Z\n# Largeur : 2500 nm\n# Hauteur : 0.004 mm\n# Unités de valeur : m\n" + METRES,
        "# Канал: Z\n# Ширина: 2.5 мкм\n# Высота: 4 мкм\n# Единицы значений: м\n" + METRES,
        "x (um),y (um),z (um)\n" + lines(points(), ","),
        "Sample 3 in air\n\nX [mm];Y [mm];Z [µm]\n" + lines(points(1e-3), ";").replace(".", ","),
        "x_um y_um z_nm\n" + lines(points(1, 1e3), " "),
        "X/µm\tY/µm\tHeight/nm\n" + lines(points(1, 1e3)),
        "x,y,z\nmm,mm,nm\n" + lines(points(1e-3, 1e3), ", "),
        "# Channel: Z\n# Lateral units: m\n# Value units: m\n" + lines(points(1e-6, 1e-6)),
        "# Kanal: Z\n# Laterale Einheiten: mm\n# Einheiten der Werte: nm\n" + lines(points(1e-3, 1e3)),
        "# units: microns\n" + lines(points()),
        "# x, y in mm; z in um\n" + lines(points(1e-3)),
        "Z (nm),Y (um),X (um),Intensity\n" + lines(np.c_[points(1, 1e3)[:, ::-1], np.ones(80)], ","),
    ],
    ids=range(20),
)
def test_every_spelling_gives_the_same_scan_by_either_parser(read, text, monkeypatch):
    assert_is(read(text))
    monkeypatch.setattr(block, "_SMALL", 0)
    assert_is(read(text))


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("x_um|y_um|z_um|status", "{x}|{y}|{z}|OK"),
        ("x_um|y_um|z_um|valid", "{x}|{y}|{z}|True"),
        ("point|z_um|y_um|x_um", "P{index}|{z}|{y}|{x}"),
        ("# units: um", "P{index}|{x}|{y}|{z}|12:00:07"),
        ("id|x|y|z\n|um|um|um", "P{index}|{x}|{y}|{z}"),
        ("Stage|0|0|0\nx_um|y_um|z_um|r|g|b|class", "{x}|{y}|{z}|1|2|3|metal"),
    ],
)
def test_a_table_may_have_columns_of_text(read, separator, heading, row):
    rows = [row.format(index=index, x=x, y=y, z=z) for index, (x, y, z) in enumerate(points())]
    assert_is(read("\n".join([heading, *rows]).replace("|", separator)))


@pytest.mark.parametrize("noted", [0, 2, 40])
def test_a_note_on_one_row_loses_no_point_but_text_in_place_of_a_height_is_refused(read, noted):
    rows = [f"{x},{y},{z}," for x, y, z in points()]
    rows[noted] += "speck of dust"
    assert_is(read("\n".join(["x (um),y (um),z (um),note", *rows])))
    rows[50] = "7,0.5,oops,"
    with pytest.raises(SimjuryError, match="line 52: 'oops' is not a number"):
        read("\n".join(["x (um),y (um),z (um),note", *rows]))


def test_a_latin_1_micro_sign_is_read(read):
    assert_is(read(GWYDDION + METRES, "latin-1"))
    assert_is(read("X [µm],Y [µm],Z [µm]\n" + lines(points(), ","), "latin-1"))


def test_a_written_scan_reads_back_with_its_gaps(tmp_path):
    heights = np.where(HEIGHTS > 1, np.nan, HEIGHTS)
    write_scan(tmp_path / "a.txt", HeightMap(heights, 0.25, 0.5))
    assert_is(read_scan(tmp_path / "a.txt"), heights)


@given(st.randoms(), st.sampled_from(["", "NaN", "***", "No Data", None]), st.sampled_from(",;\t "))
def test_points_may_come_in_any_order_and_gaps_in_any_form(tmp_path_factory, random, gap, separator):
    rows = [[f"{value:g}" for value in point] for point in points()]
    heights = HEIGHTS.copy()
    for index in random.sample(range(80), 6):
        heights.flat[index], rows[index][2] = np.nan, gap
    random.shuffle(rows)
    path = tmp_path_factory.mktemp("points") / "a.xyz"
    path.write_text("\n".join(separator.join(row) for row in rows if row[2] is not None))
    assert_is(read_scan(path, unit="um"), heights)


def test_scattered_points_on_a_slope_stay_on_it(read):
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 4000))
    scan = read(lines(np.c_[x - x.min(), y - y.min(), 0.4 * (x - x.min()) - 0.1 * (y - y.min())]), unit="um")
    rows, columns = np.indices(scan.heights.shape) + 0.5
    assert np.isnan(scan.heights).mean() < 0.2
    assert np.nanmax(np.abs(scan.heights - 0.4 * columns * scan.dx + 0.1 * rows * scan.dy)) < 1e-3


def test_options_supply_units_and_override_those_of_the_file(read):
    assert_is(read(MATRIX, pixel="0.25 x 0.5 um", height_unit="um"))
    assert_is(read(lines(points(1e-3, 1e3)), unit="mm", height_unit="nm"))
    assert_is(read(GWYDDION + MATRIX, height_unit="µm"))
    assert_is(read(GWYDDION + METRES, unit="mm"), pixel=(250, 500))
    assert_is(read(GWYDDION + METRES, pixel="200 nm"), pixel=(0.2, 0.2))


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (MATRIX, {}, '`pixel="0.2 um"` `height_unit=nm`'),
        (MATRIX, {"pixel": "1 um"}, "heights is missing.*`height_unit=nm`"),
        (MATRIX, {"pixel": "1"}, "`pixel=`: '1' has no unit"),
        (MATRIX, {"pixel": "-1 um"}, "more than zero"),
        (MATRIX, {"unit": "kg"}, "`unit=`: 'kg' is not a unit of length"),
        ("x,y,z\n" + lines(points(), ","), {}, "x and y is missing.*`unit=um`"),
        ("x y z (nm)\n" + lines(points(), " "), {}, "x and y is missing"),
        (GWYDDION.replace("units: m", "units: V") + MATRIX, {}, "'V', which is no length"),
        (GWYDDION + MATRIX[:-20], {}, "line 12 has 7 values"),
        (GWYDDION + MATRIX.replace("-0.132", "oops"), {}, "line 5: 'oops' is not a number"),
        (lines(points()[:10]), {"unit": "um"}, "along a line"),
        (lines(np.c_[points(), points()]), {"unit": "um"}, "6 columns"),
        (" \n", {}, "is empty"),
    ],
    ids=range(13),
)
def test_a_file_that_is_incomplete_is_refused_with_the_remedy(read, text, options, reason):
    with pytest.raises(SimjuryError, match=reason):
        read(text, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SimjuryError, match=r"nowhere\.txt: No such file"):
        read_scan(tmp_path / "nowhere.txt")


def test_too_many_pixels_are_refused_before_they_are_parsed(read, monkeypatch):
    monkeypatch.setattr(height_map, "MOST_PIXELS", 50)
    with pytest.raises(SimjuryError, match="million pixels"):
        read(GWYDDION + MATRIX + "unreadable")


def test_a_vendor_file_names_the_extra_that_it_needs(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "SurfaceTopography", None)
    with pytest.raises(SimjuryError, match=r"simjury\[scans\]"):
        read("\0\1binary")


def test_a_vendor_file_keeps_its_axes_and_units(tmp_path):
    library = pytest.importorskip("SurfaceTopography")
    library.Topography(HEIGHTS.T * 1e3, (2500, 4000), unit="nm").to_gwy(str(path := tmp_path / "a.gwy"))
    assert_is(read_scan(path))


@pytest.mark.parametrize(("heights", "dx"), [([1, 2], 1), ([["a"]], 1), ([[1]], 0), ([[1]], np.nan)])
def test_an_array_must_be_a_map_with_a_pixel_size(heights, dx):
    with pytest.raises(SimjuryError, match="a scan's"):
        HeightMap(heights, dx, 1)


def test_masked_and_infinite_heights_are_missing():
    scan = HeightMap(np.ma.masked_equal([[1, 2], [np.inf, 4]], 2), 1, 1)
    assert np.isnan(scan.heights).tolist() == [[False, True], [True, False]]
