"""How often each method finds a trend that is not there, and one that is.

The focal species is tested alone, in Isaac's six scenarios and in harder ones. The baselines are a
count of the sites with a record, and the share of lists with one given their length. Run
``python -m benchmarks.trends_study [isaac|harder] [REPLICATES]``.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks import trends_scenarios as scenarios
from benchmarks.harness import record
from geotools.models.fitted import Z95
from geotools.species.trends.occupancy import sparta_model, trend_model
from geotools.species.trends.periods import History, periods_of
from geotools.species.trends.series import growth_rate
from geotools.species.trends.time_factors import frescalo_model

STUDIES = {
    "isaac": (scenarios.simulate, [*((s, 0) for s in scenarios.SCENARIOS), ("no bias", 0.3)]),
    "harder": (
        scenarios.simulate_harder,
        [*((s, 0) for s in scenarios.HARDER[:-1]), ("turnover", 0.3), (scenarios.HARDER[-1], 0.3)],
    ),
}


def history_of(visits):
    return History(visits, periods_of(visits.date, "year"))


def revisited(history):
    visits = history.visits
    kept = (np.bincount(history.season_site) > 1)[history.season_site[history.season]]
    columns = {name: getattr(visits, name)[kept] for name in ("cell", "date", "listed")}
    return history_of(replace(visits, **columns))


def regression(counts, columns, family):
    fit = sm.GLM(counts, sm.add_constant(np.column_stack(columns)), family).fit()
    return fit.params[1], fit.bse[1]


def estimates(history):
    """Yield each method's name, and its yearly change in log occupancy with the standard error."""
    strip = np.column_stack(np.divmod(history.cells, 20))
    for name, method in (
        ("occupancy", trend_model(history)),
        ("sparta", sparta_model(revisited(history))),
        ("frescalo", frescalo_model(history, strip)),
    ):
        series = method(0)
        yield name, series.slope, series.se
    years, visits = history.years - history.years.mean(), history.visits
    sites = np.bincount(history.seasons_listing(0)[1], minlength=len(years))
    yield "count of sites", *regression(sites, [years], sm.families.Poisson())
    listed, columns = visits.listed[:, 0].toarray(), [years[history.period], np.log(visits.length)]
    yield "share of lists", *regression(listed, columns, sm.families.Binomial())


def study(name, replicates):
    simulate, cases = STUDIES[name]
    rows = []
    for number, (scenario, decline) in enumerate(cases):
        for seed in range(replicates):
            visits, lives = simulate(np.random.default_rng([seed, number]), scenario, decline)
            history = history_of(visits)
            truth = growth_rate(history.years, lives[:, history.cells].mean(axis=1))[0]
            rows += [
                {
                    "scenario": scenario + (", 30% decline" if decline else ""),
                    "method": method,
                    "found": (-slope if decline else abs(slope)) > Z95 * se,
                    "covered": abs(slope - truth) < Z95 * se,
                    "bias": 100 * (slope - truth),
                    "se": 100 * se,
                }
                for method, slope, se in estimates(history)
            ]
    return pd.DataFrame(rows).groupby(["scenario", "method"], sort=False).mean().round(3)


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    for name in sys.argv[1:2] or STUDIES:
        groups = study(name, count).groupby(level=0, sort=False)
        figures = {scenario: rows.droplevel(0).to_dict("index") for scenario, rows in groups}
        record(f"trends_{name}", replicates=count, **figures)
