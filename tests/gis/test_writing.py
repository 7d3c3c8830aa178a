import csv
import io
from pathlib import Path

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st

from geotools.core.errors import InputError
from geotools.core.ground import LOCAL
from geotools.core.surface import Surface
from geotools.declare.common import Located
from geotools.gis.layers import read_layer
from geotools.gis.staging import Staging
from geotools.gis.writing import write
from geotools.tables.reading import read_table

FORMATS = ["gpkg", "geojson", "shp", "parquet", "csv", "xlsx"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "{=1}", "<r><t>x</t></r>"]


def save(content, path):
    with Staging() as staging:
        write(content, Path(path), staging)
    return Path(path)


def load(path):
    return read_layer(path, "the output", Located())


def cells(crs=31370, places=((0, 0), (2, 1)), **columns):
    squares = [shapely.box(x * 10, y * 10, x * 10 + 10, y * 10 + 10) for x, y in places]
    return gpd.GeoDataFrame(columns or {"n": range(len(places))}, geometry=squares, crs=crs)


@pytest.mark.parametrize("extension", FORMATS)
@settings(max_examples=12)
@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.text("aé中0=+-@'\",;\n ", min_size=1).map(str.strip).filter(bool),
            st.integers(-(10**14), 10**14),
            st.none() | st.floats(-1e6, 1e6),
            st.dates(pd.Timestamp("1750").date(), pd.Timestamp("1890").date())
            | st.dates(pd.Timestamp("1900").date(), pd.Timestamp("2100").date()),
        ),
        min_size=1,
        max_size=5,
    ),
    crs=st.sampled_from([31370, 4326, 3035]),
    as_points=st.booleans(),
)
def test_round_trip(tmp_path_factory, extension, rows, crs, as_points):
    text, whole, real, day = map(list, zip(*rows, strict=True))
    frame = cells(
        crs,
        [(row / 3, 1) for row in range(len(rows))],
        text=pd.array(text, "str"),
        whole=whole,
        real=np.array(real, float),
        day=np.array(day, "M8[s]"),
    )
    if as_points:
        frame.geometry = shapely.centroid(frame.geometry.array)
    table = load(save(frame, tmp_path_factory.mktemp("out") / f"cells.{extension}"))
    assert table.text("text").equals(frame["text"])
    assert table.numbers("whole").tolist() == whole
    np.testing.assert_allclose(table.numbers("real"), frame["real"], rtol=1e-14, atol=1e-14)
    assert table.dates("day")["start"].dt.date.tolist() == day
    assert table.frame.crs.to_epsg() == crs
    assert table.frame.normalize().geom_equals_exact(frame.normalize(), 1e-12).all()


@pytest.mark.parametrize("extension", FORMATS)
def test_no_rows_and_awkward_types(tmp_path, extension):
    frame = cells(
        whole=pd.array([1, None], "Int64"),
        flag=pd.array([True, None], "boolean"),
        kind=pd.Categorical(["a", None]),
        mixed=["a", 1],
        nothing=[None, None],
        endless=[np.inf, 1],
    )
    frame.loc[1, "geometry"] = None
    table = load(save(frame, tmp_path / f"a.{extension}"))
    assert table.text("whole").fillna("").tolist() == ["1", ""]
    assert table.flags("flag").tolist() == [True, pd.NA]
    assert table.text("mixed").tolist() == ["a", "1"]
    assert table.frame.geometry.isna().tolist() == [False, True]
    assert len(read_table(save(frame.iloc[:0], tmp_path / f"b.{extension}"), "")) == 0


@pytest.mark.parametrize("extension", ["gpkg", "shp", "parquet", "csv", "xlsx"])
def test_local_metres_survive(tmp_path, extension):
    assert load(save(cells(LOCAL), tmp_path / f"a.{extension}")).frame.crs == LOCAL


def test_no_csv_cell_is_a_formula_and_all_read_back(tmp_path):
    frame = pd.DataFrame({"=name": [*FORMULAS, "-1.5"], "n": -1.5})
    rows = list(csv.reader(io.StringIO(save(frame, tmp_path / "a.csv").read_text())))
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows[:-1])
    assert rows[-1] == ["-1.5", "-1.5"]
    table = read_table(tmp_path / "a.csv", "")
    assert table.frame["=name"].tolist() == frame["=name"].tolist()


def test_no_excel_cell_is_a_formula(tmp_path):
    path = save(pd.DataFrame({"=name": [*FORMULAS, "007"]}), tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(path).active["A"]
    assert [cell.value for cell in column] == ["=name", *FORMULAS, "007"]
    assert {cell.data_type for cell in column} == {"s"}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (pd.DataFrame({"n": np.zeros(1_048_576)}), "a.xlsx", "Excel holds"),
        (pd.DataFrame({"note": ["x" * 40_000]}), "a.xlsx", "40,000 characters"),
        (cells(note=["é" * 200, ""]), "a.shp", "the text in 'note'"),
        (cells().set_geometry([shapely.Point(0, 0), shapely.box(0, 0, 1, 1)]), "a.shp", "kind"),
        (pd.DataFrame({"n": [1]}), "a.shp", "no geometry"),
        (cells(), "rare!.gpkg", "has a '!'"),
        (cells(LOCAL), "a.geojson", "local metres"),
        (cells(places=[(0, 0), (0, 0)]), "a.tif", "square cells"),
        (cells(places=[(0, 0), (1.5, 0)]), "a.tif", "square cells"),
        (cells().set_geometry(shapely.points([(0, 0), (1, 1)])), "a.tif", "square cells"),
        (cells(name=["a", "b"]), "a.tif", "no numbers"),
        (cells(places=[(0, 0), (10**5, 10**5)]), "a.tif", "the limit"),
    ],
)
def test_what_a_format_would_cut_is_refused(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        save(content, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_shortened_shapefile_names_are_listed(tmp_path, caplog):
    path = save(
        cells(richness_lower=[1, 2], richness_low=[3, 4], richness_l=[5, 6]), tmp_path / "a.shp"
    )
    names = pd.read_csv(tmp_path / "a.columns.csv", index_col="column")["stored"]
    stored = load(path).frame
    assert stored[names["richness_low"]].tolist() == [3, 4]
    assert stored["richness_l"].tolist() == [5, 6]
    assert f"richness_lower is {names['richness_lower']}" in caplog.text


def test_companions_of_a_replaced_file_go(tmp_path):
    save(cells(a_very_long_name=[1, 2]), tmp_path / "a.shp")
    for stale in ("a.qix", "a.tif.aux.xml"):
        (tmp_path / stale).touch()
    save(cells(), tmp_path / "a.shp")
    save(cells(), tmp_path / "a.tif")
    left = {path.name.partition(".")[2] for path in tmp_path.iterdir()}
    assert left == {"shp", "shx", "dbf", "prj", "cpg", "tif"}


@pytest.mark.parametrize("name", ["a.gpkg", "a.csv", "a.shp"])
def test_a_link_stays_a_link_and_its_target_keeps_its_mode(tmp_path, name):
    (tmp_path / "store").mkdir()
    real, link = save(cells(), tmp_path / "store" / name), tmp_path / name
    real.chmod(0o600)
    link.symlink_to(real)
    save(cells(places=[(0, 0)]), link)
    assert link.is_symlink()
    assert (len(load(real)), real.stat().st_mode & 0o777) == (1, 0o600)


@pytest.mark.parametrize("extension", ["gpkg", "geojson"])
def test_names_are_neither_keys_nor_sql(tmp_path, extension):
    columns = {"FID": [9, 3], "geom": ["a", "b"], "id": [5, 5], 'x"); DROP TABLE a; --': [1, 2]}
    found = load(save(cells(**columns, X=[1, 2], x=[3, 4]), tmp_path / f"a.{extension}")).frame
    assert found.drop(columns="geometry").to_dict("list") == columns | {"X": [1, 2], "x_2": [3, 4]}


def test_cells_become_named_bands(tmp_path):
    frame = cells(LOCAL, cell=["a", "b"], richness=[1.5, 2.5], informed=[True, False])
    with rasterio.open(save(frame, tmp_path / "a.tif")) as raster:
        assert raster.descriptions == ("richness", "informed")
        assert tuple(raster.bounds) == (0, 0, 30, 20)
        assert "local metres" in raster.crs.to_wkt()
        np.testing.assert_array_equal(
            raster.read(1), [[np.nan, np.nan, 2.5], [1.5, np.nan, np.nan]]
        )


@settings(max_examples=10)
@given(st.lists(st.floats(width=32), min_size=6, max_size=6))
def test_round_trip_of_a_surface(tmp_path_factory, values):
    band, transform = np.reshape(values, (2, 3)), Affine(5, 0, 100, 0, -5, 200)
    path = save(
        Surface({"z": band}, transform, cells().crs), tmp_path_factory.mktemp("out") / "a.tif"
    )
    with rasterio.open(path) as raster:
        np.testing.assert_array_equal(raster.read(1), band)
        assert (raster.transform, raster.crs.to_epsg()) == (transform, 31370)
