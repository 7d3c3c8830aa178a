"""Total richness against known truth, beside Frescalo's total, Chao2 and the raw count.

The rivals have a value only in some cells, so all are also scored on the cells with two visits or
more. The real test thins the Western Ghats checklists by a biased effort.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.harness import DATA, record
from geotools.core.diversity import completeness
from geotools.species import frescalo
from geotools.species.community import Cells, fit_species
from geotools.species.simulation import WORLDS, simulate
from geotools.species.visits import Visits

# Each world, and its share of the replicates.
STUDIED = {name: (world, 1) for name, world in WORLDS.items()} | {
    f"{name}, abundance varies": (replace(WORLDS[name], abundance=1.0), 0.4)
    for name in ("poor and searched longer", "even")
}
STUDIED |= {
    f"even, {count} {what}": (replace(WORLDS["even"], **{what: count}), 0.4)
    for what, count in (("visits", 600), ("species", 25), ("species", 12))
}
_WELL_SURVEYED = 30


def estimates(visits, centres):
    """Return the model, and each method's total by cell."""
    cells = Cells(centres, np.ones(len(centres)), pd.DataFrame(index=range(len(centres))))
    model = fit_species(visits, cells)
    total, lower, upper = model.community.totals(np.ones(len(visits.species), bool))
    table = pd.DataFrame({"ours": total, "lower": lower, "upper": upper})
    visited = model.visits > 0
    found = model.found[visited]
    neighbourhoods = frescalo.neighbourhoods(centres[visited], found)
    table.loc[visited, "frescalo"] = frescalo.local_frequencies(found, neighbourhoods).richness
    visit, species = visits.listed.nonzero()
    incidence = pd.DataFrame({"cell": visits.cell[visit], "species": species}).value_counts()
    cell = incidence.index.get_level_values("cell").to_numpy()
    table["chao2"] = completeness(cell, incidence.to_numpy(), model.visits)[0]
    table["raw"] = model.found.sum(axis=1)
    return model, table


def scores(table, truth, popularity):
    """Score each method on the cells where all have a value."""
    common = table.notna().all(axis=1).to_numpy()
    figures = {}
    for method in ("ours", "frescalo", "chao2", "raw"):
        total = table[method].to_numpy()[common]
        figures[f"{method} correlation"] = np.corrcoef(total, truth[common])[0, 1]
        figures[f"{method} level"] = total.mean() / truth[common].mean()
        figures[f"{method} rmse"] = np.sqrt(np.mean((total - truth[common]) ** 2))
        figures[f"{method} slope"] = np.polyfit(popularity[common], np.log(total), 1)[0]
    return figures


def replicate(world, seed):
    drawn = simulate(world, seed)
    model, table = estimates(drawn.visits, drawn.centres)
    truth, cells = drawn.lives.sum(axis=1), drawn.lives.sum(axis=0)
    some = np.arange(0, len(cells), 4)
    _, least, most = model.community.limits(some, np.ones(len(truth))).area
    unrecorded = ~model.found
    return {
        "correlation": np.corrcoef(table["ours"], truth)[0, 1],
        "level": table["ours"].mean() / truth.mean(),
        "coverage": np.mean((table["lower"] <= truth) & (truth <= table["upper"])),
        "slope": np.polyfit(drawn.popularity, np.log(table["ours"]), 1)[0],
        "area coverage": np.mean((least <= cells[some]) & (cells[some] <= most)),
        "calibration slope": np.polyfit(
            model.community.chance[unrecorded], drawn.lives[unrecorded].astype(float), 1
        )[0],
        "settled": model.community.has_settled,
        **scores(table, truth, drawn.popularity),
    }


def western_ghats(replicates):
    """Thin the lists of well-surveyed 5 km cells, and compare with all that was recorded there.

    Cells keep more lists, and more of each list, where few species were recorded, or where many.
    """
    folder = DATA / "western_ghats"
    lists = pd.read_csv(folder / "checklists.csv")
    detections = pd.read_csv(folder / "detections.csv")
    listed = pd.crosstab(detections["checklist"], detections["species"]) > 0
    lists = lists[lists["checklist"].isin(listed.index)]
    places = lists[["longitude", "latitude"]].to_numpy() * [109_000, 110_600] // 5000
    squares, cell = np.unique(places, axis=0, return_inverse=True)
    species, listed = listed.columns, listed.loc[lists["checklist"]].to_numpy()
    counts = np.bincount(cell)
    truth = pd.DataFrame(listed).groupby(cell).any().sum(axis=1).to_numpy()
    scored = counts >= _WELL_SURVEYED
    richness = (truth - truth[scored].mean()) / truth[scored].std()
    figures = {"cells": int(scored.sum())}
    for name, sign in (("more effort where poor", -1), ("more effort where rich", 1)):
        rows = []
        for seed in range(replicates):
            rng = np.random.default_rng(seed)
            popularity = scored * (0.5 * sign * richness + 0.87 * rng.standard_normal(len(truth)))
            wanted = 10 * np.exp(0.8 * popularity)
            effort = np.minimum(0.6 * np.exp(0.4 * popularity), 1)
            thinned = listed & (rng.random(listed.shape) < effort[cell, None])
            kept = np.flatnonzero(
                (rng.random(len(cell)) < (wanted / counts)[cell]) & thinned.any(1)
            )
            kept = kept[np.argsort(cell[kept], kind="stable")]
            visits = Visits(
                species,
                len(squares),
                cell[kept],
                pd.Categorical(lists["date"].iloc[kept]),
                sparse.csr_array(thinned[kept], dtype=np.int32),
            )
            table = estimates(visits, 5000 * squares)[1][scored]
            inside = (table["lower"] <= truth[scored]) & (truth[scored] <= table["upper"])
            rows.append(
                scores(table, truth[scored], popularity[scored]) | {"coverage": inside.mean()}
            )
        figures[name] = pd.DataFrame(rows).mean().round(3).to_dict()
    return figures


def main(replicates=50):
    worlds = {}
    for name, (world, share) in STUDIED.items():
        rows = pd.DataFrame([replicate(world, seed) for seed in range(round(share * replicates))])
        worlds[name] = {
            "replicates": len(rows),
            **rows.mean().round(3),
            "lowest correlation": round(rows["correlation"].min(), 3),
            "lowest level": round(rows["level"].min(), 3),
            "highest level": round(rows["level"].max(), 3),
        }
    record("species_maps_study", worlds=worlds, western_ghats=western_ghats(replicates // 5))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
