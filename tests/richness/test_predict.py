"""Saved models, and maps made from them without a refit."""

import numpy as np
import pandas as pd
import pytest

import geotools
from geotools import InputError, models
from tests.simulated import estimates, landscape, visits_to

CELLS = landscape(1, side=14)
RNG = np.random.default_rng(1)
YEAR, WHO = RNG.integers(2000, 2020, 400), RNG.integers(12, size=400)
VISITS = visits_to(CELLS, 2, 400, shift=1 + 0.03 * (YEAR - 2010)).assign(
    year=YEAR,
    date=[f"{year}-0{1 + n % 9}-10" for n, year in enumerate(YEAR)],
    observer=np.where(WHO < 2, None, np.char.add("Watcher ", WHO.astype(str))),
)
VISITS["found"] = VISITS["found"].clip(1).mask(WHO > 8, 1)
CELLS["n"] = VISITS["cell"].value_counts().reindex(CELLS["cell"], fill_value=0).to_numpy()
SAMPLING = {"cells": CELLS, "count": "n", "covariates": "forest"}


@pytest.fixture(scope="module")
def options():
    cells = geotools.lgcp(**SAMPLING).table
    return {"cells": cells, "response": "found", "covariates": "forest", "sampling": "field"}


@pytest.fixture(scope="module")
def saved(options, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "map.model"
    return geotools.richness_map(VISITS, time="year", model=path, **options), path


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.table, second.table, rtol=1e-6)


def test_a_saved_model_gives_the_tools_map_and_holds_no_name(options, saved):
    result, path = saved
    assert "chance" in result.summary
    assert_same(geotools.predict(path, options["cells"]), result)
    loaded = models.load(path)
    assert "Watcher" not in repr([fit.frame for fit in loaded.fits.values()] + [loaded.about])
    assert loaded.coefficients.loc["forest", "estimate"] == estimates(result.summary)["forest"]
    predicted = loaded.predict(options["cells"])
    assert list(predicted) == ["mean", "sd", "lower", "upper"]
    np.testing.assert_allclose(predicted["mean"], result.table["richness"], rtol=1e-6)
    assert any("as private as the data" in note for note in result.notes)


def test_a_cells_value_does_not_depend_on_the_other_cells_asked_for(options, saved):
    result, path = saved
    chosen = (CELLS["forest"] > CELLS["forest"].median()).to_numpy()
    part = geotools.predict(path, options["cells"][chosen]).table
    np.testing.assert_allclose(part["richness"], result.table["richness"][chosen], rtol=1e-9)


def test_another_year_is_that_of_a_refit(options, saved):
    refit = geotools.richness_map(VISITS, time="year", at={"year": 2019}, **options)
    assert_same(geotools.predict(saved[0], options["cells"], at={"year": 2019}), refit)


def test_a_scenario_and_a_new_area(options, saved, command, tmp_path):
    result, path = saved
    felled = geotools.predict(path, options["cells"].assign(forest=0.0))
    assert (felled.table["richness"] < result.table["richness"])[CELLS["forest"] > 0.2].all()
    options["cells"].set_geometry(CELLS.translate(1e6)).to_file(tmp_path / "far.gpkg")
    status, printed, _ = command("predict", "--model", path, "--cells", tmp_path / "far.gpkg")
    far = pd.read_csv(pd.io.common.StringIO(printed))
    assert (status, far["informed"].any(), far["hot_spot"].any()) == (0, False, False)
    assert far["cv"].min() > result.table["cv"].median()


def test_a_fusion_and_an_intensity_are_saved_too(options, tmp_path):
    sources = {"citizen": VISITS.assign(people=1 + WHO % 3), "survey": visits_to(CELLS, 3, 60)}
    fused = geotools.fuse_surveys(effort="people", model=tmp_path / "f.model", **sources, **options)
    assert_same(geotools.predict(tmp_path / "f.model", options["cells"]), fused)
    counted = CELLS.assign(n=CELLS["n"].mask(CELLS.index < 9))
    intensity = geotools.lgcp(model=tmp_path / "i.model", **SAMPLING | {"cells": counted})
    assert_same(geotools.predict(tmp_path / "i.model", counted), intensity)
    wooded = geotools.predict(intensity, counted, at={"forest": 1}).table["intensity"]
    change = np.exp(estimates(intensity.summary)["forest"] * (1 - CELLS["forest"]))
    np.testing.assert_allclose(wooded / intensity.table["intensity"], change, rtol=0.05)


def test_a_model_from_a_formula_gives_its_own_columns(tmp_path):
    fit = models.fit("n ~ forest", CELLS, family="poisson")
    fit.save(tmp_path / "plain.model")
    result = geotools.predict(tmp_path / "plain.model", CELLS, report=tmp_path / "r.html")
    np.testing.assert_allclose(result.table["mean"], fit.predict(CELLS)["mean"])


def test_what_cannot_be_predicted_gets_a_plain_message(options, saved, tmp_path):
    (tmp_path / "other.model").write_text("not a model")
    for model, cells, at, message in [
        (saved[1], options["cells"].drop(columns="forest"), (), "no column 'forest'"),
        (saved[1], CELLS, (), "no column 'field'"),
        (saved[1], options["cells"], "depth=3", "names no column"),
        (tmp_path / "other.model", CELLS, (), "other.model"),
        (CELLS, CELLS, (), "must be a file"),
    ]:
        with pytest.raises(InputError, match=message):
            geotools.predict(model, cells, at=at)
