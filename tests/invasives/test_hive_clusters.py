import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

import geotools

# Table 2 of Shi (2022): latitude, longitude and their variances.
TABLE_2 = np.array(
    [
        [47.23487839, -120.04299902, 0.008281684, 0.01116439],
        [47.37780629, -122.41033693, 0.021559586, 0.02275687],
        [47.56529326, -117.52111993, 0.006087037, 0.01913566],
        [48.58362288, -122.52772067, 0.023101033, 0.015975192],
    ]
)


def test_the_papers_four_centres(hornets):
    result = geotools.hive_clusters(reports=hornets, method="paper", since="2019-01-01")
    uncertain = result.table.query("kind == 'uncertain'")
    assert (result.summary["clusters"], result.summary["confirmed_hives"]) == (4, 14)
    assert result.summary["rows"]["used"] == 2313
    np.testing.assert_allclose(uncertain[["latitude", "longitude"]], TABLE_2[:, :2], 0, 1e-7)
    variances = uncertain[["latitude_variance", "longitude_variance"]].to_numpy()
    np.testing.assert_allclose(variances[1:], TABLE_2[1:, 2:], rtol=0.01)
    np.testing.assert_allclose(variances[0], TABLE_2[0, 2:], rtol=0.15)


def test_one_cluster_on_the_antimeridian(command, tmp_path):
    rng = np.random.default_rng(1)
    longitude = (rng.normal(180, 0.05, 2000) + 180) % 360 - 180
    places = pd.DataFrame({"lon": longitude, "lat": rng.normal(-17, 0.02, 2000)})
    places.to_csv(tmp_path / "in.csv")
    outputs = {"output": "h.gpkg", "radii": "r.gpkg", "ellipses": "e.gpkg", "report": "r.html"}
    named = [word for name, file in outputs.items() for word in (f"--{name}", tmp_path / file)]
    status, *_ = command("hive-clusters", "--reports", tmp_path / "in.csv", "--clusters", 1, *named)
    assert status == 0
    hive, circle, ellipse = (gpd.read_file(tmp_path / f"{name}.gpkg").iloc[0] for name in "hre")
    assert abs(hive["longitude"]) == pytest.approx(180, abs=0.005)
    assert [hive["east_sd"], hive["north_sd"]] == pytest.approx([5324, 2213], rel=0.05)
    area = Geod(ellps="WGS84").geometry_area_perimeter(circle.geometry)[0]
    assert area == pytest.approx(np.pi * 30_000**2, rel=0.002)
    unbroken = hive["longitude"] + (longitude - hive["longitude"] + 180) % 360 - 180
    inside = gpd.points_from_xy(unbroken, places["lat"]).within(ellipse.geometry)
    assert inside.mean() == pytest.approx(0.95, abs=0.015)


def test_a_lone_find_takes_the_pooled_variance(sightings):
    lone = sightings.tail(1).assign(id="lone", status="positive", latitude=52.0)
    hives = geotools.hive_clusters(reports=pd.concat([sightings, lone]), clusters=2).table
    own, hive = hives[~hives["pooled"]], hives.set_index("report_id").loc["lone"]
    assert hive["pooled"]
    assert hive["north_sd"] ** 2 == pytest.approx(
        np.average(own["north_sd"] ** 2, weights=own["reports"])
    )


@pytest.mark.parametrize("count", [1, 2, 3])
def test_very_few_sightings(few, count):
    result = geotools.hive_clusters(reports=few.head(count))
    assert result.summary["confirmed_hives"] == min(count, 2)
    assert "uncertain hives" in result.report_html()


def test_only_rejected_sightings_give_no_hive(few):
    with pytest.raises(geotools.InputError, match="gives no hive"):
        geotools.hive_clusters(reports=few.assign(status="negative"))


def test_the_table_is_tied_to_the_map_and_names_no_place_to_search(sightings):
    result = geotools.hive_clusters(reports=sightings, clusters=3)
    report = result.report()
    numbers = {text.get_text(): text.xy for text in result.plot().axes[0].texts}
    assert report.sections[0].blocks[0].frame["Hive"].tolist() == result.table["hive"].tolist()
    for hive in result.table.head(3).itertuples():
        assert numbers[str(hive.hive)] == pytest.approx((hive.longitude, hive.latitude))
    assert "no places to search" in report.answer[0]
