"""How often each method finds a trend that is not there, and one that is.

The focal species is tested alone, in Isaac's six scenarios and in harder ones, and in some of both
with dates cut to the year. The baselines are a count of the sites with a record, and the share of
lists with one given their length. Run
``python -m benchmarks.trends_study [isaac|harder|years] [REPLICATES]``.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import sparse

from benchmarks import trends_scenarios as scenarios
from benchmarks.harness import record
from geotools.models.fitted import Z95
from geotools.species.trends.occupancy import sparta_model, trend_model
from geotools.species.trends.periods import History, periods_of
from geotools.species.trends.series import growth_rate
from geotools.species.trends.time_factors import frescalo_model

ISAAC = [*((name, 0) for name in scenarios.SCENARIOS), ("no bias", 0.3)]
HARDER = [(name, 0) for name in scenarios.HARDER[:-1]]
HARDER += [("turnover", 0.3), ("all species change alike", 0.3)]
# Each study's scenarios with their declines, and its number of replicates.
STUDIES = {
    "isaac": (ISAAC, 200),
    "harder": (HARDER, 80),
    "years": ([*ISAAC[2:5], ISAAC[6], HARDER[1], HARDER[4], HARDER[6]], 60),
}


def history_of(visits):
    return History(visits, periods_of(visits.date, "year"))


def revisited(history):
    visits = history.visits
    kept = (np.bincount(history.season_site) > 1)[history.season_site[history.season]]
    columns = {name: getattr(visits, name)[kept] for name in ("cell", "date", "listed")}
    return history_of(replace(visits, **columns))


def by_year(visits):
    """Pool each cell's visits of a year, as a cube does."""
    keys, visit = np.unique([visits.cell, visits.year], axis=1, return_inverse=True)
    pooled = sparse.csr_array((np.ones(len(visit)), (visit, np.arange(len(visit))))) @ visits.listed
    return replace(
        visits, cell=keys[0], date=pd.Categorical(keys[1].astype(str)), listed=pooled.sign()
    )


def regression(counts, columns, family):
    fit = sm.GLM(counts, sm.add_constant(np.column_stack(columns)), family).fit()
    return fit.params[1], fit.bse[1], np.nan


def estimates(history):
    """Yield each method's name, its yearly change in log occupancy, the error, and the level."""
    strip = np.column_stack(np.divmod(history.cells, 20))
    methods = {"occupancy": trend_model(history), "frescalo": frescalo_model(history, strip)}
    if history.repeated_seasons:
        methods["sparta"] = sparta_model(revisited(history))
    for name, method in methods.items():
        series = method(0)
        yield name, series.slope, series.se, series.index["occupancy"].mean()
    years, visits = history.years - history.years.mean(), history.visits
    sites = np.bincount(history.seasons_listing(0)[1], minlength=len(years))
    yield "count of sites", *regression(sites, [years], sm.families.Poisson())
    listed, columns = visits.listed[:, 0].toarray(), [years[history.period], np.log(visits.length)]
    yield "share of lists", *regression(listed, columns, sm.families.Binomial())


def study(name, replicates):
    rows = []
    for number, (scenario, decline) in enumerate(STUDIES[name][0]):
        simulate = scenarios.simulate_harder if scenario in scenarios.HARDER else scenarios.simulate
        for seed in range(replicates):
            visits, lives = simulate(np.random.default_rng([seed, number]), scenario, decline)
            history = history_of(by_year(visits) if name == "years" else visits)
            share = lives[:, history.cells].mean(axis=1)
            truth = growth_rate(history.years, share)[0]
            rows += [
                {
                    "scenario": scenario + (", 30% decline" if decline else ""),
                    "method": method,
                    "found": (-slope if decline else abs(slope)) > Z95 * se,
                    "covered": abs(slope - truth) < Z95 * se,
                    "bias": 100 * (slope - truth),
                    "se": 100 * se,
                    "level": level / share.mean(),
                }
                for method, slope, se, level in estimates(history)
            ]
    return pd.DataFrame(rows).groupby(["scenario", "method"], sort=False).mean().round(3)


if __name__ == "__main__":
    for name in sys.argv[1:2] or STUDIES:
        count, figures = int(sys.argv[2]) if len(sys.argv) > 2 else STUDIES[name][1], {}
        for (scenario, method), row in study(name, count).iterrows():
            figures.setdefault(scenario, {})[method] = row.dropna().to_dict()
        record(f"trends_{name}", replicates=count, **figures)
