import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from pyproj import CRS
from scipy import ndimage

import geotools
from geotools.core.errors import InputError
from geotools.covariates.sampling import is_classified
from geotools.declare.common import Located
from geotools.gis.rasters import open_raster

NOISE = np.random.default_rng(1).standard_normal((6, 200, 200))
FIELDS = ndimage.gaussian_filter(NOISE, (0, 8, 8))
HILLS = FIELDS[0] / np.ptp(FIELDS[0])
SITE = gpd.GeoSeries([shapely.Point(151_000, 199_000)], crs=31370)


@pytest.mark.parametrize(
    ("values", "are_classes"),
    [
        pytest.param(FIELDS.argmax(axis=0), True, id="patches"),
        pytest.param(10 * FIELDS[:3].argmax(axis=0), True, id="three codes"),
        pytest.param(HILLS > 0, False, id="mask"),
        pytest.param(np.round(5 * HILLS), False, id="flat land in whole metres"),
        pytest.param(np.round(50 * HILLS + NOISE[1]), False, id="rough hills"),
        pytest.param(np.round(900 * HILLS), False, id="mountains"),
        pytest.param(FIELDS.argmax(axis=0) / 4, False, id="fractions"),
    ],
)
def test_classes_are_told_from_amounts(write_raster, values, are_classes):
    raster = open_raster(write_raster(values.astype(np.float32)), Located())
    points = shapely.points([150_500, 151_500], 199_000)
    assert is_classified(raster, points, CRS(31370)) == are_classes


def coloured(path):
    with rasterio.open(path, "r+") as raster:
        raster.write_colormap(1, {code: (code, code, 0, 255) for code in range(256)})
    return path


def test_class_codes_are_not_averaged_in_silence(write_raster):
    raster = write_raster((10 * FIELDS.argmax(axis=0)).astype("uint8"))
    checks = geotools.landcover(SITE, raster, window=500, statistic="mean").checks
    assert [check.name for check in checks if check.verdict == "warn"] == ["amounts"]
    with pytest.raises(InputError, match="mean of codes means nothing"):
        geotools.landcover(SITE, coloured(raster), window=500, statistic="mean")
    assert "lc_10" in geotools.landcover(SITE, raster, window=2000).table


def test_tree_cover_with_a_colour_table_is_an_amount(write_raster):
    cover = np.where(FIELDS[1] > 0, np.clip(55 + 100 * HILLS + 2 * NOISE[2], 1, 100), 0).astype(
        "uint8"
    )
    raster = coloured(write_raster(cover))
    result = geotools.landcover(SITE, raster, window=2000, statistic="mean", name="trees")
    assert result.table["trees"][0] == pytest.approx(cover.mean(), rel=0.01)
    assert {check.verdict for check in result.checks} == {"pass"}
    with pytest.raises(InputError, match="looks continuous"):
        geotools.landcover(SITE, raster, window=100)
