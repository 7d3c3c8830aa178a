"""The atlas from files to pages, on the sample data and on real records."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from benchmarks.held_out import Survey, water_bodies
from geotools import InputError
from tests.simulated import verdicts


class TestAtlas:
    @pytest.fixture
    def given(self, samples):
        return {
            "records": samples / "moss_records.csv",
            "area": samples / "limburg_outline.gpkg",
            "grid": "ifbl1km",
            "landcover": samples / "land_use.tif",
            "polygons": samples / "reserves.gpkg",
        }

    def test_the_sample_truth_is_recovered(self, given, samples):
        result = geotools.atlas(**given, home="5.228,51.022", no_total=True)
        truth = pd.read_csv(samples / "moss_truth.csv")
        points = gpd.points_from_xy(truth["longitude"], truth["latitude"], crs=4326).to_crs(31370)
        found = gpd.GeoDataFrame(geometry=points).sjoin(result.table)
        recorded = truth["richness"] / -np.expm1(-truth["richness"])
        assert found["richness"].corr(recorded) > 0.85
        assert found["richness"].mean() == pytest.approx(recorded.mean(), rel=0.05)
        assert recorded.between(found["lower"], found["upper"]).mean() > 0.9
        sampling, richness = (result.summary["models"][name] for name in ("sampling", "richness"))
        assert (
            sampling["coefficients"]["home_km"]["lower"]
            < -0.05
            < sampling["coefficients"]["home_km"]["upper"]
        )
        assert (
            richness["coefficients"]["lc_2"]["lower"]
            < 0.8
            < richness["coefficients"]["lc_2"]["upper"]
        )
        assert "home_km" not in richness["coefficients"]
        assert "lc_4" not in result.summary["covariates"]
        assert verdicts(result)["cross_validation"] == "pass"
        assert result.report().answer[1].startswith("Where nobody went, this map is better")
        methods = result.report().methods
        assert "lc_" not in methods
        assert "polygon_share" not in methods
        assert all(words in methods for words in ("ifbl1km", "A visit is", "hot spot", "from 20"))

    def test_covariates_can_be_chosen(self, given):
        assert geotools.atlas(**given, covariates="LC_2", sites=0, folds=0, no_total=True).summary[
            "covariates"
        ] == ["lc_2"]
        with pytest.raises(InputError, match="that the atlas measured"):
            geotools.atlas(**given, covariates="visits")

    @pytest.mark.parametrize("fault", ["column", "area", "raster", "grid"])
    def test_bad_input_gives_one_message_and_no_file(self, given, command, tmp_path, fault):
        elsewhere = gpd.GeoDataFrame(geometry=[shapely.box(50e3, 180e3, 60e3, 190e3)], crs=31370)
        elsewhere.to_file(tmp_path / "elsewhere.gpkg")
        records = pd.read_csv(given["records"])
        records.drop(columns="species").to_csv(tmp_path / "nameless.csv", index=False)
        records.assign(longitude=3.0, latitude=50.98).to_csv(tmp_path / "west.csv", index=False)
        changed, message = {
            "column": ({"records": tmp_path / "nameless.csv"}, "no column 'species'"),
            "area": ({"area": tmp_path / "elsewhere.gpkg"}, "outside the area"),
            "raster": (
                {"area": tmp_path / "elsewhere.gpkg", "records": tmp_path / "west.csv"},
                "land_use.tif",
            ),
            "grid": ({"grid": "ifbl3km"}, "ifbl3km"),
        }[fault]
        out = tmp_path / "out"
        out.mkdir()
        outputs = {"output": out / "a.gpkg", "map": out / "a.html", "summary": out / "a.json"}
        status, _, errors = command(
            "atlas", *(f"--{k}={v}" for k, v in (given | changed | outputs).items())
        )
        assert (status, len(errors.splitlines()), list(out.iterdir())) == (2, 1, [])
        assert message in errors


def test_the_atlas_of_the_liverworts(data, command, tmp_path):
    inputs = {
        "records": "liverworts_cube.tsv",
        "area": "limburg.gpkg",
        "landcover": "land_use_100m.tif",
        "polygons": "natura2000.gpkg",
    }
    outputs = {"output": "a.gpkg", "map": "a.html", "report": "report.html", "summary": "a.json"}
    words = [f"--{name}={data / 'flanders' / file}" for name, file in inputs.items()]
    words += [f"--{name}={tmp_path / file}" for name, file in outputs.items()]
    assert command("atlas", "--grid", "eea1km", "--title", "Our <liverworts>", *words)[0] == 0

    table = gpd.read_file(tmp_path / "a.gpkg")
    summary = json.loads((tmp_path / "a.json").read_text())
    assert table["richness"].notna().mean() > 0.98
    assert (table["lower"] <= table["upper"]).sum() == table["richness"].count()
    assert sorted(table["rank"].dropna()) == list(range(1, 21))
    assert table["inside"][table["rank"].notna()].min() > 0.5
    assert table.nlargest(10, "richness")["inside"].min() > 0.1
    assert table["informed"][table["hot_spot"]].all()
    assert table["total_richness"].between(table["species"], 71).all()
    assert {"field", "year", "polygon_share"} < summary["models"]["richness"]["coefficients"].keys()
    assert summary["models"]["richness"]["cross_validation"]["level"] == pytest.approx(1, abs=0.1)
    for page in "a.html", "report.html":
        text = (tmp_path / page).read_text()
        assert "cannot separate effort from richness" in text
        assert "per recorded cell-year" in text
        assert "Our &lt;liverworts&gt;" in text
        assert "Records: liverworts_cube.tsv. Area: limburg.gpkg." in text
    assert "1,210 rows that were used hold 1,397 records" in text


def test_hidden_water_bodies_are_predicted_at_their_level(data):
    survey = Survey(water_bodies)
    hidden = np.arange(len(survey.cells)) % 3 == 0
    predicted, found = survey.atlas(hidden), survey.observed
    assert predicted.mean() == pytest.approx(found[~hidden].mean(), rel=0.15)
    assert np.std(predicted - found[hidden]) < 1.05 * found[hidden].std()
