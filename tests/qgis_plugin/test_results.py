"""What a reader of the results does in QGIS: pick a grid, read the table, step through years."""

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

from geotools.gis.staging import Staging
from geotools.gis.writing import write
from geotools.publish.content import Style
from geotools.publish.qgis_style import write_style


@pytest.fixture
def liverworts(data):
    flanders = data / "flanders"
    return {"RECORDS": flanders / "liverworts_cube.tsv", "AREA": flanders / "limburg.gpkg"}


@pytest.mark.parametrize(
    "periods",
    [
        {"2019": ("2019-01-01", "2020-01-01"), "2020": ("2020-01-01", "2021-01-01")},
        {"2019-12": ("2019-12-01", "2020-01-01"), "2020-01": ("2020-01-01", "2020-02-01")},
        {"2015-2019": ("2015-01-01", "2020-01-01"), "2020-2024": ("2020-01-01", "2025-01-01")},
    ],
    ids=["years", "months", "spans"],
)
def test_each_theme_draws_one_period_at_a_time(qgis, tmp_path, periods):
    cells = gpd.GeoDataFrame(
        {"period": list(periods), "n": [1, 2]}, geometry=[shapely.box(0, 0, 9, 9)] * 2, crs=31370
    )
    style = Style("n", "First", time="period", themes=(Style("n", "Second", "effort"),))
    with Staging() as staging:
        write(cells, tmp_path / "a.gpkg", staging)
        write_style(cells, style, tmp_path / "a.gpkg", staging)
    qgis.load_result(tmp_path / "a.gpkg")
    for theme in ("First", "Second"):
        assert qgis.drawn(theme, "period") == [max(periods)]
        for period, (start, end) in periods.items():
            last_day = (pd.Timestamp(end) - pd.Timedelta(days=1)).date()
            assert qgis.drawn(theme, "period", start, end) == [period]
            assert qgis.drawn(theme, "period", last_day, end) == [period]


def test_a_layer_added_to_a_geopackage_opens_with_its_own_style(qgis, samples, tmp_path):
    file = tmp_path / "survey.gpkg"
    gpd.read_file(samples / "reserves.gpkg").to_file(file, layer="reserves")
    boxes = {"RECORDS": samples / "moss_records.csv", "GRID": "eea10km"}
    qgis.run_and_load("geotools:aggregate", boxes | {"OUTPUT": f"{file}|layername=Cells"})
    top = qgis.project_layers()[0]
    assert (top["source"], top["renderer"]) == (f"{file}|layername=Cells", "RuleRenderer")


def test_edits_made_before_while_and_after_a_tool_writes_are_kept(qgis, samples, tmp_path):
    file = tmp_path / "survey.gpkg"
    reserves = gpd.read_file(samples / "reserves.gpkg")
    reserves.to_file(file, layer="reserves")
    layer = qgis.add_layer(f"{file}|layername=reserves", "reserves")
    boxes = {"AREA": samples / "limburg_outline.gpkg", "GRID": "square:500"}
    saved, log = qgis.edit_during(
        layer, "geotools:make_grid", boxes | {"OUTPUT": f"{file}|layername=grid"}
    )
    qgis.clear()
    assert len(saved) > 5
    names = pyogrio.read_dataframe(file, layer="reserves")["name"].tolist()
    assert names == [*reserves["name"], *saved]
    assert len(pyogrio.read_dataframe(file, layer="grid")) > 8000, log


@pytest.mark.parametrize("version", ["4.2", "4.4"])
def test_columns_are_offered_in_a_stand_in_for_the_dialog_of_qgis_4(qgis, samples, version):
    boxes = {"RECORDS": qgis.add_layer(samples / "moss_records.csv", "mosses")}
    qgis.pretend_dialog_of(version)
    try:
        offered, _ = qgis.pick("geotools:aggregate", boxes, "SPECIES_FIELD", ["species"])
    finally:
        opened = qgis.stop_pretending()
    assert (opened, offered[0]) == (1, "Columns of “Records”")


def test_the_grid_is_picked_from_a_list(qgis):
    offered, picked = qgis.pick("geotools:aggregate", {}, "GRID", ["ifbl4km", "eea10km"])
    assert {"auto", "ifbl4km", "bng2km"} <= set(offered)
    assert picked == "eea10km"


def test_the_flemish_liverworts_by_decade_on_the_grid_that_the_dialog_starts_with(qgis, liverworts):
    outcome = qgis.run_in_dialog("geotools:aggregate", liverworts | {"PERIOD": "decade"})
    assert "eea1km" in outcome["log"]
    periods = sorted(set(pyogrio.read_dataframe(outcome["results"]["OUTPUT"])["period"]))
    name = qgis.project_layers()[0]["name"]
    assert len(periods) > 1
    assert qgis.drawn(name, "period") == periods[-1:]
    for period in periods:
        assert qgis.drawn(name, "period", f"{period[:4]}-01-01", f"{period[-4:]}-12-31") == [period]


def test_the_flemish_atlas_opens_as_a_group_of_themes_with_headings(qgis, liverworts):
    qgis.run_in_dialog("geotools:atlas", liverworts | {"REPORT": None, "MAP": None})
    [themes] = qgis.legend().values()
    first, *others = themes.values()
    assert len(others) >= 3
    assert first["ticked"] and not any(theme["ticked"] for theme in others)
    assert len({tuple(theme["classes"]) for theme in themes.values()}) == len(themes)
    assert "Far from any visit" in first["classes"]
    for theme in themes.values():
        assert [name for name, alias in theme["headings"].items() if not alias] == ["fid"]
