from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from geotools import InputError
from geotools.core.parallel import placed
from geotools.species.community import Cells, fit_species
from geotools.species.map_checks import map_checks
from geotools.species.simulation import WORLDS, simulate
from geotools.species.visits import Visits


def fitted(visits, centres):
    cells = Cells(centres, np.ones(len(centres)), pd.DataFrame(index=range(len(centres))))
    return fit_species(visits, cells)


def totals(visits, centres):
    return fitted(visits, centres).community.totals(np.ones(len(visits.species), bool))


@pytest.mark.parametrize("name", list(WORLDS)[:3])
def test_the_total_follows_the_truth_wherever_people_go(name):
    drawn = simulate(WORLDS[name], 1)
    total, lower, upper = totals(drawn.visits, drawn.centres)
    truth = drawn.lives.sum(axis=1)
    assert np.corrcoef(total, truth)[0, 1] > 0.8
    assert total.mean() == pytest.approx(truth.mean(), rel=0.1)
    assert 0.9 < np.mean((lower <= truth) & (truth <= upper)) < 0.99


def test_long_searches_do_not_make_an_even_world_look_rich():
    drawn = simulate(WORLDS["even"], 1)
    total = totals(drawn.visits, drawn.centres)[0]
    assert abs(np.polyfit(drawn.popularity, np.log(total), 1)[0]) < 0.05


def test_a_sparse_survey_keeps_its_level():
    levels = []
    for seed in range(4):
        drawn = simulate(replace(WORLDS["even"], visits=600), seed)
        levels.append(totals(drawn.visits, drawn.centres)[0].sum() / drawn.lives.sum())
    assert np.mean(levels) == pytest.approx(1, abs=0.1)


def test_uneven_abundance_is_allowed_for_and_flagged():
    drawn = simulate(replace(WORLDS["even"], abundance=1.0), 1)
    model = fitted(drawn.visits, drawn.centres)
    assert model.community.chance.sum() > 0.85 * drawn.lives.sum()
    assert {check.name: check.verdict for check in map_checks(model)}["patchiness"] == "warn"


def test_cells_visited_only_in_spring_do_not_look_poor():
    drawn = simulate(replace(WORLDS["even"], visits=12_000), 1)
    visits, rng = drawn.visits, np.random.default_rng(0)
    is_west = drawn.centres[:, 0] < 10_000
    is_spring = is_west[visits.cell] | (rng.random(len(visits)) < 0.5)
    listed = visits.listed.toarray() * (is_spring[:, None] == np.arange(len(visits.species)) % 2)
    kept = listed.any(axis=1)
    dates = pd.Categorical(np.where(is_spring, "2020-04", "2020-08")[kept])
    seasonal = replace(
        visits, cell=visits.cell[kept], date=dates, listed=sparse.csr_array(listed[kept])
    )
    total = totals(seasonal, drawn.centres)[0]
    assert total[is_west].mean() == pytest.approx(drawn.lives[is_west].sum(axis=1).mean(), rel=0.12)


def test_species_intervals_cover_their_areas_and_do_not_depend_on_the_jobs():
    drawn = simulate(WORLDS["poor and searched longer"], 2)
    community = fitted(drawn.visits, drawn.centres).community
    asked = np.arange(len(drawn.visits.species)), np.ones(len(drawn.centres))
    limits, cells = community.limits(*asked), drawn.lives.sum(axis=0)
    assert np.mean((limits.area[1] <= cells) & (cells <= limits.area[2])) > 0.88
    with placed(2, None):
        assert community.limits(*asked).upper == pytest.approx(limits.upper, abs=1e-5)


@pytest.mark.filterwarnings("error")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 25), st.integers(1, 12), st.integers(1, 300), st.floats(0, 1), st.randoms())
def test_any_lists_give_ordered_finite_answers_or_a_reason(cells, species, count, full, random):
    rng = np.random.default_rng(random.getrandbits(32))
    cell = np.sort(rng.integers(0, cells, count))
    lives = rng.random((cells, species)) < 0.3 + full
    listed = lives[cell] & (rng.random((count, species)) < 2 * full * rng.random(species))
    listed[~listed.any(axis=1), 0] = True
    listed = listed[:, listed.any(axis=0)]
    dates = pd.Categorical([f"2020-{month:02d}" for month in rng.integers(1, 13, count)])
    names = pd.Index(range(listed.shape[1]))
    visits = Visits(names, cells, cell, dates, sparse.csr_array(listed.astype(int)))
    model = fitted(visits, 1000 * rng.random((cells, 2)))
    if model.community is None:
        assert "one species" in model.no_total or "one cell" in model.no_total
        return
    chance, limits = model.community.chance, model.community.limits(names.values, np.ones(cells))
    assert np.all((limits.lower >= 0) & (limits.lower <= chance) & (chance <= limits.upper))
    assert np.all(limits.upper <= 1) and np.all(limits.lower[model.found] == 1)
    total, lower, upper = model.community.totals(np.ones(len(names), bool))
    assert np.all((model.found.sum(axis=1) <= lower) & (lower <= total) & (total <= upper))
    assert np.all(upper <= len(names))


def test_too_many_cells_and_species_are_refused():
    one = sparse.csr_array((1, 1000), dtype=int)
    visits = Visits(pd.Index(range(1000)), 60_000, np.zeros(1, int), pd.Categorical([None]), one)
    with pytest.raises(InputError, match="coarser --grid"):
        fitted(visits, np.zeros((60_000, 2)))
