"""Files reach the library untouched; layers reach it as QGIS shows them."""

import json
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st

from scripts.qgis_driver import QgisError

LAMBERT = "EPSG:31370"
X, Y = 200_000, 180_000


@pytest.fixture
def sites(tmp_path):
    """Four sites, 1 to 4 km east of the station."""
    steps = np.arange(1, 5)
    points = shapely.points(X + 1000 * steps, Y)
    gpd.GeoDataFrame({"step": steps}, geometry=points, crs=LAMBERT).to_file(tmp_path / "sites.gpkg")
    return tmp_path / "sites.gpkg"


@pytest.fixture
def to_station(tmp_path):
    """All parameters of the distance tool but the features."""
    station = tmp_path / "station.gpkg"
    gpd.GeoSeries([shapely.Point(X, Y)], crs=LAMBERT).to_file(station)
    return {"TO": station, "NAME": "metres", "OUTPUT": tmp_path / "out.gpkg"}


@pytest.fixture
def measure(qgis, to_station):
    def run(features, **more):
        results = qgis.run("geotools:distance", {"FEATURES": features, **to_station, **more})
        return gpd.read_file(results["OUTPUT"])

    return run


def kilometres(result):
    return (result.metres / 1000).round(2).tolist()


def test_a_selection(qgis, sites, to_station):
    parameters = {"FEATURES": qgis.add_layer(sites, "sites"), **to_station}
    qgis.run_on_selection("geotools:distance", parameters, "FEATURES", "step in (2, 4)")
    assert kilometres(gpd.read_file(to_station["OUTPUT"])) == [2, 4]


def test_a_filter(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.set_filter(layer, "step > 2")
    assert kilometres(measure(layer)) == [3, 4]


def test_a_filter_in_a_path(sites, measure):
    assert kilometres(measure(f"{sites}|layername=sites|subset=step < 3")) == [1, 2]


def test_unsaved_edits(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.delete_without_saving(layer, "step = 1")
    assert kilometres(measure(layer)) == [2, 3, 4]
    assert len(gpd.read_file(sites)) == 4


def test_edits_that_were_just_saved(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.delete_without_saving(layer, "step = 1")
    qgis.save_edits(layer)
    assert kilometres(measure(layer)) == [2, 3, 4]


def test_a_delimited_text_layer_keeps_the_columns_and_crs_that_the_user_chose(
    qgis, tmp_path, measure
):
    (tmp_path / "odd.csv").write_text(f"a|b\n{X}|{Y + 3000}\n")
    source = f"{(tmp_path / 'odd.csv').as_uri()}?delimiter=%7C&xField=a&yField=b&crs={LAMBERT}"
    assert kilometres(measure(qgis.add_layer(source, "odd", "delimitedtext"))) == [3]


def test_an_exported_layer_without_a_crs_is_not_given_one(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.assign_crs(layer, "")
    with pytest.raises(QgisError, match=r"sites.gpkg.*\(CRS\)"):
        measure(layer)


def test_a_virtual_field(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.add_virtual_field(layer, "half", "step / 2")
    assert measure(layer).half.tolist() == [0.5, 1, 1.5, 2]


def test_an_assigned_crs(qgis, sites, measure):
    gpd.read_file(sites).set_crs("EPSG:28992", allow_override=True).to_file(sites)
    layer = qgis.add_layer(sites, "sites")
    qgis.assign_crs(layer, LAMBERT)
    result = measure(layer)
    assert (result.crs, kilometres(result)) == (LAMBERT, [1, 2, 3, 4])


def test_a_memory_layer_with_a_column_named_fid(qgis, sites, measure):
    ids = ["9", "9", "a", "1"]
    gpd.read_file(sites).assign(fid=ids).to_file(sites.with_suffix(".shp"))
    memory = qgis.add_memory_copy(qgis.add_layer(sites.with_suffix(".shp"), "file"), "a/b: é")
    result = measure(memory)
    assert (result.fid.tolist(), kilometres(result)) == (ids, [1, 2, 3, 4])


@given(
    st.dictionaries(
        st.sampled_from(["FID", "_rowid", "_rowid_", "geom", "_geometry", 'é "x"', "select"]),
        st.lists(st.text("01 '\"é,\n", max_size=3) | st.none(), min_size=3, max_size=3),
        min_size=1,
    )
)
def test_an_export_keeps_any_columns_and_the_order_of_the_rows(
    running_qgis, tmp_path_factory, columns
):
    path = running_qgis.export_texts(columns, tmp_path_factory.mktemp("export") / "texts.gpkg")
    assert pyogrio.read_arrow(path, read_geometry=False)[1].to_pydict() == columns


def test_invalid_geometry_reaches_the_library(qgis, tmp_path, measure):
    corners = np.array([(0, 0), (1, 1), (1, 0), (0, 1)]) * 1000 + (X + 1000, Y)
    gpd.GeoSeries([shapely.Polygon(corners)], crs=LAMBERT).to_file(tmp_path / "bow.gpkg")
    memory = qgis.add_memory_copy(qgis.add_layer(tmp_path / "bow.gpkg", "file"), "bow tie")
    assert measure(memory).metres.notna().tolist() == [True]


def test_a_layer_and_a_crs_given_as_objects(qgis, tmp_path, to_station):
    (tmp_path / "plain.csv").write_text(f"x,y\n{X + 5000},{Y}\n")
    parameters = {"FEATURES": qgis.add_layer(tmp_path / "plain.csv", "plain"), **to_station}
    qgis.run_with_objects("geotools:distance", parameters, "FEATURES", LAMBERT)
    assert kilometres(gpd.read_file(to_station["OUTPUT"])) == [5]


@pytest.mark.parametrize("local", [{"CRS": "local"}, {"CRS_LOCAL": True}])
def test_plain_metres(tmp_path, measure, local):
    (tmp_path / "from.csv").write_text("x,y\n3000,4000\n")
    (tmp_path / "to.csv").write_text("x,y\n0,0\n")
    assert kilometres(measure(tmp_path / "from.csv", TO=tmp_path / "to.csv", **local)) == [5]


def test_a_raster_with_a_crs_and_no_data_set_in_qgis(qgis, sites, tmp_path):
    stripes = np.tile(np.array([1, 2, 2, 9], dtype="uint8"), (100, 25))
    transform = rasterio.Affine(100, 0, X - 2000, 0, -100, Y + 5000)
    shape = {"width": 100, "height": 100, "count": 1, "dtype": "uint8"}
    with rasterio.open(tmp_path / "bare.tif", "w", transform=transform, **shape) as raster:
        raster.write(stripes, 1)
    layer = qgis.add_layer(tmp_path / "bare.tif", "bare", "gdal")
    qgis.assign_crs(layer, LAMBERT)
    qgis.add_no_data(layer, 9)
    parameters = {"FEATURES": sites, "RASTER": layer, "WINDOW": 2000, "OUTPUT": "TEMPORARY_OUTPUT"}
    result = gpd.read_file(qgis.run("geotools:landcover", parameters)["OUTPUT"])
    assert "lc_9" not in result
    np.testing.assert_allclose(result[["lc_2", "valid_share"]], [[2 / 3, 0.75]] * 4, atol=0.01)


RAW_FILES = {
    "semicolons.csv": "species;lat;lon;date\nMuscus é;50,9;5,5;2020-01-02\nB b;51;5;2021-03-04\n",
    "stray quotes.csv": (
        "gbifID\tlocality\tspecies\tdecimalLatitude\tdecimalLongitude\teventDate\n"
        '1\t"Bois\tMuscus é\t50.9\t5.5\t2020-01-02\n2\tHeath\tB b\t51.0\t5.4\t2021-03-04\n'
    ),
}
RAW_FILES["unknown to qgis.txt"] = RAW_FILES["stray quotes.csv"]


@pytest.mark.parametrize("name", RAW_FILES)
def test_a_raw_file_picked_in_the_dialog_is_read_by_the_library(qgis, tmp_path, name):
    (tmp_path / name).write_text(RAW_FILES[name], encoding="cp1252")
    boxes = {"RECORDS": tmp_path / name, "OUTPUT": tmp_path / "out.csv", "REPORT": None}
    outcome = qgis.run_in_dialog("geotools:import_records", boxes)
    assert outcome["results"], outcome["log"]
    assert sorted(pd.read_csv(tmp_path / "out.csv").species) == ["B b", "Muscus é"]


def test_a_zipped_download_picked_in_the_dialog(qgis, tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("0001.csv", RAW_FILES["stray quotes.csv"])
    boxes = {"RECORDS": tmp_path / "download.zip", "OUTPUT": tmp_path / "out.csv", "REPORT": None}
    outcome = qgis.run_in_dialog("geotools:import_records", boxes)
    assert outcome["results"], outcome["log"]
    assert len(pd.read_csv(tmp_path / "out.csv")) == 2


def test_a_spreadsheet_open_in_the_project_is_read_from_its_file(qgis, tmp_path):
    book, summary = tmp_path / "book.xlsx", tmp_path / "summary.json"
    rows = pd.DataFrame({"species": ["A a"], "lat": [51], "lon": [5], "date": ["2020-01-02"]})
    with pd.ExcelWriter(book) as writer:
        rows.to_excel(writer, sheet_name="one", index=False)
        pd.concat([rows, rows.assign(lat=50)]).to_excel(writer, sheet_name="two", index=False)
    layer = qgis.add_layer(f"{book}|layername=two", "two")
    qgis.run("geotools:import_records", {"RECORDS": layer, "SUMMARY": summary})
    figures = json.loads(summary.read_bytes())
    assert figures["parameters"]["records"] == "book.xlsx|layername=two"
    assert figures["rows"]["used"] == 2


def test_lists_take_commas_as_on_the_command_line(qgis, sites, to_station, tmp_path):
    parameters = {
        "LAYERS": f"{sites},{to_station['TO']}",
        "FIELDS": "step",
        "OUTPUT": tmp_path / "map.html",
        "SUMMARY": tmp_path / "summary.json",
    }
    qgis.run("geotools:web_map", parameters)
    given = json.loads(parameters["SUMMARY"].read_bytes())["parameters"]
    assert given["layers"] == ["sites.gpkg", "station.gpkg"]


def test_several_project_layers_go_under_their_own_names(qgis, sites, tmp_path):
    layer = qgis.add_layer(sites, "sites")
    boxes = {"LAYERS": [layer, qgis.add_memory_copy(layer, "Vijvers à Genk")], "REPORT": None}
    qgis.run_in_dialog("geotools:web_map", boxes | {"SUMMARY": tmp_path / "summary.json"})
    given = json.loads((tmp_path / "summary.json").read_bytes())["parameters"]
    assert given["layers"] == ["sites.gpkg", "Vijvers à Genk.gpkg"]


def test_a_column_is_picked_from_a_menu(qgis, sites):
    boxes = {"FEATURES": qgis.add_layer(sites, "sites")}
    offered, value = qgis.pick("geotools:landcover", boxes, "X_FIELD", ["fid", "step"])
    assert (offered, value) == (["Columns of “Features”", "fid", "step"], "step")


def test_several_columns_are_picked_from_any_input(qgis, sites, samples):
    boxes = {"VISITS": samples / "moss_survey.csv", "CELLS": qgis.add_layer(sites, "sites")}
    clicks = ["latitude", "fid", "step", "fid"]
    assert qgis.pick("geotools:richness_map", boxes, "COVARIATES", clicks)[1] == ("latitude, step")


def test_a_column_that_qgis_cannot_see_is_typed(qgis, tmp_path):
    (tmp_path / "odd.txt").write_text("wat;breedte;lengte;date\nA a;51;5;2020-01-02\n")
    boxes = {"RECORDS": tmp_path / "odd.txt", "OUTPUT": tmp_path / "out.csv", "REPORT": None}
    boxes |= {"SPECIES_FIELD": "wat", "X_FIELD": "lengte", "Y_FIELD": "breedte", "CRS": "EPSG:4326"}
    outcome = qgis.run_in_dialog("geotools:import_records", boxes)
    assert outcome["results"], outcome["log"]
    assert pd.read_csv(tmp_path / "out.csv").species.tolist() == ["A a"]


def test_a_missing_input_is_named(measure, tmp_path):
    with pytest.raises(QgisError, match=r"\(FEATURES\): .*gone.gpkg does not exist"):
        measure(tmp_path / "gone.gpkg")


def test_an_exported_layer_is_not_replaced_by_the_output(qgis, sites, measure):
    layer = qgis.add_layer(sites, "sites")
    qgis.set_filter(layer, "step = 1")
    with pytest.raises(QgisError, match="a file of its own"):
        measure(layer, OUTPUT=sites, OVERWRITE=True)
    assert len(gpd.read_file(sites)) == 4
