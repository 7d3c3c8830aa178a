"""Inputs that could pass for something else, each against the plain input's answer."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geotools
from geotools import InputError
from tests.simulated import estimates, landscape, verdicts, visits_to

CELLS = landscape(21, side=10)
CELLS["soil"] = np.resize(["Sand", "Sand", "Peat", "Clay", "Sand", "Peat", "Sand"], 100)
CELLS["truth"] += 0.8 * (CELLS["soil"] == "Peat")
VISITS = visits_to(CELLS, 22, 160).assign(year=np.resize([1990, 1992, 1994, 2015, 2019], 160))
PLACED = VISITS.merge(CELLS[["cell", "x", "y", "forest", "soil"]])
POINTS = gpd.GeoDataFrame(
    VISITS[["found"]], geometry=gpd.points_from_xy(PLACED["x"] + 300, PLACED["y"] - 400)
).set_crs(CELLS.crs)


def mapped(visits=VISITS, cells=CELLS, **options):
    return geotools.richness_map(visits, "found", cells=cells, crs="local", **options)


def assert_same_map(first, second, rtol=1e-4):
    np.testing.assert_allclose(first.table["richness"], second.table["richness"], rtol=rtol)


def test_codes_and_categories_are_classes():
    words = mapped(covariates="soil")
    numbers = CELLS["soil"].map({"Sand": 1, "Peat": 2, "Clay": 3})
    for codes in numbers.astype("category"), numbers.map("{:02}".format):
        assert_same_map(mapped(cells=CELLS.assign(soil=codes), covariates="soil"), words)
    assert words.report().answer[-1].endswith("varies with soil.")


@pytest.mark.parametrize(("whole", "decimals"), [(1, 2), (1, 3), (100, 0)])
def test_rounded_shares_lose_their_last(whole, decimals):
    shares = whole * np.random.default_rng(1).dirichlet([2, 2, 2], 100)
    cells = CELLS.join(pd.DataFrame(shares.round(decimals), columns=["a", "b", "c"]))
    result = mapped(cells=cells, covariates="a,b,forest,c")
    assert result.summary["dropped_columns"] == ["c"]
    assert_same_map(result, mapped(cells=cells, covariates="a,b,forest"))


def test_a_blank_at_one_visit_leaves_the_sites_their_covariate():
    repeated = PLACED.duplicated("cell", keep="last").idxmax()
    blank = PLACED.assign(forest=PLACED["forest"].drop(repeated))
    sites = mapped(blank, None, covariates="forest").table.set_index("cell")
    cells = mapped(VISITS.drop(repeated), covariates="forest").table.set_index("cell")
    np.testing.assert_allclose(sites["richness"], cells["richness"][sites.index], rtol=1e-4)


def test_the_standard_visit_may_be_a_date():
    visits = VISITS.assign(date=VISITS["year"].map("{}-06-01".format))
    result = mapped(visits, time="date", at="2005-07-02")
    assert result.summary["standard_visit"]["date"] == pytest.approx(2005.5, abs=0.003)


def test_a_spreadsheets_numbers_for_days_are_dates():
    dates = VISITS["year"].map("{}-06-01".format)
    serials = (dates.astype("datetime64[s]") - np.datetime64("1899-12-30")).dt.days
    written, numbered = (mapped(VISITS.assign(date=d), time="date") for d in (dates, serials))
    assert numbered.summary["coefficients"] == written.summary["coefficients"]


def test_cells_across_the_antimeridian_get_their_visits():
    def moved(layer):
        fiji = "+proj=laea +lon_0=180 +lat_0=-17 +x_0=4500"
        return layer.set_crs(fiji, allow_override=True).to_crs(4326)

    result = geotools.richness_map(moved(POINTS), "found", cells=moved(CELLS), covariates="forest")
    assert_same_map(result, mapped(POINTS, covariates="forest"), rtol=1e-3)


def test_without_a_field_the_visited_cells_are_informed():
    informed = mapped(POINTS, field="none").table["informed"]
    assert informed.tolist() == CELLS["cell"].isin(VISITS["cell"]).tolist()


def test_visits_far_from_every_cell_are_pointed_out():
    assert verdicts(mapped(POINTS.set_geometry(POINTS.translate(9e4))))["informed"] == "warn"


def test_a_head_count_by_any_name_does_not_make_effort_known():
    visits = VISITS.assign(n_observers=VISITS["year"] % 3 + 1, minutes=VISITS["year"] % 7 + 1)
    for effort, verdict in ("n_observers", "warn"), ("minutes", "pass"):
        result = mapped(visits, sampling="truth", effort=effort, field="none")
        assert verdicts(result)["effort_confounding"] == verdict


def test_lgcp_notices_that_the_empty_cells_are_missing():
    cells = CELLS.assign(n=np.random.default_rng(2).poisson(0.8, 100))
    assert "missing_zeros" not in verdicts(geotools.lgcp(cells=cells, count="n"))
    assert verdicts(geotools.lgcp(cells=cells.query("n > 0"), count="n"))["missing_zeros"] == "warn"


@pytest.mark.parametrize(
    ("visits", "options", "message"),
    [
        (VISITS, {"time": "year", "knots": "1997,2003,2009", "at": "2003"}, "1994 and 2015"),
        (VISITS, {"covariates": "year", "observer_field": "year"}, "given twice"),
        (VISITS, {"covariates": "observer", "observer_field": "year"}, "name of a term"),
        (PLACED, {"covariates": "forest", "cells": CELLS.assign(forest=np.nan)}, "No cell can"),
        (PLACED.drop(columns="soil").eval("x = 1e4 - x"), {"covariates": "soil"}, "lie outside"),
    ],
)
def test_what_has_no_right_answer_is_refused(visits, options, message):
    with pytest.raises(InputError, match=message):
        mapped(visits, **options)


class TestComparison:
    whole = CELLS[["cell", "geometry"]].assign(richness=1.0, richness_recorded=2.0, informed=True)
    truncated = whole.assign(richness=2.0)

    def test_a_prefixed_map_is_not_taken_for_the_one_before_it(self):
        second = mapped(cells=self.whole, prefix="new_")
        for result in (
            geotools.compare_maps(self.whole, second),
            geotools.compare_maps(self.whole, second.table, second_field="new_richness"),
        ):
            assert result.table["second"].tolist() == second.table["new_richness"].tolist()
        with pytest.raises(InputError, match="Name one with `second_field`"):
            geotools.compare_maps(self.whole, second.table)

    def test_a_shapefiles_short_names_still_give_like_with_like(self):
        cut = self.truncated.rename(columns={"richness_recorded": "richness_r"})
        assert (geotools.compare_maps(self.whole, cut).table["rd"] == 0).all()

    def test_other_cells_are_refused(self):
        coarse = self.whole.set_geometry(self.whole.scale(4, 4, origin=(0, 0)))
        for other in coarse, coarse.drop(columns="cell"):
            with pytest.raises(InputError, match="Make both on one grid"):
                geotools.compare_maps(self.whole, other)


class TestFusion:
    survey = visits_to(CELLS, 23, 60).merge(CELLS[["cell", "soil"]])

    def fused(self, citizen, survey, **options):
        return geotools.fuse_surveys(
            citizen=citizen, survey=survey, cells=CELLS, response="found", **options
        )

    def test_classes_are_shared_whatever_their_spelling_or_source(self):
        citizen = VISITS.merge(CELLS[["cell", "soil"]]).query("soil != 'Clay'")
        lower = self.survey.assign(soil=self.survey["soil"].str.lower())
        plain, other = (self.fused(citizen, s, covariates="soil") for s in (self.survey, lower))
        assert plain.table["richness"].notna().all()
        assert_same_map(plain, other)

    @pytest.mark.parametrize("family", ["poisson", "truncated-poisson"])
    def test_only_the_source_without_zeros_is_truncated(self, family):
        citizen = visits_to(CELLS, 24, 300, shift=-1.5).query("found > 0")
        survey = pd.concat([self.survey, self.survey[:1].assign(found=0)])
        named, auto = (
            self.fused(citizen, survey, family=f, priors="none") for f in (family, "auto")
        )
        assert estimates(named.summary) == estimates(auto.summary)
        assert "Citizens' counts were zero-truncated" in named.report().methods
