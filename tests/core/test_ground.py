import geopandas as gpd
import pytest
import shapely

from geotools.core.ground import ground_crs


def test_one_large_polygon_is_judged_by_all_of_its_extent():
    # Mercator is true to scale at this box's south-west corner, and 22% off in its north.
    india = gpd.GeoSeries([shapely.box(70, 2, 90, 35)], crs=4326).to_crs(3395)
    centre = gpd.GeoSeries([shapely.Point(0, 0)], crs=ground_crs(india)).to_crs(4326).iloc[0]
    assert (centre.x, centre.y) == pytest.approx((80, 18.5), abs=0.01)


def test_a_national_grid_is_kept():
    belgium = gpd.GeoSeries([shapely.box(20_000, 20_000, 295_000, 245_000)], crs=31370)
    assert ground_crs(belgium) == belgium.crs
