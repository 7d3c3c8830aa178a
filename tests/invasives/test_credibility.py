import numpy as np
import pandas as pd
import pytest
import rasterio
from pyproj import Geod, Transformer
from scipy.stats import norm

import geotools
from geotools.invasives.simulation import sightings_on, simulate_invasion

SCORES = ["season_score", "location_score", "credibility", "probability", "rank", "new_area"]


def test_every_hornet_sighting_is_scored(hornets):
    result = geotools.credibility(reports=hornets, clusters=4)
    table = result.table
    assert result.summary["rows"] == {"read": 4440, "used": 4440, "dropped": {}}
    assert table[SCORES].notna().all(axis=None)
    assert table["date_flag"].str.startswith("no usable detection date").sum() == 14
    assert sorted(table["rank"]) == list(range(1, 4441))
    assert np.diff(table.sort_values("rank")["probability"]).max() < 1e-7
    lone = table[(table["Lab Status"] == "Positive ID") & table["new_area"]]
    assert lone["confirmed_km"].tolist() == pytest.approx([83.85], abs=0.01)


def test_the_papers_score_against_a_literal_one(sightings):
    table = geotools.credibility(reports=sightings, method="paper", clusters=3).table
    hives = geotools.hive_clusters(reports=sightings, method="paper", clusters=3).table
    for report in table.iloc[::3].itertuples():
        here = np.tile([report.longitude, report.latitude], (len(hives), 1)).T
        metres = Geod(ellps="WGS84").inv(*here, hives["longitude"], hives["latitude"])[2]
        hive, location = hives.iloc[metres.argmin()], 1
        for axis in ("latitude", "longitude"):
            sd = hive[f"{axis}_variance"] ** 0.5
            location *= norm.pdf(getattr(report, axis), hive[axis], sd) / norm.pdf(0, 0, sd)
        month = [1, 2, 3, 4, 5, 6, 7, 8, 4, 3, 2, 1][report.detection_date.month - 1]
        season = norm.pdf(month, 8, 3.034234**0.5) / norm.pdf(0, 0, 3.034234**0.5)
        expected = 0.4 * season + 0.6 * location if metres.min() <= 30_000 else 0
        assert report.credibility == pytest.approx(expected)
        assert report.error == pytest.approx(1 - expected)


def test_row_order_does_not_matter(sightings):
    first = geotools.credibility(reports=sightings).table
    second = geotools.credibility(reports=sightings.sample(frac=1, random_state=1)).table
    pd.testing.assert_frame_equal(first, second.sort_values("id", ignore_index=True))


def test_the_antimeridian_and_the_south_change_nothing(sightings):
    moved = sightings.assign(
        longitude=(sightings["longitude"] + 121.5) % 360 - 180, latitude=-sightings["latitude"]
    )
    assert moved["longitude"].min() < -179 and moved["longitude"].max() > 179
    here, there = (geotools.credibility(reports=r, clusters=3).table for r in (sightings, moved))
    pd.testing.assert_frame_equal(here[SCORES], there[SCORES], atol=1e-7)


def test_a_southern_season_is_learned():
    invasion = simulate_invasion(seed=8, size=0.2, centre=(175, -39), peak_day=5)
    table = geotools.credibility(reports=invasion, clusters=0).table
    by_month = table.groupby(table["detection_date"].dt.month)["season_score"].mean()
    assert by_month.idxmax() in (12, 1)
    assert by_month[7] < 0.1


def test_unchecked_sightings_are_calibrated_on_simulated_truth():
    tables = []
    for seed in range(500, 525):
        invasion = simulate_invasion(seed)
        today = sightings_on(invasion, pd.Timestamp("2023-11-01"))
        table = geotools.credibility(reports=today, clusters=0).table
        tables.append(table.merge(invasion[["id", "real"]]).query("status == 'unverified'"))
    pooled = pd.concat(tables)
    classes = pooled.groupby(pd.cut(pooled["probability"], [0, 0.05, 0.4, 1]))
    means = classes[["probability", "real"]].mean()
    assert (np.abs(means["probability"] - means["real"]) < [0.003, 0.05, 0.06]).all()


def chance_among_copies(few, **changes):
    """Return the chance of the unchecked sighting near the finds, given changed copies of it."""
    copies = few.iloc[[3] * 3].assign(id=["x", "y", "z"], **changes)
    return geotools.credibility(reports=pd.concat([few, copies])).table["probability"][3]


def test_the_neighbours_sightings_raise_a_probability_and_ones_own_do_not(few):
    alone = chance_among_copies(few, latitude=47)
    assert chance_among_copies(few) <= alone
    assert chance_among_copies(few, longitude=[-122.01, -121.99, -122.02]) > 1.02 * alone


def test_a_wave_of_sightings_elsewhere_lowers_a_probability(few):
    steady = few.iloc[[4] * 60].assign(id=range(60), detection_date=None)
    chances = []
    for spacing in ("6D", "2h"):
        days = pd.date_range(end="2020-08-15", periods=59, freq=spacing).strftime("%Y-%m-%d")
        table = pd.concat([few, steady.assign(submission_date=["2019-08-20", *days])])
        chances.append(geotools.credibility(reports=table).table["probability"][3])
    assert chances[1] < chances[0] - 0.05


def test_a_reason_tells_of_mistakes_nearby_in_place_and_time(few):
    def reason(**changes):
        mistakes = few.iloc[[2] * 3].assign(id=["x", "y", "z"], **changes)
        return geotools.credibility(reports=pd.concat([few, mistakes])).table["reason"][3]

    assert "3 or more rejected within 10 km and a year" in reason(latitude=48.1)
    assert "rejected" not in reason(latitude=48.12)
    assert "rejected" not in reason(latitude=48.02, submission_date="2021-09-01")


def test_reasons_and_queues(few, tmp_path):
    result = geotools.credibility(reports=few, queue=tmp_path / "queue.xlsx")
    assert result.table["reason"].tolist()[3:] == [
        "1.1 km from the nearest confirmed find.",
        "New area: 110 km from the nearest confirmed find.",
    ]
    queue = pd.read_excel(tmp_path / "queue.xlsx", engine="calamine")[["queue", "position", "id"]]
    assert queue.to_numpy().tolist() == [["known range", 1, "d"], ["new area", 1, "e"]]


def test_without_verdicts_the_rank_follows_the_index(sightings, tmp_path):
    result = geotools.credibility(reports=sightings.assign(status=""), map=tmp_path / "map.html")
    assert result.table["probability"].isna().all()
    assert np.diff(result.table.sort_values("rank")["credibility"]).max() < 1e-7
    assert result.summary["ranked_by"] == "credibility"
    assert "falls back" in result.summary["checks"][0]["message"]
    assert "cannot tell" in result.report().answer[0]
    assert "regression" not in result.report().methods
    assert result.table["new_area"].isna().all()


@pytest.mark.parametrize(("finds", "mistakes"), [(0, 30), (9, 30), (30, 9), (10, 10)])
def test_few_verdicts_give_an_order_and_no_chances(tmp_path, finds, mistakes):
    invasion = simulate_invasion(seed=2, size=0.2, visibility=6)
    real = invasion["real"]
    checked = real.groupby(real).cumcount() < np.where(real, finds, mistakes)
    status = np.where(checked, np.where(real, "positive", "negative"), "")
    files = {"queue": tmp_path / "q.csv", "surface": tmp_path / "s.tif", "map": tmp_path / "m.html"}
    result = geotools.credibility(
        invasion.assign(status=status), clusters=0, cell_size=2e4, **files
    )
    has_chances = min(finds, mistakes) >= 10
    for table in (result.table, result.outputs["queue"]):
        assert (table["probability"].notna() == has_chances).all()
    assert ("probability" in result.outputs["surface"].bands) == has_chances
    assert ("95% interval" if has_chances else "cannot tell") in result.report().answer[0]
    assert result.table[~checked].nsmallest(20, "rank")["real"].mean() > real.mean()


def test_the_tutorials_finds_get_chances_early_in_the_queue(samples, tmp_path):
    result = geotools.credibility(
        samples / "hornet_reports.csv", clusters=0, queue=tmp_path / "q.csv"
    )
    assert result.summary["verdicts"]["confirmed"] == 27
    assert result.table["probability"].notna().all()
    assert list(result.outputs["queue"])[3:5] == ["probability", "reason"]
    assert list(result.report().sections[0].blocks[0].frame)[:3] == ["#", "Chance", "Reason"]


def test_the_field_map_is_marked_private_and_holds_no_free_text(few, tmp_path):
    few = few.assign(reporter="obs001", notes="behind the blue shed")
    geotools.credibility(reports=few, map=tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert "Private" in page and "48.02000" in page
    assert "obs001" not in page and "blue shed" not in page


@pytest.mark.parametrize("status", ["positive", "negative"])
def test_an_empty_queue(few, tmp_path, status):
    files = {"queue": tmp_path / "q.csv", "map": tmp_path / "m.html", "report": tmp_path / "r.html"}
    geotools.credibility(reports=few.assign(status=status), **files)
    assert pd.read_csv(files["queue"]).empty


def test_the_surface_scores_a_new_sighting(sightings, tmp_path):
    path = tmp_path / "surface.tif"
    fitted = geotools.credibility(
        reports=sightings, clusters=2, surface=path, date="2023-10-02", cell_size=4000
    )
    with rasterio.open(path) as raster:
        assert raster.descriptions == ("credibility", "probability")
        credibility, probability = raster.read()
        pixel = np.unravel_index(probability.argmax(), probability.shape)
        to_degrees = Transformer.from_crs(raster.crs, 4326, always_xy=True)
        longitude, latitude = to_degrees.transform(*raster.xy(*pixel))
    sighting = pd.DataFrame({"date": ["2023-10-02"], "lon": longitude, "lat": latitude})
    scored = geotools.credibility_update(model=fitted, reports=sighting).table.iloc[0]
    assert scored["probability"] == pytest.approx(probability[pixel], rel=1e-5)
    # The sighting itself then widens its hive a little.
    assert scored["credibility"] == pytest.approx(credibility[pixel], abs=0.02)


def test_an_enormous_surface_is_refused(few, tmp_path):
    with pytest.raises(geotools.InputError, match="larger `cell_size`"):
        geotools.credibility(reports=few, surface=tmp_path / "s.tif", cell_size=1)


def test_a_lost_minus_sign_is_pointed_out(sightings):
    sightings.loc[0, "longitude"] *= -1
    checks = geotools.credibility(reports=sightings, clusters=0).summary["checks"]
    assert {check["name"]: check["verdict"] for check in checks}["stray_positions"] == "warn"


def test_where_place_and_date_say_nothing_the_chance_is_the_share_confirmed(sightings):
    real = np.random.default_rng(1).random(len(sightings)) < 0.8
    status = np.where(np.arange(len(real)) % 4, "", np.where(real, "positive", "negative"))
    table = geotools.credibility(sightings.assign(status=status), clusters=0).table
    assert table["probability"][status == ""].between(0.7, 0.9).mean() > 0.9
