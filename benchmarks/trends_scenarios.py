"""Volunteers' records under the six kinds of recording of Isaac et al. (2014), MEE 5, 1052.

There are 1,000 sites, 10 years, and 25 species beside the focal one, which is the first. The
settings are those of the authors' published simulation at its medium intensity.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats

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


def simulate(rng, scenario, decline=0.0):
    """Return the visits, and where the focal species lives, as years by sites."""
    lives = rng.random((SITES, 1 + OTHERS)) < np.append(0.5, rng.beta(2, 2, OTHERS))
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
        day = rng.integers(120, 240, len(kept))
        years.append((site[kept], np.full(len(kept), 2010 + year), day, listed[kept]))
        truth.append(lives[:, 0].copy())
    return as_visits(*map(np.concatenate, zip(*years, strict=True))), np.array(truth)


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


def as_visits(site, year, day, listed):
    order = np.argsort(site, kind="stable")
    days = ((year - 1970).astype("M8[Y]") + day.clip(0, 364).astype("m8[D]"))[order]
    dates, code = np.unique(days, return_inverse=True)
    return Visits(
        pd.Index([f"Species {k:03}" for k in range(listed.shape[1])]),
        SITES,
        site[order].astype(np.int32),
        pd.Categorical.from_codes(code, dates.astype(str)),
        sparse.csr_array(listed[order], dtype=np.int32),
    )


HARDER = (
    "turnover",
    "new recorders in poorer places",
    "people return to their finds",
    "visits come earlier in the year",
    "searches get shorter",
    "a scarce species",
    "all species change alike",
)


def simulate_harder(rng, scenario, decline=0.0):
    """As ``simulate``, with what the occupancy models leave out, over 15 years.

    Presence comes and goes in spells of a few years, each species is easier to find where it
    thrives, searches differ in length, and some years are good for a species. Likeness of
    habitat runs from west to east, along the sites' numbers.
    """
    years, count = 15, 1 + OTHERS
    east = np.linspace(-1.7, 1.7, SITES)
    quality = np.outer(east, rng.normal(0, 0.5, count)) + rng.normal(0, 0.7, (SITES, count))
    quality /= quality.std(axis=0)
    share = np.append(0.03 if scenario == "a scarce species" else 0.4, rng.beta(1.5, 3, OTHERS))
    declines = np.where((np.arange(count) == 0) | (scenario == HARDER[-1]), decline, 0)
    findable = np.append(-0.6, rng.normal(-0.8, 0.6, OTHERS)) + 0.4 * quality
    peak = np.append(200, rng.uniform(140, 220, OTHERS))
    appeal, spell = rng.lognormal(0, 1, SITES), rng.standard_normal(quality.shape)
    found, parts, truth = np.zeros(SITES, bool), [], []
    for year, elapsed in enumerate(np.linspace(0, 1, years)):
        spell = 0.7 * spell + 0.71 * rng.standard_normal(quality.shape)
        state = 0.85 * quality + 0.53 * spell
        lives = state > stats.norm.isf(share * (1 - declines) ** elapsed)
        weight = appeal.copy()
        if scenario == "new recorders in poorer places":
            weight *= np.exp(-0.8 * (elapsed - 0.5) * quality[:, 0])
        if scenario == "people return to their finds":
            weight *= 1 + 2 * found
        outings = rng.choice(SITES, round(100 * (1 + elapsed)), p=weight / weight.sum())
        site = np.repeat(outings, rng.geometric(0.7, len(outings)))
        day = rng.normal(190 - 40 * elapsed * scenario.startswith("visits come"), 35, len(site))
        effort = rng.normal(0.4 - 0.8 * elapsed * scenario.startswith("searches"), 0.7, len(site))
        log_rate = findable[site] + effort[:, None] + rng.normal(0, 0.15, count)
        log_rate -= ((day[:, None] - peak) / 50) ** 2 / 2
        listed = lives[site] & (rng.random(log_rate.shape) < -np.expm1(-np.exp(log_rate)))
        found[site[listed[:, 0]]] = True
        kept = listed.any(axis=1)
        parts.append((site[kept], np.full(kept.sum(), 2010 + year), day[kept], listed[kept]))
        truth.append(lives[:, 0])
    visits = as_visits(*map(np.concatenate, zip(*parts, strict=True)))
    return visits, np.array(truth)
