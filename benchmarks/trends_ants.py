"""The British ants: time against JAGS, failed fits, and how well each model predicts new visits.

Times are processor time. JAGS's is scaled to 3 × 32,000 iterations from the difference between two
short runs. Run ``python -m benchmarks.trends_ants``.
"""

import resource
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

import geotools
from benchmarks.harness import DATA, RSCRIPT, record
from benchmarks.trends_scenarios import as_visits
from benchmarks.trends_study import history_of, revisited
from geotools.models.occupancy.likelihood import Likelihood, Surveys
from geotools.models.occupancy.posterior import find_posterior
from geotools.species.trends.occupancy import sparta_model, trend_model

RECORDS, FOCAL = DATA / "ants" / "records.csv", "Lasius niger"
JAGS_MODEL = """model {
  a[1] ~ dnorm(0, 0.001)
  for (t in 2:years) { a[t] ~ dnorm(a[t - 1], pow(sd_a, -2)) }
  for (t in 1:years) { b[t] ~ dnorm(mu, pow(sd_b, -2)); index[t] <- mean(lives[, t]) }
  for (i in 1:sites) {
    u[i] ~ dnorm(0, pow(sd_u, -2))
    for (t in 1:years) { lives[i, t] ~ dbern(ilogit(a[t] + u[i])) }
  }
  for (v in 1:length(y)) {
    y[v] ~ dbern(lives[site[v], year[v]] * ilogit(b[year[v]] + c2 * short[v] + c4 * long[v]))
  }
  mu ~ dnorm(0, 0.01); c2 ~ dnorm(0, 0.01); c4 ~ dnorm(0, 0.01)
  sd_a ~ dt(0, 1, 1) T(0,); sd_b ~ dt(0, 1, 1) T(0,); sd_u ~ dt(0, 1, 1) T(0,)
}"""


def ant_history():
    """Return the visits to the squares visited in two years or more, Irish ones included."""
    records = pd.read_csv(RECORDS, parse_dates=["date"])
    lists = pd.crosstab([records.grid_reference, records.date], records.species) > 0
    square, date = (lists.index.get_level_values(level) for level in (0, 1))
    when = date.year.to_numpy(), date.day_of_year.to_numpy() - 1
    visits = as_visits(pd.factorize(square)[0], *when, lists.to_numpy())
    return revisited(history_of(replace(visits, species=lists.columns)))


def detections(history, species):
    return history.visits.listed[:, species].toarray() > 0


def jags_seconds(history, detected, iterations):
    length, shape = history.visits.length, (len(history.cells), len(history.periods))
    data = {
        "sites": [shape[0]],
        "years": [shape[1]],
        "y": detected,
        "site": history.season_site[history.season] + 1,
        "year": history.period + 1,
        "short": (length > 1) & (length < 4),
        "long": length >= 4,
    }
    ones = ",".join("1" * shape[0] * shape[1])
    files = {
        "model": JAGS_MODEL,
        "data": "".join(f"{k} <- c({','.join(str(int(x)) for x in v)})\n" for k, v in data.items()),
        "start": f"lives <- structure(c({ones}), .Dim = c{shape})\n"
        "sd_a <- 1\nsd_b <- 1\nsd_u <- 1\n",
        "script": 'model in "model"\ndata in "data"\ncompile\nparameters in "start"\ninitialize\n'
        f"update {iterations}\nexit\n",
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        command = [RSCRIPT.with_name("jags"), "script"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def held_out_scores(history, species, held):
    """Return each model's log score on the held seasons, given all the others."""
    detected, kept = detections(history, species), ~held[history.season]
    scores = {}
    for name, state in (("occupancy", trend_model), ("sparta", sparta_model)):
        model = state(history).model
        whole = model.surveys
        season = np.cumsum(~held)[whole.season[kept]] - 1
        rows = whole.occupancy[~held], whole.detection[kept]
        model.surveys = Surveys(whole.site[~held], season, *rows)
        seen = find_posterior(model, detected[kept], tolerance=0.01).likelihood
        scores[name] = Likelihood(whole, detected, seen.coefficients).value - seen.value
    years = history.years[history.period] - 2000
    columns = sm.add_constant(np.column_stack([years, np.log(history.visits.length)]))
    fit = sm.Logit(detected[kept], columns[kept]).fit(disp=False)
    scores["share of lists"] = sm.Logit(detected[~kept], columns[~kept]).loglike(fit.params)
    return scores


def seconds_of(**options):
    start = time.process_time()
    result = geotools.species_trends(records=RECORDS, grid="bng1km", **options)
    return time.process_time() - start, result


if __name__ == "__main__":
    history = ant_history()
    focal = detections(history, history.visits.species.get_loc(FOCAL))
    short, long = (jags_seconds(history, focal, iterations) for iterations in (10, 110))
    jags = (long - short) / 100 * 3 * 32_000
    # The first run pays for the imports.
    ours = min(seconds_of(species=[FOCAL], method="sparta")[0] for _ in range(2))
    every = {}
    for method in ("sparta", "occupancy"):
        seconds, result = seconds_of(method=method)
        every[method] = {"seconds": round(seconds, 1)} | {
            key: result.summary[key] for key in ("species", "species_fitted", "failed_fits")
        }
    is_later = np.diff(history.season_site, prepend=-1) == 0
    held = is_later & (np.random.default_rng(1).random(len(is_later)) < 0.3)
    commonest = np.argsort(-history.visits.listed.sum(axis=0))[:20]
    scores = pd.DataFrame([held_out_scores(history, species, held) for species in commonest])
    record(
        "trends_ants",
        squares=len(history.cells),
        visits=len(history.visits),
        jags_seconds=round(jags),
        seconds=round(ours, 2),
        ratio=round(jags / ours),
        all_species=every,
        held_out_log_score=scores.sum().round(1).to_dict(),
        best_for_species=scores.idxmax(axis=1).value_counts().to_dict(),
    )
