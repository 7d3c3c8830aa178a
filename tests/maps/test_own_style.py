"""What a web map learns from the style that a tool left beside a layer."""

import pytest

import geotools
from geotools.publish.content import Style
from geotools.publish.qgis_style import read_style
from tests.publish.reader import data_of
from tests.publish.test_qgis_style import save


def test_a_web_map_of_a_file_opens_on_the_column_and_label_of_its_style(cells, awkward, tmp_path):
    style = Style("cv", awkward, "uncertainty")
    save(cells, style, tmp_path / "a.gpkg")
    assert read_style(tmp_path / "a.gpkg") == style
    (opening,) = geotools.web_map(tmp_path / "a.gpkg").report().opening[0].styles
    assert (opening.column, opening.label, opening.ramp) == ("cv", awkward, "uncertainty")


def test_a_web_map_of_a_file_has_its_run_s_caution_and_unit(cells, tmp_path):
    style = Style("richness", "Species", caution="Effort -- or richness?", visit="cell-year")
    save(cells.assign(lower=1.0, upper=2.0, richness_even=1.0), style, tmp_path / "a.gpkg")
    page = geotools.web_map(tmp_path / "a.gpkg").outputs["output"]
    assert "Effort -- or richness?" in page
    assert "Species per cell-year, lower 95% limit" in page
    assert "per visit" not in page


@pytest.mark.parametrize(("caution", "second"), [("Effort?", "richness_even"), (None, "cv")])
def test_a_confounded_map_opens_on_both_readings_with_one_legend(cells, tmp_path, caution, second):
    layer = cells.assign(lower=1.0, upper=2.0, richness_even=cells["richness"] / 2, cv=0.1)
    save(layer, Style("richness", "Species", caution=caution), tmp_path / "a.gpkg")
    page = data_of(geotools.web_map(tmp_path / "a.gpkg").outputs["output"])
    assert page["sideBySide"] == ["richness", second]
    plain, even = (theme["labels"] for theme in page["layers"][0]["themes"][:2])
    assert (plain == even) == bool(caution)


@pytest.mark.parametrize(("column", "warned"), [("richness", False), ("visits", True)])
def test_only_a_richness_run_s_own_style_spares_its_map_the_general_caution(
    cells, tmp_path, column, warned
):
    save(cells.assign(richness_even=2.0), Style(column, "Label"), tmp_path / "a.gpkg")
    page = geotools.web_map(tmp_path / "a.gpkg").outputs["output"]
    assert ("Read this first" in page) == warned
