import select
import socket

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine

import geotools
from geotools.core.errors import InputError
from geotools.covariates.read.legends import NAMED

# Four stripes, each 100 m wide and 400 m long.
STRIPES = np.tile(np.repeat([0, 1, 5, 12], 10), (40, 1)).astype("uint8")
WHOLE = shapely.box(150_000, 199_600, 150_400, 200_000)
MIDDLE = WHOLE.centroid


def layer(*shapes, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=31370)


def shares(result):
    return result.table.filter(like="lc_").iloc[0].round(3).loc[lambda s: s > 0].to_dict()


def check(result, name):
    return next(check for check in result.checks if check.name == name)


@pytest.fixture(scope="module")
def stripes(write_raster):
    return write_raster(STRIPES)


@pytest.fixture(scope="module")
def yearly(write_raster):
    bands = np.ones((3, 40, 40), "uint8") * np.array([1, 2, 3], "uint8")[:, None, None]
    return write_raster(bands, names=["y2014", "LC_Type2_2015_01_01", "2018"])


def test_rows_order_columns_and_crs_are_kept(stripes):
    away = shapely.Point(100_000, 100_000)
    features = layer(WHOLE, None, away, MIDDLE, MIDDLE, site=list("abcde")).to_crs(3035)
    result = geotools.landcover(features, stripes, window=100)
    table = result.table
    assert table.crs == features.crs
    assert table["site"].tolist() == list("abcde")
    assert table["lc_1"].tolist() == pytest.approx(
        [0.25, np.nan, np.nan, 0.5, 0.5], 1e-3, nan_ok=True
    )
    assert table["gini_simpson"][0] == pytest.approx(0.75, 1e-3)
    assert table["valid_share"][2:].tolist() == [0, 1, 1]
    assert result.summary["rows"]["dropped"] == {"no position": 1, "no raster data": 1}


def test_several_sizes_equal_one_run_each(stripes):
    both = geotools.landcover(layer(MIDDLE), stripes, window="100,400").table
    for size in (100, 400):
        alone = geotools.landcover(layer(MIDDLE), stripes, window=size).table
        for column in ("lc_1", "gini_simpson", "valid_share"):
            assert both[f"{column}_{size}m"][0] == alone[column][0]
    assert both["lc_12_100m"][0] == 0


def test_no_legend_is_applied_unless_it_is_named(stripes):
    plain = geotools.landcover(layer(WHOLE), stripes)
    assert plain.summary["classes"] == {f"lc_{code}": f"Class {code}" for code in (0, 1, 5, 12)}
    named = geotools.landcover(layer(WHOLE), stripes, legend="UMD6")
    assert named.summary["classes"]["lc_0"] == "Water"
    assert named.table.filter(like="lc_").shape[1] == 16
    assert shares(named) == shares(plain)


def test_the_legends_have_their_classes():
    assert set(NAMED["umd5"][0].labels) == {*range(11), 12, 13, 16}
    assert set(NAMED["umd6"][0].labels) == set(range(16))
    assert set(NAMED["igbp"][0].labels) == set(range(1, 18))
    assert [len(NAMED[name][0].labels) for name in ("worldcover", "corine", "nlcd")] == [11, 44, 20]


@pytest.mark.parametrize(
    ("legend", "code", "gap"),
    [
        ("umd5", 16, 254),
        ("umd6", 15, 255),
        ("worldcover", 95, 0),
        ("corine", 23, 48),
        ("corine", 311, 999),
    ],
)
def test_a_legend_knows_its_fill_values(write_raster, legend, code, gap):
    raster = write_raster(np.where(STRIPES == 0, gap, code).astype("int16"))
    result = geotools.landcover(layer(WHOLE), raster, legend=legend)
    assert shares(result) == {f"lc_{code}": 1}
    assert result.table["valid_share"][0] == pytest.approx(0.75, 1e-4)
    assert check(result, "legend").verdict == "pass"
    if legend == "corine":
        assert result.summary["classes"][f"lc_{code}"] == "Broad-leaved forest"


def test_a_legend_table_can_name_a_fill_value(stripes, tmp_path):
    legend = tmp_path / "legend.csv"
    legend.write_text("id,land_use\n0,No data\n1,Pine\n5,Mixed\n12,Maize\n")
    result = geotools.landcover(layer(WHOLE), stripes, legend=legend)
    assert shares(result) == {"lc_1": 0.333, "lc_5": 0.333, "lc_12": 0.333}


def test_values_outside_the_legend_are_kept_and_reported(stripes):
    result = geotools.landcover(layer(WHOLE), stripes, legend="nlcd")
    assert shares(result)["lc_5"] == 0.333
    assert "'1', '5'" in check(result, "legend").message


def test_water_declared_as_no_data_is_reported(write_raster):
    result = geotools.landcover(layer(WHOLE), write_raster(STRIPES, nodata=0), legend="umd6")
    assert "lc_0" not in shares(result)
    assert "'Water' was left out" in check(result, "legend").message


def test_merged_classes_count_as_one(stripes, tmp_path):
    legend = tmp_path / "legend.csv"
    legend.write_text("Value;Name;Group\n0;Lake;\n1;Pine;Forest\n5;Mixed;forest\n12;Maize;\n")
    for option in ({"merge": "forest=1-5"}, {"legend": legend}):
        result = geotools.landcover(layer(WHOLE), stripes, **option)
        assert shares(result) == {"lc_0": 0.25, "lc_forest": 0.5, "lc_12": 0.25}
        assert result.table["gini_simpson"][0] == pytest.approx(0.625, 1e-4)
    assert result.summary["classes"]["lc_12"] == "Maize"


@pytest.mark.parametrize("years", [
    [2018, 2014, 2016, None],
    ["2018-12-31", "2014-01-01T10:00", "2016", "2014/2015"],
    [2018.0, 2014.0, 2016.0, np.nan],
])  # fmt: skip
def test_each_row_takes_the_band_of_its_year(yearly, years):
    features = layer(*[WHOLE] * 4, when=years)
    result = geotools.landcover(features, yearly, year_field="when")
    assert result.table["lc_3"].tolist() == pytest.approx([1, 0, np.nan, np.nan], nan_ok=True)
    assert result.summary["rows"]["dropped"] == {"no year": 1, "no band for the year": 1}
    nearest = geotools.landcover(features, yearly, year_field="when", nearest_year=True)
    assert nearest.table["lc_2"].tolist() == pytest.approx([0, 0, 1, np.nan], nan_ok=True)
    counted = geotools.landcover(features, yearly, year_field="when", first_year=2014)
    assert counted.table["lc_3"][2] == 1


@pytest.mark.parametrize("band", [2, "2015", "lc_type2_2015_01_01"])
def test_a_band_by_number_year_or_name(yearly, band):
    assert shares(geotools.landcover(layer(WHOLE), yearly, band=band)) == {"lc_2": 1}


def test_every_kind_of_no_data(write_raster):
    values = STRIPES.astype("float32")
    values[:10], values[10:15], values[15:20] = np.nan, -3.4028e38, 77
    raster = write_raster(values, nodata=12)
    with rasterio.open(raster, "r+") as dataset:
        dataset.write_mask(STRIPES != 5)
    result = geotools.landcover(layer(WHOLE), raster, nodata=77)
    assert shares(result) == {"lc_0": 0.5, "lc_1": 0.5}
    assert result.table["valid_share"][0] == pytest.approx(0.25, 1e-4)


def test_the_mean_is_in_the_rasters_real_units(write_raster):
    raster = write_raster(STRIPES)
    with rasterio.open(raster, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.1], [-5]
    table = geotools.landcover(layer(WHOLE), raster, statistic="mean", name="warmth").table
    assert table["warmth"][0] == pytest.approx(0.45 - 5, 1e-5)


def test_obscured_points_get_no_window(stripes):
    features = layer(MIDDLE, MIDDLE, coordinates_obscured=["true", "false"])
    result = geotools.landcover(features, stripes, window=100)
    assert result.table["lc_1"].isna().tolist() == [True, False]
    assert result.rows.dropped == {"obscured position": 1}


@pytest.mark.parametrize("shape", ["+R=6371007.181", "+datum=WGS84"])
def test_modis_pixels_lie_on_their_sphere_whatever_the_file_says(write_raster, shape):
    pixel = 463.3127165279
    transform = Affine(pixel, 0, 650 * pixel, 0, -pixel, 12_220 * pixel)
    raster = write_raster(STRIPES, transform, f"+proj=sinu {shape}")
    x, y = transform @ (15, 20)
    latitude = y / 6371007.181
    degrees = np.degrees([[x / 6371007.181 / np.cos(latitude), latitude]])
    assert shares(geotools.landcover(pd.DataFrame(degrees, columns=["lon", "lat"]), raster)) == {
        "lc_1": 1
    }


def test_local_metres(write_raster):
    raster = write_raster(STRIPES, Affine(10, 0, 0, 0, -10, 400), crs=None)
    points = pd.DataFrame({"x": [110], "y": [200]})
    result = geotools.landcover(points, raster, window=100, crs="local")
    assert shares(result) == {"lc_0": 0.4, "lc_1": 0.6}


@pytest.mark.parametrize(
    "turn", [Affine.scale(10, 10), Affine.rotation(30) @ Affine.scale(10, -10)]
)
def test_a_raster_that_is_upside_down_or_turned(write_raster, turn):
    transform = Affine.translation(150_000, 200_000) @ turn
    shape = shapely.affinity.affine_transform(shapely.box(5, 3, 20, 9), transform.to_shapely())
    result = geotools.landcover(layer(shape), write_raster(STRIPES, transform))
    assert shares(result) == {"lc_0": 0.333, "lc_1": 0.667}


def test_a_vrt_far_larger_than_memory(stripes, tmp_path):
    vrt = tmp_path / "mosaic.vrt"
    vrt.write_text(
        f"""<VRTDataset rasterXSize="2000000" rasterYSize="2000000"><SRS>EPSG:31370</SRS>
        <GeoTransform>147600, 10, 0, 202400, 0, -10</GeoTransform>
        <VRTRasterBand dataType="Byte" band="1"><NoDataValue>255</NoDataValue><SimpleSource>
        <SourceFilename>{stripes}</SourceFilename><SrcRect xOff="0" yOff="0" xSize="40" ySize="40"/>
        <DstRect xOff="240" yOff="240" xSize="40" ySize="40"/></SimpleSource></VRTRasterBand>
        </VRTDataset>"""
    )
    table = geotools.landcover(layer(MIDDLE, shapely.Point(3e5, 1e5)), vrt, window=800).table
    assert table["valid_share"].tolist() == pytest.approx([0.25, 0], 1e-3)
    assert table["lc_5"][0] == pytest.approx(0.25, 1e-4)


def test_jobs_row_order_and_an_open_dataset_change_nothing(write_raster):
    rng = np.random.default_rng(3)
    raster = write_raster(rng.integers(0, 5, (600, 300), dtype="uint8"))
    features = layer(*shapely.points(rng.uniform([150e3, 194e3], [153e3, 200e3], (200, 2))))
    expected = geotools.landcover(features, raster, window=500).table.filter(like="lc_")
    backwards = geotools.landcover(features[::-1], raster, window=500, jobs=2).table
    assert np.allclose(backwards[expected.columns][::-1], expected, atol=1e-9, rtol=0)
    with rasterio.MemoryFile(raster.read_bytes()) as file, file.open() as dataset:
        opened = geotools.landcover(features, dataset, window=500, jobs=2).table
    assert opened[expected.columns].equals(expected)


def test_workers_read_a_relative_path_from_the_callers_folder(write_raster, monkeypatch):
    tall = layer(shapely.box(150_000, 194_000, 150_100, 200_000))
    for code in (1, 2):
        raster = write_raster(np.full((600, 10), code, dtype="uint8"))
        monkeypatch.chdir(raster.parent)
        assert shares(geotools.landcover(tall, raster.name, jobs=2)) == {f"lc_{code}": 1}


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (STRIPES + 0.5, {}, "continuous.*`statistic=.mean.`"),
        (np.arange(1600, dtype="int16").reshape(40, 40), {"window": 10}, "looks continuous"),
        (np.stack([STRIPES] * 2), {}, "2 bands.*`band`.*`year_field`"),
        (np.stack([STRIPES] * 2), {"year_field": "year"}, "`first_year`"),
        (STRIPES, {"year_field": "year", "first_year": 2001}, "No value of year"),
        (STRIPES, {"band": 0}, "no band '0'"),
        (STRIPES, {"legend": "modis"}, "umd5"),
        (STRIPES, {"merge": "a=1,b=0-1"}, "both a and b"),
        (STRIPES, {"merge": "forest=1,2"}, "'2' is not a name"),
        (STRIPES, {"window": 1e9}, "at most"),
        (STRIPES, {"window": 50, "radius": 50}, "not both"),
        (np.indices((40, 40), "int16").sum(axis=0, dtype="int16") // 2, {}, "small steps"),
        (STRIPES, {"nodata": "0,1,5,12"}, "no data under any feature"),
    ],
)
def test_bad_input_is_refused(write_raster, values, options, message):
    with pytest.raises(InputError, match=message):
        geotools.landcover(layer(MIDDLE, year=[2020]), write_raster(values), **options)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (layer(WHOLE, WHOLE.exterior), "row 3 is a Line"),
        (layer(shapely.multipoints(WHOLE.exterior.coords)), "one point"),
        (layer(None), "position|geometry"),
        (layer(WHOLE, valid_share=[1]), "`prefix`"),
        (pd.DataFrame({"lon": [-175.0, 4.0], "lat": [-90.0, -51.0]}), "no data under any"),
    ],
)
def test_bad_features_are_refused(stripes, features, message):
    with pytest.raises(InputError, match=message):
        geotools.landcover(features, stripes)


def test_bad_rasters_give_one_message_and_no_output(command, write_raster, samples, tmp_path):
    cut, text = tmp_path / "cut.tif", tmp_path / "text.tif"
    cut.write_bytes((samples / "land_use.tif").read_bytes()[:2000])
    text.write_text("not a raster")
    rasters = {
        cut: "cannot be read",
        text: "cannot be read",
        write_raster(STRIPES): "no data under any",
        write_raster(STRIPES, crs=None): "has no CRS",
        tmp_path / "missing.tif": "does not exist",
    }
    for raster, message in rasters.items():
        output = tmp_path / "out.gpkg"
        arguments = "--features", samples / "reserves.gpkg", "--raster", raster, "--output", output
        status, _, errors = command("landcover", *arguments)
        assert (status, errors.count("\n"), output.exists()) == (2, 1, False)
        assert message in errors


@pytest.mark.parametrize("options", [{"legend": "umd6"}, {"statistic": "mean"}])
def test_the_report(stripes, options):
    assert (
        "cover.tif was measured"
        in geotools.landcover(layer(WHOLE), stripes, **options).report_html()
    )


@pytest.mark.parametrize("declared", [None, 7])
@pytest.mark.parametrize(("fill", "dtype"), [(-9999, "float32"), (65535, "uint16")])
def test_fill_values_are_no_data_whatever_the_file_declares(write_raster, fill, dtype, declared):
    values = np.full((40, 40), 3, dtype)
    values[:, :10] = fill
    raster = write_raster(values, nodata=declared)
    mean = geotools.landcover(layer(WHOLE), raster, statistic="mean", name="height").table
    assert mean.loc[0, ["height", "valid_share"]].tolist() == pytest.approx([3, 0.75], abs=1e-4)
    assert geotools.landcover(layer(WHOLE), raster).table.loc[0, "lc_3"] == 1


def test_many_classes_in_patches_are_not_taken_for_a_slope(write_raster):
    patches = np.random.default_rng(1).integers(1, 45, (10, 10), "uint8")
    raster = write_raster(patches.repeat(4, axis=0).repeat(4, axis=1))
    table = geotools.landcover(layer(WHOLE), raster).table
    assert table.filter(like="lc_").shape[1] == len(np.unique(patches))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("prefix", ["", "/vsicurl/", "WMS:"])
def test_a_vrt_cannot_send_the_reader_to_a_server(tmp_path, prefix, nested):
    def vrt(name, source):
        (tmp_path / name).write_text(
            '<VRTDataset rasterXSize="40" rasterYSize="40"><SRS>EPSG:31370</SRS>'
            "<GeoTransform>150000,10,0,200000,0,-10</GeoTransform>"
            '<VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
            f'<SourceFilename relativeToVRT="1">{source}</SourceFilename>'
            "</SimpleSource></VRTRasterBand></VRTDataset>"
        )
        return tmp_path / name

    with socket.create_server(("127.0.0.1", 0)) as server, rasterio.Env(GDAL_HTTP_TIMEOUT=1):
        path = vrt("inner.vrt", f"{prefix}http://127.0.0.1:{server.getsockname()[1]}/tile.tif")
        with pytest.raises(InputError, match="not a file on this computer"):
            geotools.landcover(layer(WHOLE), vrt("outer.vrt", path.name) if nested else path)
        assert not select.select([server], [], [], 0)[0]
