"""Comparison, fusion, survey priority and the atlas."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from geotools import InputError
from tests.simulated import estimates, landscape, verdicts, visits_to

CELLS = landscape(11, side=20, scale=5)
MODEL = {"response": "found", "cells": CELLS, "covariates": "forest"}


def test_relative_difference_only_where_both_are_informed():
    cells = CELLS[["cell", "geometry"]].iloc[:4]
    first = cells.assign(richness=[4.0, 1, 2, 3], informed=[True, True, False, True])
    second = cells.assign(richness=[3.0, 4, 2, 3], informed=True).iloc[[2, 1, 0]]
    result = geotools.compare_maps(first, second)
    np.testing.assert_allclose(result.table["rd"], [0.25, -0.75, np.nan, np.nan])
    assert result.table["informed"].tolist() == [True, True, False, False]
    assert result.summary["rows"]["dropped"] == {
        "not in the second map": 1,
        "not informed in both maps": 1,
    }


def test_a_truncated_map_is_compared_like_with_like(tmp_path):
    visits = visits_to(CELLS, 1, 1500, shift=-1.5)
    whole = geotools.richness_map(visits=visits, **MODEL)
    geotools.richness_map(
        visits=visits.query("found > 0"),
        output=tmp_path / "t.gpkg",
        summary=tmp_path / "t.json",
        **MODEL,
    )
    result = geotools.compare_maps(tmp_path / "t.gpkg", whole, first_summary=tmp_path / "t.json")
    assert (result.table["first"] / whole.table["richness"]).median() > 1.4
    assert abs(result.summary["rd"]["median"]) < 0.03
    assert list(result.summary["models"]) == ["first", "second"]
    assert "Estimate, second" in result.report_html()


def test_fusion_is_on_the_surveys_scale_and_beats_it():
    collectors = np.random.default_rng(1).integers(1, 4, 1200)
    citizen = visits_to(CELLS, 2, 1200, nugget=0.2, shift=-0.9 + 0.5 * np.log(collectors))
    citizen = citizen.assign(collectors=collectors).query("found > 0")
    survey = visits_to(CELLS, 3, 70)
    fused = geotools.fuse_surveys(
        citizen=citizen, survey=survey, effort="collectors", at="collectors=1", **MODEL
    )
    alone = geotools.richness_map(visits=survey, **MODEL)
    errors = [
        np.log(result.table["richness"]) - CELLS["truth"] - 0.025 for result in (fused, alone)
    ]
    assert abs(errors[0].mean()) < 0.1
    assert (errors[0] ** 2).mean() < 0.7 * (errors[1] ** 2).mean()
    assert fused.table["bias"].mean() == pytest.approx(-0.9, abs=0.2)
    assert estimates(fused.summary)["collectors"] == pytest.approx(0.5, abs=0.15)
    assert fused.summary["rows"]["used"] == len(citizen) + 70


@pytest.mark.parametrize(("probes", "share_of_best"), [(256, 0.99), (64, 0.9)])
def test_priority_is_the_literal_greedy_choice(monkeypatch, probes, share_of_best):
    from geotools.models.covariance import JointCovariance
    from geotools.richness.priority import choose_sites
    from geotools.richness.spec import SurveyPriority
    from geotools.richness.tools.richness_map import fitted_map

    monkeypatch.setattr("geotools.richness.priority._PROBES", probes)
    visits = visits_to(CELLS.query("x < 10000"), 4, 200)
    mapped = fitted_map(SurveyPriority(visits=visits, response="found", cells=CELLS))[1]
    chosen = choose_sites(mapped, 6, np.random.default_rng(0))

    fit, expected = mapped.model.fit, mapped.expected
    joint = JointCovariance(fit, mapped.places, mapped.model.fields, expected.predictor.jacobian)
    covariance, weight = joint.times(np.eye(400)), expected.slope**2
    noise = fit.counts[0].variance(expected.predictor.mean) / weight
    total = weight @ expected.predictor.variance
    for place, gain in chosen["gain"].items():
        gains = weight @ covariance**2 / (covariance.diagonal() + noise) / total
        assert gain == pytest.approx(gains[place], rel=0.01)
        assert gain > share_of_best * gains.max()
        column = covariance[place]
        covariance = covariance - np.outer(column, column) / (column[place] + noise[place])
    assert (CELLS["x"][chosen.index] > 10_000).all()


def test_the_priority_tool_returns_its_sites_in_order():
    table = geotools.survey_priority(visits=visits_to(CELLS, 4, 200), sites=5, **MODEL).table
    assert table["rank"].tolist() == [1, 2, 3, 4, 5]
    assert table["cell"].is_unique
    assert table.geometry.geom_equals(
        CELLS.set_index("cell").geometry[table["cell"]], align=False
    ).all()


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
        result = geotools.atlas(**given, home="5.228,51.022")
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
        assert verdicts(result)["effort_confounding"] == "pass"

    def test_covariates_can_be_chosen(self, given):
        assert geotools.atlas(**given, covariates="LC_2", sites=0).summary["covariates"] == ["lc_2"]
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
