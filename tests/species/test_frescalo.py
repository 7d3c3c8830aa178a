"""Frescalo against the output of Hill's own program, and against its definition."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from geotools.species.frescalo import ExpectedCounts, local_frequencies, neighbourhoods


def test_sites_and_time_factors_match_hills_program(data):
    records, weights, sites, trends = (
        pd.read_csv(data / "frescalo" / f"{name}.csv")
        for name in ("records", "weights", "expected_sites", "expected_trends")
    )
    records = records[records.hectad.isin(sites.hectad)]
    number = pd.Index(sites.hectad).get_indexer
    site = number(records.hectad)
    species, names = pd.factorize(records.species, sort=True)
    period, periods = pd.factorize(records.period, sort=True)
    recorded = np.zeros((len(sites), len(names)), bool)
    recorded[site, species] = True
    matrix = sparse.csr_array((weights.weight, (number(weights.hectad), number(weights.neighbour))))

    local = local_frequencies(recorded, matrix)
    assert local.alpha == pytest.approx(sites.alpha, abs=0.006)
    assert local.richness == pytest.approx(sites.richness_out, abs=0.06)

    effort = local.effort(site, period, species)
    found = []
    for k in range(len(names)):
        counts = ExpectedCounts(local.frequency[:, k], effort)
        observed = counts.observed(site[species == k], period[species == k])
        found.append(np.column_stack(counts.time_factors(observed)))
    hill = trends.set_index(["species", "period"]).loc[pd.MultiIndex.from_product([names, periods])]
    # Hill prints 0 for a period in which no site could have recorded the species.
    miss = np.abs(np.nan_to_num(np.vstack(found)) - hill[["time_factor", "sd"]].to_numpy())
    assert np.mean(miss < 0.002) > 0.995
    # He stops within 0.0005 of each count. One factor has no bound, and one overflows his format.
    assert miss[hill.time_factor < 50, 0].max() < 0.007


def test_neighbours_are_weighed_by_their_ranks_in_distance_and_likeness():
    rng = np.random.default_rng(1)
    points, recorded = rng.random((260, 2)), rng.random((260, 30)) < 0.4
    near = np.argsort(np.hypot(*(points - points[7]).T))[:200]
    own = set(np.flatnonzero(recorded[7]))
    lists = [set(np.flatnonzero(recorded[other])) for other in near]
    alike = sorted(range(200), key=lambda k: -len(own & lists[k]) / (len(own) + len(lists[k])))
    expected = np.zeros(260)
    for rank, k in enumerate(alike[:100]):
        expected[near[k]] = (1 - (k / 200) ** 2) ** 4 * (1 - (rank / 100) ** 2) ** 4
    assert neighbourhoods(points, recorded).toarray()[7] == pytest.approx(expected)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 12), st.floats(0.02, 1), st.integers(0, 99))
def test_any_neighbourhood_with_a_record_is_scaled_to_the_target(sites, species, share, seed):
    rng = np.random.default_rng(seed)
    recorded = rng.random((sites, species)) < share
    recorded[0, 0] = True
    frequency = local_frequencies(
        recorded, neighbourhoods(rng.random((sites, 2)), recorded)
    ).frequency
    assert (frequency**2).sum(axis=1) / frequency.sum(axis=1) == pytest.approx(0.74, abs=0.001)
