"""A simulation study of the richness models, on the design of Neyens et al. (2019).

Each replicate draws a landscape of 2,401 cells, 2,088 preferential visits and 420 designed ones.
Run ``python -m benchmarks.richness_study [REPLICATES]``. It also draws the manual's figure.
"""

import logging
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import geotools
from benchmarks.harness import record
from geotools.richness import landscapes
from geotools.richness.landscapes import COLLECTORS, EFFECTS, expected, log_rate, visit

CITIZEN_VISITS, SURVEY_VISITS, NEW_SITES = 2088, 420, 40
MODEL = {"response": "found", "covariates": list(EFFECTS), "solver": "sparse"}


class Replicate:
    """One landscape, its citizens' choice of places, and the figures of each scenario."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        cells = landscapes.landscape(rng, 49)
        self.chosen = rng.choice(len(cells), CITIZEN_VISITS, p=landscapes.appeal(cells))
        self.collectors = rng.choice([1, 2, 3, 4], CITIZEN_VISITS, p=[0.2, 0.55, 0.15, 0.1])
        cells["visits"] = np.bincount(self.chosen, minlength=len(cells))
        sampling = geotools.lgcp(cells=cells, count="visits", covariates="value,home")
        self.cells, self.figures = sampling.table, {}
        truth = CITIZEN_VISITS * landscapes.appeal(cells)
        self.cover("sampling", sampling, {"value": 1.5, "home": -0.03}, truth, "intensity_")

    def citizens(self, eta, nugget, extra=0.0):
        at_visits = np.asarray(eta)[self.chosen] + COLLECTORS * np.log(self.collectors / 2) + extra
        visits = visit(self.rng, self.cells, self.chosen, at_visits, nugget, truncated=True)
        return visits.assign(collectors=self.collectors)

    def mapped(self, visits, **options):
        return geotools.richness_map(visits=visits, cells=self.cells, **(MODEL | options))

    def cover(self, name, result, coefficients, truth, prefix=""):
        found, table = result.summary["coefficients"], result.table
        inside = [found[k]["lower"] <= v <= found[k]["upper"] for k, v in coefficients.items()]
        self.figures[f"coverage of coefficients/{name}"] = np.mean(inside)
        inside = (table[f"{prefix}lower"] <= truth) & (truth <= table[f"{prefix}upper"])
        self.figures[f"coverage of cells/{name}"] = inside.mean()

    def error(self, name, values, truth):
        self.figures[f"error/{name}"] = np.sqrt(np.mean(np.log(values / truth) ** 2))

    def preferential(self, gamma=0.3):
        """People go where it is rich."""
        eta = log_rate(self.cells, 0.8, 0.15) + gamma * self.cells["liking"]
        visits, truth = self.citizens(eta, 0.1), expected(eta, 0.1, truncated=True)
        aware = self.mapped(visits, effort="collectors", sampling="field")
        self.cover(
            "preferential", aware, EFFECTS | {"collectors": COLLECTORS, "field": gamma}, truth
        )
        self.error("with the sampling term", aware.table["richness"], truth)
        self.error("without it", self.mapped(visits, effort="collectors").table["richness"], truth)

    def fusion(self):
        """Citizens record fewer species than the survey, by a factor that varies over space."""
        eta = log_rate(self.cells, 1.0, 0.25)
        bias = -0.4 + 0.3 * landscapes.gaussian_field(self.rng, (49, 49), 10, "exponential").ravel()
        citizen, truth = self.citizens(eta + bias, 0.2), expected(eta, 0.05, truncated=False)
        sites = self.rng.choice(len(self.cells), SURVEY_VISITS, replace=False)
        survey = visit(self.rng, self.cells, sites, eta[sites], 0.05, truncated=False)
        designed = self.mapped(survey, family="poisson")
        self.cover("designed survey", designed, EFFECTS | {"intercept": 1.0}, truth)
        sources = {"citizen": citizen, "survey": survey, "cells": self.cells}
        fused = geotools.fuse_surveys(effort="collectors", **sources, **MODEL)
        self.cover("fusion", fused, EFFECTS | {"collectors": COLLECTORS}, truth)
        self.error("fused", fused.table["richness"], truth)
        self.error("survey alone", designed.table["richness"], truth)
        # Even told the true mean level, which their data cannot give.
        alone = self.mapped(citizen, effort="collectors").table["rate"]
        self.error("citizens alone", alone * np.exp(np.log(truth / alone).mean()), truth)

    def priority(self):
        """The citizens' map after 40 more visits, chosen by the tool or at random."""
        eta = log_rate(self.cells, 1.0, 0.3)
        visits, truth = self.citizens(eta, 0.1), expected(eta, 0.1, truncated=True)
        options = {"visits": visits, "cells": self.cells, "effort": "collectors"} | MODEL
        before = geotools.richness_map(**options)
        self.cover("citizens", before, EFFECTS | {"collectors": COLLECTORS}, truth)
        best = geotools.survey_priority(sites=NEW_SITES, **options).table["cell"]
        choices = {
            "priority sites": pd.Index(self.cells["cell"]).get_indexer(best),
            "random sites": self.rng.choice(len(self.cells), NEW_SITES, replace=False),
        }
        for name, sites in choices.items():
            more = visit(self.rng, self.cells, sites, eta[sites], 0.1, True).assign(collectors=2)
            after = self.mapped(pd.concat([visits, more]), effort="collectors")
            errors = [
                np.mean((result.table["richness"] - truth) ** 2) for result in (before, after)
            ]
            self.figures[f"squared error removed/{name}"] = 1 - errors[1] / errors[0]

    def sparse(self, variance=0.4, nugget=0.65):
        """Most visits record one species, as in the liverworts of Limburg."""
        eta = log_rate(self.cells, -1.2, variance)
        visits, truth = self.citizens(eta, nugget), expected(eta, nugget, truncated=True)
        for method in "laplace", "mcml":
            result = self.mapped(visits, effort="collectors", method=method)
            name = f"sparse, {method}"
            self.cover(name, result, EFFECTS | {"collectors": COLLECTORS}, truth)
            self.error(name, result.table["richness"], truth)
            for key, value in {"variance": variance, "nugget": nugget}.items():
                found = result.summary["hyperparameters"][key]["estimate"]
                self.figures[f"{key} over its truth/{method}"] = found / value

    def effort(self):
        """Richness is the same everywhere, but people search longer where they go often."""
        longer = 0.4 * self.cells["liking"].to_numpy()[self.chosen]
        minutes = 60 * np.exp(longer + self.rng.normal(0, 0.3, CITIZEN_VISITS))
        eta = np.full(len(self.cells), 1.0)
        visits = self.citizens(eta, 0.1, 0.7 * np.log(minutes / 60)).assign(minutes=minutes)
        truth = expected(eta, 0.1, truncated=True)
        unknown = self.mapped(visits, effort="collectors", sampling="field")
        known = self.mapped(visits, effort="collectors,minutes", sampling="field", at="minutes=60")
        flat = dict.fromkeys([*EFFECTS, "field"], 0.0)
        self.cover("constant, effort known", known, flat | {"minutes": 0.7}, truth)
        maps = {
            "richness": unknown.table["richness"],
            "richness_even": unknown.table["richness_even"],
            "effort known": known.table["richness"],
        }
        for name, values in maps.items():
            self.figures[f"false spread/{name}"] = np.log(values).std()
        for name, result in {"effort unknown": unknown, "effort known": known}.items():
            verdicts = {check["name"]: check["verdict"] for check in result.summary["checks"]}
            self.figures[f"confounding warned/{name}"] = verdicts["effort_confounding"] == "warn"


def replicate(seed):
    logging.disable()
    run = Replicate(seed)
    for scenario in run.preferential, run.fusion, run.priority, run.sparse, run.effort:
        run.figures[f"fitted/{scenario.__name__}"] = False
        with suppress(geotools.FitError):
            scenario()
            run.figures[f"fitted/{scenario.__name__}"] = True
    return run.figures


PANELS = {
    "Error under preferential sampling": ("error", ["without it", "with the sampling term"]),
    "Error of fusion": ("error", ["citizens alone", "survey alone", "fused"]),
    "Squared error removed by 40 visits": (
        "squared error removed",
        ["random sites", "priority sites"],
    ),
    "Sparse counts: nugget / truth": ("nugget over its truth", ["laplace", "mcml"]),
    "Sparse counts: field variance / truth": ("variance over its truth", ["laplace", "mcml"]),
    "Constant richness: SD of the log map": (
        "false spread",
        ["richness", "richness_even", "effort known"],
    ),
}


def draw(figures, path):
    from matplotlib.figure import Figure

    figure = Figure((11, 6), layout="constrained")
    for axes, (title, (measure, names)) in zip(
        figure.subplots(2, 3).flat, PANELS.items(), strict=True
    ):
        axes.boxplot([figures[f"{measure}/{name}"].dropna() for name in names], tick_labels=names)
        axes.set_title(title, fontsize=11)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    figures = pd.DataFrame(
        Parallel(-1)(delayed(replicate)(seed) for seed in range(count)), dtype=float
    )
    means = {}
    for name, values in figures.items():
        measure, scenario = name.split("/")
        means.setdefault(measure, {})[scenario] = {
            "mean": round(values.mean(), 4),
            "se": round(values.sem(), 4),
        }
    record("richness_study", replicates=count, **means)
    draw(figures, Path(__file__).parents[1] / "docs/images/richness-study.png")
