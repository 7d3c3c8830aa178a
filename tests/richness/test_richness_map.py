import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from geotools import InputError
from geotools.core.ground import LOCAL
from tests.simulated import estimates, landscape, verdicts, visits_to

CELLS = landscape(1, side=16)
VISITS = visits_to(CELLS, 2)


def mapped(visits=VISITS, cells=CELLS, **options):
    return geotools.richness_map(
        visits, "found", cells=cells, **({"covariates": "forest"} | options)
    )


@pytest.fixture(scope="module")
def plain():
    return mapped()


def test_the_truth_is_recovered(plain):
    table, truth = plain.table, np.exp(CELLS["truth"] + 0.025)
    assert list(table.columns[: len(CELLS.columns)]) == list(CELLS.columns)
    errors = [
        (np.log(t["richness"] / truth) ** 2).mean() for t in (table, mapped(field="none").table)
    ]
    assert errors[0] < 0.6 * errors[1]
    assert 0.88 < ((table["lower"] < truth) & (truth < table["upper"])).mean() <= 1
    assert table["informed"][CELLS["cell"].isin(VISITS["cell"])].all()
    assert table["cv"][table["informed"]].mean() < table["cv"][~table["informed"]].mean()
    assert all(
        verdicts(plain)[name] == "pass" for name in ("dispersion", "residual_autocorrelation")
    )


@pytest.mark.parametrize("solver", ["exact", "sparse"])
def test_origin_units_and_row_order_change_nothing(solver):
    moved = CELLS.set_geometry(CELLS.translate(5e6, 5e6)).assign(forest=CELLS["forest"] * 1e4 + 1e6)
    first = mapped(solver=solver)
    second = mapped(VISITS.sample(frac=1, random_state=0), moved.iloc[::-1], solver=solver)
    columns = ["richness", "cv", "lower", "upper"]
    np.testing.assert_allclose(second.table[columns].iloc[::-1], first.table[columns], rtol=1e-6)
    assert estimates(second.summary)["forest"] * 1e4 == pytest.approx(
        estimates(first.summary)["forest"]
    )


def test_lengths_are_ground_metres_in_any_crs(plain):
    belgian = CELLS.set_geometry(CELLS.translate(200e3, 170e3)).set_crs(31370, allow_override=True)
    for crs in 4326, 3857:
        result = mapped(cells=belgian.to_crs(crs))
        assert result.table.crs == crs
        assert estimates(result.summary) == pytest.approx(estimates(plain.summary), rel=0.01)


def test_effort_time_and_observers():
    rng = np.random.default_rng(3)
    collectors, year, who = (
        rng.integers(1, 5, 900),
        rng.integers(1985, 2010, 900),
        rng.integers(25, size=900),
    )
    shift = 0.6 * np.log(collectors) + 0.4 * np.cos((year - 1998) / 5) + rng.normal(0, 0.3, 25)[who]
    visits = visits_to(CELLS, 3, 900, shift=shift).assign(collectors=collectors, year=year, who=who)
    model = {
        "effort": "collectors",
        "time": "year",
        "knots": "1990,1995,2000,2005",
        "observer_field": "who",
    }
    two, four, early = (
        mapped(visits, at=at, **model)
        for at in ("year=1998,collectors=2", "1998,collectors=4", "1986,collectors=2")
    )
    found = estimates(two.summary)
    assert found["collectors"] == pytest.approx(0.6, abs=0.08)
    assert found["observer_variance"] == pytest.approx(0.09, rel=0.5)
    assert (four.table["richness"] / two.table["richness"]).median() == pytest.approx(
        2**0.6, rel=0.06
    )
    ratio = (early.table["richness"] / two.table["richness"]).median()
    assert ratio == pytest.approx(np.exp(0.4 * (np.cos(2.4) - 1)), rel=0.15)
    assert "cubic spline of year with knots at 1990, 1995, 2000 and 2005" in two.report_html()


def test_records_without_zeros_get_the_truncated_family():
    visits = visits_to(CELLS, 4, 1500, shift=-1.6).query("found > 0")
    result = mapped(visits)
    rate = np.exp(CELLS["truth"] - 1.6 + 0.025)
    assert result.summary["family"] == "truncated-poisson"
    assert result.table["rate"].mean() == pytest.approx(rate.mean(), rel=0.15)
    assert result.table["richness"].mean() == pytest.approx(
        (rate / -np.expm1(-rate)).mean(), rel=0.05
    )
    assert verdicts(mapped(visits, family="poisson"))["missing_zeros"] == "warn"


@pytest.mark.parametrize(
    "options",
    [
        {"family": "negative-binomial", "no_nugget": True},
        {"family": "negative-binomial"},
        {"family": "binomial", "trials": 200},
        {"field": "matern"},
        {"method": "mcml"},
    ],
)
def test_other_families_and_methods_give_the_same_picture(plain, options):
    result = mapped(**options)
    np.testing.assert_allclose(result.table["richness"], plain.table["richness"], rtol=0.2)
    assert ("monte_carlo" in result.summary) == ("method" in options)


def test_checks_and_validation_show_a_missing_field():
    cells = landscape(7, side=40, scale=12, spread=0.8)
    visits = visits_to(cells, 8, 500, shift=1)
    without = verdicts(mapped(visits, cells, field="none", no_nugget=True))
    assert without["dispersion"] == without["residual_autocorrelation"] == "warn"
    scores = mapped(visits, cells, folds=3).summary["cross_validation"]
    assert scores["rmse"] < scores["rmse_flat"]


def test_counts_with_no_structure_give_a_flat_map():
    visits = VISITS.assign(found=np.random.default_rng(2).binomial(6, 0.5, len(VISITS)))
    assert not mapped(visits, covariates=[]).table["hot_spot"].any()
    result = mapped(visits, covariates=[], priors="none")
    np.testing.assert_allclose(result.table["richness"], visits["found"].mean(), rtol=0.01)
    assert verdicts(result)["variance_at_zero"] == verdicts(result)["dispersion"] == "warn"


def test_missing_constant_and_class_covariates(plain):
    cells = CELLS.assign(flat=1.0, soil=np.where(CELLS["x"] < 8000, "Sand", "clay"))
    cells.loc[:19, "forest"] = np.nan
    unvisited = cells.index[~cells["cell"].isin(VISITS["cell"])][-1]
    cells.loc[unvisited, "soil"] = "peat"
    result = mapped(cells=cells, covariates="forest,flat,soil")
    lost = int(VISITS["cell"].isin(cells["cell"][:20]).sum())
    assert result.summary["rows"] == {
        "read": 300,
        "used": 300 - lost,
        "dropped": {"missing forest": lost},
    }
    assert result.summary["dropped_columns"] == ["flat"]
    assert result.table.index[result.table["richness"].isna()].tolist() == [*range(20), unvisited]
    assert not result.table["informed"][:20].any()


def test_points_join_their_cells_and_sites_stand_alone(plain):
    points = VISITS.merge(CELLS[["cell", "x", "y", "forest"]]).drop(columns="cell")
    joined = mapped(points.drop(columns="forest"), crs="local")
    np.testing.assert_allclose(joined.table["richness"], plain.table["richness"], rtol=1e-6)
    sites = mapped(points, None, crs="local").table
    assert len(sites) == VISITS["cell"].nunique()
    assert "found" not in sites
    both = sites.merge(plain.table, on=["x", "y"])
    np.testing.assert_allclose(both["richness_x"], both["richness_y"], rtol=1e-5)


def test_200_visits_at_one_spot_weigh_as_one_place(plain):
    busy = visits_to(CELLS.iloc[[CELLS["truth"].argmax()]], 5, 200)
    table = mapped(pd.concat([VISITS, busy])).table
    assert table["richness"].max() == pytest.approx(busy["found"].mean(), rel=0.05)
    assert table["richness"].median() == pytest.approx(plain.table["richness"].median(), rel=0.05)


@pytest.mark.parametrize(
    ("visits", "options", "message"),
    [
        (VISITS.assign(cell="c3"), {}, "at least 5 distinct places"),
        (VISITS.assign(found=1), {}, "exactly one species"),
        (VISITS.assign(found=0), {}, "nothing to model"),
        (VISITS.assign(found=2.5), {}, "row 2: found is 2.5"),
        (VISITS.assign(cell="elsewhere"), {}, "lies in a cell"),
        (VISITS.iloc[:0], {}, "no rows"),
        (VISITS, {"covariates": "wetness"}, "has a column 'wetness'"),
        (VISITS, {"covariates": "forest,found"}, "given twice"),
        (VISITS, {"at": "depth=2"}, "names no column"),
        (VISITS, {"family": "truncated-poisson"}, "counts are 0"),
        (VISITS, {"family": "binomial"}, "needs `trials`"),
        (VISITS.assign(year=np.arange(300)), {"time": "year", "knots": 999}, "must lie between"),
        (
            VISITS.assign(dead=VISITS["found"] == 0),
            {"covariates": "dead", "priors": "none"},
            "no bound on the effect of 'dead'",
        ),
        (VISITS, {"cells": CELLS.assign(richness=1)}, "`prefix`"),
    ],
)
def test_bad_input_gets_a_plain_message(visits, options, message):
    with pytest.raises(InputError, match=message):
        mapped(visits, **options)


class TestLgcp:
    cells = landscape(6, side=26, kind="matern", spread=0.8)
    cells["n"] = np.random.default_rng(6).poisson(np.exp(cells["truth"] - 1))

    def test_intensity_is_per_square_kilometre(self):
        first = geotools.lgcp(cells=self.cells, count="n", covariates="forest")
        small = self.cells.set_geometry(self.cells.scale(0.1, 0.1, origin=(0, 0)))
        second = geotools.lgcp(cells=small, count="n", covariates="forest")
        np.testing.assert_allclose(
            second.table["intensity"], 100 * first.table["intensity"], rtol=1e-3
        )
        above = np.exp(self.cells["truth"] - 1) > first.summary["threshold"]
        assert above[first.table["exceedance"] > 0.9].mean() > 0.9
        assert above[first.table["exceedance"] < 0.1].mean() < 0.1

    def test_an_area_in_two_parts(self):
        far = self.cells.set_geometry(self.cells.translate(900e3, 0))
        one = geotools.lgcp(cells=self.cells, count="n", covariates="forest")
        two = geotools.lgcp(cells=pd.concat([self.cells, far]), count="n", covariates="forest")
        assert estimates(two.summary) == pytest.approx(estimates(one.summary), rel=0.1, abs=0.05)

    def test_points_count_in_clipped_cells_and_make_a_geotiff(self, tmp_path):
        import rasterio

        area = self.cells.iloc[:1].set_geometry([shapely.box(0, 0, 2500, 2000)], crs=LOCAL)
        points = pd.DataFrame(
            np.random.default_rng(1).uniform(0, [2500, 2000], (497, 2)), columns=["x", "y"]
        )
        edges = pd.DataFrame({"x": [2500, 0, 1000, 2600, None], "y": [2000, 2000, 1000, 10, None]})
        result = geotools.lgcp(
            points=pd.concat([points, edges]),
            area=area,
            cell_size=1000,
            crs="local",
            field="none",
            output=tmp_path / "i.tif",
        )
        assert result.summary["rows"]["dropped"] == {"no position": 1, "outside the area": 1}
        with rasterio.open(tmp_path / "i.tif") as raster:
            band = raster.read(raster.descriptions.index("intensity") + 1)
        np.testing.assert_allclose(band, np.full((2, 3), 100), rtol=0.005)

    @pytest.mark.parametrize(
        ("first", "message"), [(0, "nothing to model"), (1, "Only 1 of"), (200, "Only 1 of")]
    )
    def test_too_few_places_get_a_plain_message(self, first, message):
        with pytest.raises(InputError, match=message):
            geotools.lgcp(cells=self.cells.assign(n=[first] + [0] * 675), count="n")

    def test_too_many_cells_are_refused_with_a_coarser_grid(self, monkeypatch):
        monkeypatch.setattr("geotools.models.fields.term.MOST_SITES", {"lattice": 100})
        with pytest.raises(InputError, match="cells are 3 times as wide"):
            geotools.lgcp(cells=self.cells, count="n")


def test_intervals_hold_where_laplace_takes_the_field_for_nugget():
    visits = visits_to(CELLS, 9, 1500, nugget=0.8, shift=-2.4).query("found > 0")
    default, refined, plain = (
        mapped(visits, **options).table for options in ({}, {"method": "mcml"}, {"priors": "none"})
    )
    gaps = [(table["upper"] - refined["upper"]).abs().mean() for table in (default, plain)]
    assert gaps[0] < gaps[1] / 2
