import subprocess
from pathlib import Path

import numpy as np
import pytest
from affine import Affine
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from geotools.core.surface import Surface
from geotools.gis.staging import Staging
from geotools.gis.writing import write
from geotools.publish import colours
from geotools.publish.classes import classify_layer
from geotools.publish.content import Style
from geotools.publish.qgis_style import read_style, write_style
from scripts.qgis_driver import Profile, qgis_is_installed

VISITS = Style("visits", "Visits", "effort")


def save(content, style, target):
    with Staging() as staging:
        write(content, target, staging)
        write_style(content, style, target, staging)


def rendered(file):
    """Return QGIS's picture as colour codes, with the south row first."""
    picture = np.rint(255 * imread(f"{file}.png"))[::-1, :, :3].astype(int) @ [2**16, 2**8, 1]
    return np.char.mod("#%06x", picture)


def test_qgis_draws_each_cell_in_the_colour_of_its_class(cells, awkward, tmp_path):
    if not qgis_is_installed():
        pytest.skip("QGIS is neither named by GEOTOOLS_QGIS_PREFIX nor on PATH")
    long = 'a "long" name'
    cells[long] = cells["visits"]
    cells["kind"] = [awkward, *"bcdefgh", None]
    cells["share"] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.15, np.nan]
    grid = cells["share"].to_numpy().reshape(3, 3)[::-1]
    corner = Affine(1000, 0, 4_000_000, 0, -1000, 3_103_000)
    cases = {
        "a.gpkg": (cells, Style(long, awkward)),
        "b.shp": (cells, Style(long, "")),
        "c.geojson": (cells, Style("kind", "")),
        "d.gpkg": (cells, Style("informed", "")),
        "blank.gpkg": (cells, Style("share", "", blank_unless=("visits", "Not visited"))),
        "far.shp": (cells, Style("richness", "", "uncertainty", blank_unless=("informed", "Far"))),
        "e.tif": (cells, VISITS),
        "f.tif": (Surface({"other": -grid, "share": grid}, corner, cells.crs), Style("share", "")),
        "g.gpkg": (cells.set_geometry(cells.centroid), VISITS),
        "h.gpkg": (
            cells.set_geometry(cells.centroid.buffer(300, 1).boundary.translate(300)),
            VISITS,
        ),
    }
    for name, (content, style) in cases.items():
        save(content, style, tmp_path / name)
    marks = Style("visits", "", outline=("informed", "In"), hatch_unless=("informed", "Out"))
    save(cells, marks, tmp_path / "marks.shp")
    script = Path(__file__).with_name("render_in_qgis.py")
    variables = Profile(tmp_path / "qgis").variables
    subprocess.run(
        ["python3", script, *cases, "marks.shp"], env=variables, cwd=tmp_path, check=True
    )
    for name, (_, style) in cases.items():
        classes = classify_layer(cells, style)
        expected = [classes.colours[code] for code in classes.codes]
        if name.endswith(".tif"):
            expected[-1] = "#ffffff"
        seen = rendered(tmp_path / name)[50::100, 50::100].ravel().tolist()
        assert seen == expected, name
    picture = rendered(tmp_path / "marks.shp")
    assert (
        len(np.unique(picture[120:180, 120:180])) == 1 < len(np.unique(picture[120:180, 220:280]))
    )
    middle_row = imread(tmp_path / "marks.shp.png")[150, :, :3]
    outlined = np.abs(middle_row - to_rgb(colours.OUTLINE)).max(axis=1) < 0.1
    assert outlined[97:103].any() and not outlined[220:].any()


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_tables_get_no_style(cells, tmp_path, name):
    save(cells, VISITS, tmp_path / name)
    assert not (tmp_path / "a.qml").exists()


def test_a_users_style_goes_only_with_its_own_data_file(cells, tmp_path):
    own = tmp_path / "a.qml"
    own.write_text("mine")
    save(cells, VISITS, tmp_path / "a.parquet")
    assert own.read_text() == "mine"
    (tmp_path / "a.shp").touch()
    save(cells, VISITS, tmp_path / "a.parquet")
    assert own.read_text() == "mine"
    (tmp_path / "a.shp").unlink()
    save(cells, VISITS, tmp_path / "a.parquet")
    assert "Visits" in own.read_text()


def test_our_own_style_is_renewed_and_never_left_on_another_layer(cells, tmp_path):
    save(cells, VISITS, tmp_path / "a.geojson")
    save(cells, Style("cv", "Doubt"), tmp_path / "a.gpkg")
    assert "Doubt" in (tmp_path / "a.qml").read_text()
    save(cells, VISITS, tmp_path / "a.gpkg|layername=second")
    assert not (tmp_path / "a.qml").exists()
    assert read_style(tmp_path / "a.gpkg|layername=a").label == "Doubt"
    assert read_style(tmp_path / "a.gpkg|layername=second") == VISITS


def test_two_layers_of_one_run_and_one_file_each_keep_their_style(cells, tmp_path):
    styles = {"one": VISITS, "two/2": Style("cv", "Doubt", withheld=("richness",))}
    targets = {layer: Path(f"{tmp_path / 'a.gpkg'}|layername={layer}") for layer in styles}
    with Staging() as staging:
        for layer, style in styles.items():
            write(cells, targets[layer], staging)
            write_style(cells, style, targets[layer], staging)
    assert {layer: read_style(target) for layer, target in targets.items()} == styles
    assert not (tmp_path / "a.qml").exists()
