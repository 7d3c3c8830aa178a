"""The models against glmmTMB, a dense Laplace fit and spatstat, on real data."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geotools
from tests.simulated import estimates, verdicts

LGCP = {"intercept": (-2.659, 0.151), "lc_2": (0.826, 0.243), "natura": (1.569, 0.192)}
RICHNESS = {"intercept": (-0.786, 0.147), "lc_2": (-0.161, 0.296), "natura": (0.796, 0.190)}


@pytest.fixture(scope="module")
def limburg(data):
    return pd.read_csv(data / "expected/limburg_cells.csv")


@pytest.fixture(scope="module")
def counted(data):
    flanders = data / "flanders"
    return geotools.aggregate(
        flanders / "liverworts_cube.tsv", "eea1km", area=flanders / "limburg.gpkg"
    )


def assert_exact(summary, coefficients, hypers, log_likelihood):
    for name, (value, se) in coefficients.items():
        assert summary["coefficients"][name]["estimate"] == pytest.approx(value, abs=0.005)
        assert se is None or summary["coefficients"][name]["se"] == pytest.approx(se, abs=0.01)
    for name, value in hypers.items():
        assert summary["hyperparameters"][name]["estimate"] == pytest.approx(value, rel=0.02)
    assert summary["log_likelihood"] == pytest.approx(log_likelihood, abs=0.05)


@pytest.mark.parametrize("solver", ["exact", "sparse"])
def test_limburg_sampling(limburg, solver):
    cells = limburg[["cell", "visits", "lc_2", "natura"]]
    result = geotools.lgcp(
        cells=cells, count="visits", covariates="lc_2,natura", solver=solver, priors="none"
    )
    hypers, table = {"variance": 1.397, "scale": 1720}, result.table
    if solver == "exact":
        assert_exact(result.summary, LGCP, hypers, -1382.69)
        np.testing.assert_allclose(
            table[["field", "field_sd"]], limburg[["field", "field_sd"]], atol=0.01
        )
    found = estimates(result.summary)
    assert all(abs(found[name] - value) < se / 2 for name, (value, se) in LGCP.items())
    assert all(found[name] == pytest.approx(value, rel=0.25) for name, value in hypers.items())
    assert table["field"].corr(limburg["field"]) > 0.99


@pytest.mark.parametrize("solver", ["exact", "sparse"])
def test_limburg_richness(limburg, counted, solver):
    visits = counted.outputs["visits"]
    result = geotools.richness_map(
        visits,
        "richness",
        cells=limburg,
        covariates=["lc_2", "natura"],
        solver=solver,
        priors="none",
    )
    assert result.summary["family"] == "truncated-poisson"
    assert_exact(
        result.summary, RICHNESS, {"variance": 0.323, "scale": 432, "nugget": 0.836}, -780.36
    )
    at_visits = result.table.set_index("cell").loc[visits["cell"], "richness"]
    assert at_visits.mean() == pytest.approx(visits["richness"].mean(), rel=0.05)


def test_limburg_effort_is_confounded(limburg, counted):
    result = geotools.richness_map(
        counted.outputs["visits"],
        "richness",
        cells=limburg,
        covariates="lc_2,natura",
        sampling="field",
        priors="none",
    )
    assert estimates(result.summary)["field"] == pytest.approx(0.34, abs=0.01)
    assert verdicts(result)["effort_confounding"] == "warn"


@pytest.mark.parametrize(
    ("no_nugget", "intercept", "hypers", "log_likelihood"),
    [
        (False, 1.8215, {"variance": 0.2649, "scale": 151.87, "nugget": 0.0353}, -1317.195),
        (True, 1.8306, {"variance": 0.2964, "scale": 103.27}, -1317.989),
    ],
)
def test_rongelap(data, no_nugget, intercept, hypers, log_likelihood):
    path = data / "geostatistics/rongelap.csv"
    result = geotools.richness_map(
        path, "count", exposure="seconds", crs="local", no_nugget=no_nugget, priors="none"
    )
    assert_exact(result.summary, {"intercept": (intercept, None)}, hypers, log_likelihood)
    sites = pd.read_csv(path)
    assert "count" not in result.table
    assert result.table["rate"].mean() == pytest.approx(
        (sites["count"] / sites["seconds"]).mean(), rel=0.02
    )


def test_bei(data):
    folder = data / "geostatistics"
    result = geotools.lgcp(
        points=folder / "bei_trees.csv",
        area=gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1000, 500)]),
        rasters=[folder / "bei_elevation.tif", folder / "bei_slope.tif"],
        cell_size=5,
        crs="local",
        field="none",
        priors="none",
    )
    found = estimates(result.summary)
    found["intercept"] -= np.log(1e6)
    expected = {"intercept": -8.564, "bei_elevation": 0.02144, "bei_slope": 5.846}
    assert found == pytest.approx(expected, rel=0.01)
    assert result.summary["rows"] == {"read": 3604, "used": 3604, "dropped": {}}
    assert verdicts(result)["residual_autocorrelation"] == "warn"


def test_the_sparse_birds_of_flanders_get_a_field_of_bounded_variance(data):
    cube, area = data / "flanders/birds_mgrs_cube.csv", data / "flanders/limburg.gpkg"
    cells = geotools.aggregate(records=cube, area=area, grid="mgrs1km").table
    result = geotools.lgcp(cells=cells, count="visits")
    assert result.summary["method"] == "propagation"
    assert estimates(result.summary)["variance"] < 20
