"""Volunteers' records under the six kinds of recording of Isaac et al. (2014), MEE 5, 1052.

There are 1,000 sites, 10 years, and 25 species beside the focal one, which is the first. The
settings are those of the authors' published simulation at its medium intensity.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.species.visits import Visits

SITES, YEARS, OTHERS = 1000, 10, 25
SCENARIOS = (
    "no bias",
    "more visits",
    "more visits, biased to the species",
    "shorter lists",
    "easier to find",
    "other species decline",
)


def simulate(rng, scenario, decline=0.0, occupancy=0.5):
    """Return the visits, and the share of all sites that the focal species holds in each year."""
    lives = rng.random((SITES, 1 + OTHERS)) < np.append(occupancy, rng.beta(2, 2, OTHERS))
    rank = np.arange(1, OTHERS + 1) / OTHERS
    detection = np.append(0.5, -np.expm1(-0.3 * np.exp(2.005 - 2.545 * rank)))
    declines = np.append(decline, np.zeros(OTHERS))
    if scenario == "other species decline":
        declines[1 + rng.choice(OTHERS, OTHERS // 2, replace=False)] = 0.3
    richness, years, truth = lives.sum(axis=1), [], []
    for year in range(1, YEARS + 1):
        lives &= rng.random(lives.shape) < (1 - declines) ** (1 / YEARS)
        site = _visited(rng, richness)
        listed = lives[site] & (rng.random((len(site), 1 + OTHERS)) < detection)
        kept = _distort(rng, scenario, year / YEARS, listed, lives[site, 0])
        kept = kept[listed[kept].any(axis=1)]
        years.append((site[kept], np.full(len(kept), 2010 + year), listed[kept]))
        truth.append(lives[:, 0].mean())
    return as_visits(rng, *map(np.concatenate, zip(*years, strict=True)), SITES), np.array(truth)


def _visited(rng, richness):
    """Return a year's visits by site: n with chance 0.07 / n², and most at the richest sites."""
    chances = 0.07 / np.arange(1, 11) ** 2
    counts = rng.multinomial(SITES, [*chances, 1 - chances.sum()])[:-1]
    chosen = rng.choice(SITES, counts.sum(), replace=False)
    chosen = chosen[np.argsort(richness[chosen], kind="stable")]
    return np.sort(np.repeat(chosen, np.repeat(np.arange(1, 11), counts)))


def _distort(rng, scenario, elapsed, listed, occupied):
    """Thin the lists in place, and return which visits are kept."""
    count = len(listed)
    made = round(count * (1 + elapsed) / 2)
    if scenario == "more visits":
        return np.arange(made)
    if scenario == "more visits, biased to the species":
        return rng.choice(count, made, replace=False, p=(1 + occupied) / np.sum(1 + occupied))
    if scenario == "shorter lists":
        short = 0.6 + 0.3 * elapsed
        chances = [*(short * np.array([4, 2, 1.5]) / 7.5), 1 - short]
        longest = rng.choice([1, 2, 3, 1 + OTHERS], count, p=chances)
        order = np.argsort(np.argsort(rng.random(listed.shape) - listed, axis=1), axis=1)
        listed &= order < longest[:, None]
    if scenario == "easier to find":
        listed[:, 0] &= rng.random(count) > 0.2 * (1 - elapsed)
    return np.arange(count)


def as_visits(rng, site, year, listed, sites):
    """Put visits in order of site, each on a day of summer."""
    order = np.argsort(site, kind="stable")
    days = (year[order] - 1970).astype("datetime64[Y]") + rng.integers(120, 240, len(site)).astype(
        "timedelta64[D]"
    )
    dates, code = np.unique(days, return_inverse=True)
    return Visits(
        pd.Index([f"Species {k:03}" for k in range(listed.shape[1])]),
        sites,
        site[order].astype(np.int32),
        pd.Categorical.from_codes(code, dates.astype(str)),
        sparse.csr_array(listed[order], dtype=np.int32),
    )
