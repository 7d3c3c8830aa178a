import math
import struct
import zipfile
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
import shapely

from geotools.core.errors import InputError
from geotools.core.ground import LOCAL
from geotools.declare.common import Located
from geotools.gis.layers import read_area, read_layer
from geotools.tables.reading import read_header, read_table
from tests import forms

BOWTIE = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])


def layer(source, **options):
    return read_layer(source, "the layer", Located(**options)).frame


def points(crs, *xy):
    return gpd.GeoDataFrame({"n": range(len(xy))}, geometry=shapely.points(xy), crs=crs)


@pytest.mark.parametrize(
    ("content", "options", "crs", "point"),
    [
        ("Lat;Lon\n51,234;4,123\n", {}, "EPSG:4326", (4.123, 51.234)),
        ("lat,lon,x,y\n51,4,1,2\n", {"crs": "EPSG:31370"}, "EPSG:4326", (4, 51)),
        ("lat,lon\n200000,150000\n", {"crs": "EPSG:31370"}, "EPSG:31370", (150000, 200000)),
        ("X,Y\n3846000,3139000\n", {"crs": "EPSG:3035"}, "EPSG:3035", (3846000, 3139000)),
        ("a,b\n1,2\n", {"crs": "local", "x_field": "b", "y_field": "a"}, LOCAL, (2, 1)),
        ("WKT,n\nPOINT Z (4 51 9),1\n", {"crs": "4326"}, "EPSG:4326", (4, 51)),
    ],
)
def test_tables_with_coordinates(file, content, options, crs, point):
    found = layer(file(content), **options)
    assert found.crs == crs
    assert found.geometry.tolist() == [shapely.Point(point)]


@pytest.mark.parametrize(
    ("content", "crs", "message"),
    [
        ("x,y\n4.5,51\n", None, "Give --crs"),
        ("wkt\nPOINT (4 51)\n", None, "Give --crs"),
        ("wkt\nPOINT (4\n", "4326", "row 2.*not a geometry"),
        ("x,y\n4.5,51\n", "Lambert?", "no map CRS"),
        ("x,y\n4.5,51\n", "EPSG:31370", "look like degrees"),
        ("x,y\n3846000,3139000\n", "EPSG:31370", "far outside"),
        ("x,y\n5618500,574500\n", "EPSG:32631", "swapped"),
        ("x,y\n150000,200000\n", "EPSG:4326", "should be in degrees"),
        ("longitude,latitude\n48.9,-122.7\n", None, "swapped"),
        ("species\nRadula\n", None, "--x-field"),
    ],
)
def test_positions_that_cannot_be_right(file, content, crs, message):
    with pytest.raises(InputError, match=message):
        layer(file(content), crs=crs)


def test_rows_without_a_possible_place_are_kept_without_geometry(file, caplog):
    found = layer(file("lon,lat\n4,51\n4,\n4,510\n5,50\n"))
    assert found.geometry.isna().tolist() == [False, True, True, False]
    assert "table.csv, row 4" in caplog.text


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.parquet", "a.geojson"])
def test_a_layer_without_a_crs_takes_the_option(tmp_path, name):
    frame, path = points(None, (150000, 200000)), tmp_path / name
    frame.to_parquet(path) if name.endswith("parquet") else frame.to_file(path)
    with pytest.raises(InputError, match="--crs"):
        layer(path)
    assert layer(path, crs="EPSG:31370").crs == "EPSG:31370"


def test_a_layer_keeps_its_own_crs():
    assert layer(points(4326, (4, 51)), crs="EPSG:31370").crs == "EPSG:4326"


def test_a_layer_may_cross_the_antimeridian():
    assert layer(points(4326, (181, 0), (200, 0))).geometry.x.tolist() == [181, 200]


def test_geometry_is_made_flat_and_valid_without_touching_the_input():
    shapes = [shapely.Point(1, 2, 3), BOWTIE, shapely.Polygon(), None]
    given = gpd.GeoDataFrame({"shape": shapes}, geometry="shape", crs=31370)
    found = layer(given).geometry
    assert found[0].wkt == "POINT (1 2)"
    assert (found[1].is_valid, found[1].area) == (True, 2)
    assert found[2:].isna().all()
    assert given.geometry.tolist() == shapes


def test_several_layers_need_a_name(tmp_path):
    path = tmp_path / "two.gpkg"
    points(4326, (4, 51)).to_file(path, layer="one")
    points(4326, (4, 51), (5, 51)).to_file(path, layer="two")
    with pytest.raises(InputError, match=r"several layers.*two\.gpkg\|layername=one"):
        layer(path)
    named = Path(f"{path}|layername=two")
    assert len(layer(named)) == 2
    assert read_header(named, "").frame.shape == (0, 2)
    assert list(read_table(named, "", columns=["absent"]).frame) == ["geometry"]


def test_a_key_of_the_users_own_and_whole_numbers_stay_as_they_are(tmp_path):
    path = tmp_path / "été 1.gpkg"
    frame = points(4326, (4, 51), (5, 51)).assign(site=[7, 9], n=pd.array([1, None], "Int64"))
    frame.to_file(path, FID="site")
    found = layer(path)
    assert (found["site"].tolist(), found["n"].dtype) == ([7, 9], "Int64")


def test_an_archive_cannot_point_outside_itself(file):
    outside = file("x\nsecret\n", "outside.csv")
    pointer = (
        f'<OGRVRTDataSource><OGRVRTLayer name="outside"><SrcDataSource>{outside}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    with pytest.raises(InputError, match="only points to other data"):
        read_table(file(forms.zipped({"a.geojson": pointer}), "a.zip"), "the layer")


def test_a_zipped_shapefile(tmp_path):
    points(31370, (150000, 200000)).to_file(tmp_path / "a.shp")
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, f"folder/{part.name}")
    assert layer(tmp_path / "packed.zip").crs == "EPSG:31370"


def test_times_in_a_layer_keep_their_local_day(file):
    features = ",".join(
        f'{{"type":"Feature","geometry":null,"properties":{{"date":"2024-03-05T{time}"}}}}'
        for time in ("23:30:00-08:00", "00:30:00+02:00")
    )
    path = file(f'{{"type":"FeatureCollection","features":[{features}]}}', "a.geojson")
    assert set(read_table(path, "").dates("date")["start"]) == {pd.Timestamp("2024-03-05")}


def test_an_area_is_the_union_of_polygons():
    shapes = gpd.GeoSeries([BOWTIE, shapely.box(0, 0, 1, 2), None], crs=31370)
    assert read_area(shapes, "the area", Located()).area.tolist() == [3]
    with pytest.raises(InputError, match="holds points, but the area must be polygons"):
        read_area(points(4326, (4, 51)), "the area", Located())


def test_curves_are_straightened(tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, 0, 0, 200, 0, 0, 0)
    disc = struct.pack("<BIIBII", 1, 12, 1, 1, 10, 1) + arc  # A MultiSurface of a CurvePolygon.
    cells = pa.table({"name": ["pond", None], "depth": [None, 2], "shape": [disc, None]})
    path = tmp_path / "ponds.gpkg"
    pyogrio.write_arrow(
        cells, path, geometry_name="shape", geometry_type="Unknown", crs="EPSG:28992"
    )
    found = layer(path)
    assert found.area[0] == pytest.approx(math.pi * 100**2, rel=0.001)
    assert found["depth"].tolist() == [pd.NA, 2]


@pytest.mark.parametrize("encoding", ["UTF-8", "CP1252"])
@pytest.mark.parametrize("column", ["species", "espèce"])
def test_a_shapefile_that_names_no_encoding(tmp_path, encoding, column):
    path = tmp_path / "old.shp"
    written = points(4326, (4, 51), (5, 51)).assign(**{column: ["Pica", "Isoëtes d’eau"]})
    written.to_file(path, encoding=encoding)
    path.with_suffix(".cpg").unlink()
    found = read_table(path, "the layer", [column]).frame
    assert found.drop(columns="geometry").to_dict("list") == {column: ["Pica", "Isoëtes d’eau"]}


def test_a_shapefile_that_names_the_wrong_encoding(tmp_path):
    path = tmp_path / "old.shp"
    points(4326, (4, 51)).assign(species="Isoëtes").to_file(path, encoding="CP1252")
    path.with_suffix(".cpg").write_text("UTF-8")
    with pytest.raises(InputError, match=r"old\.shp cannot be read.*UTF8"):
        layer(path)


def test_whole_numbers_beside_a_blank_in_parquet(tmp_path):
    pd.DataFrame({"id": pd.array([2**53 + 1, None])}).to_parquet(tmp_path / "ids.parquet")
    assert read_table(tmp_path / "ids.parquet", "ids").frame["id"].tolist() == [2**53 + 1, pd.NA]


def test_another_gis_format_is_not_taken_for_text(tmp_path):
    points(4326, (5, 51)).to_file(tmp_path / "sites.gml")
    with pytest.raises(InputError, match=r"Save it as a \.gpkg"):
        layer(tmp_path / "sites.gml")


def test_0_0_is_no_place_unless_the_data_reach_there(file):
    regional = layer(file("lon,lat\n4,51\n0,0\n5,50\n"))
    assert regional.geometry.isna().tolist() == [False, True, False]
    assert layer(file("lon,lat\n-10,-10\n0,0\n10,10\n")).geometry.notna().all()


@pytest.mark.parametrize("column", ["UTM zone", "zone"])
def test_rows_of_another_utm_zone_are_refused(file, column):
    rows = f"x,y,{column}\n650000,5640000,31U\n300000,5600000,32U\n"
    with pytest.raises(InputError, match=f"{column} is 32, but --crs is .*31N"):
        layer(file(rows), crs="EPSG:32631")
    assert len(layer(file(rows.replace("32U", "31")), crs="EPSG:32631")) == 2


def test_the_zones_of_a_reserve_are_no_utm_zones(file):
    assert len(layer(file("x,y,zone\n650000,5640000,1\n651000,5640000,2\n"), crs="32631")) == 2


def test_long_whole_numbers_beside_a_blank_keep_their_digits(tmp_path):
    numbers = pd.array([2**60 + 1, None], dtype="Int64")
    points(4326, (4, 51), (5, 51)).assign(h3=numbers).to_file(tmp_path / "a.gpkg")
    pd.testing.assert_extension_array_equal(layer(tmp_path / "a.gpkg")["h3"].array, numbers)
