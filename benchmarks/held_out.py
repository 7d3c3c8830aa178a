"""The atlas on real records, judged at visited cells that were hidden from it.

A third of the visited cells are hidden at a time, singly at random or in blocks, by taking their
records out of the input. The atlas's ``richness`` there is compared with the mean count of their
visits. The baselines are a flat map, and a Gaussian kernel smoother of the cells' means whose
bandwidth is chosen by leaving out each training cell. Run ``python -m benchmarks.held_out [NAME]``.
"""

import logging
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import geotools
from benchmarks.harness import DATA, record, recorded
from geotools.models.validation import hidden_sets, square_blocks

FOLDS, SEED = 3, 2027


def water_bodies():
    flanders = DATA / "flanders"
    return flanders / "water_bodies.csv", "ifbl4km", flanders / "provinces.gpkg"


def liverworts():
    return DATA / "flanders/liverworts_cube.tsv", "eea1km", DATA / "flanders/limburg.gpkg"


def ants():
    return DATA / "ants/records.csv", "bng10km", None


def western_ghats():
    folder = DATA / "western_ghats"
    columns = ["checklist", "observer", "date", "minutes", "latitude", "longitude"]
    lists = pd.read_csv(folder / "checklists.csv", usecols=columns)
    found = pd.read_csv(folder / "detections.csv").merge(lists).drop(columns="checklist")
    return found, "square:5000", None


class Survey:
    """One data set, with the cell of each record."""

    def __init__(self, source):
        records, self.grid, area = source()
        self.records = geotools.import_records(records).table
        cells = geotools.aggregate(records, self.grid, area=area).table
        if area is None:
            # Land, roughly: the surroundings of the visited cells.
            side = np.sqrt(cells.area.median())
            area = gpd.GeoDataFrame(geometry=[cells.buffer(1.4 * side).union_all()], crs=cells.crs)
        self.area, self.cells = area, cells[cells["visits"] > 0].reset_index(drop=True)
        self.points = self.cells.centroid.get_coordinates().to_numpy()
        self.observed = self.cells["mean_richness"].to_numpy()
        spots = self.records.geometry.to_crs(cells.crs).centroid.to_frame()
        joined = spots.sjoin(self.cells[["geometry"]], how="left")["index_right"]
        self.cell = joined[~joined.index.duplicated()].fillna(-1).to_numpy(int)

    def atlas(self, hidden, **options):
        records = self.records[(self.cell >= 0) & ~hidden[self.cell]]
        options |= {"sites": 0, "folds": 0, "no_total": True}
        table = geotools.atlas(self.area, records, self.grid, **options).table
        spots = self.cells[hidden].centroid.to_frame("geometry").to_crs(table.crs)
        found = spots.sjoin(table[["richness", "visits", "geometry"]], how="left")
        return found["richness"].to_numpy()

    def smoothed(self, hidden):
        known, values = self.points[~hidden], self.observed[~hidden]
        among = cdist(known, known) + np.diag(np.full(len(known), np.inf))

        def smooth(distances, bandwidth):
            # The small constant falls back on the mean, far from all data.
            kernel = np.exp(-((distances / bandwidth) ** 2) / 2) + 1e-6
            return kernel @ values / kernel.sum(axis=1)

        widths = np.geomspace(among.min(), np.ptp(known, axis=0).max(), 25)
        best = min(widths, key=lambda width: np.mean((smooth(among, width) - values) ** 2))
        return smooth(cdist(self.points[hidden], known), best)

    def figures(self, in_blocks):
        groups = square_blocks(self.points, FOLDS)[0] if in_blocks else np.arange(len(self.points))
        maps = pd.DataFrame(np.nan, self.cells.index, ["atlas", "no_sampling", "flat", "smoother"])
        for hidden in hidden_sets(groups, FOLDS, SEED):
            maps.loc[hidden, "atlas"] = self.atlas(hidden)
            maps.loc[hidden, "no_sampling"] = self.atlas(hidden, no_sampling=True)
            maps.loc[hidden, "flat"] = self.observed[~hidden].mean()
            maps.loc[hidden, "smoother"] = self.smoothed(hidden)
        errors = np.sqrt((maps.sub(self.observed, axis=0) ** 2).mean(skipna=False))
        return {
            "cells": len(maps),
            "observed": self.observed.mean(),
            "level": maps["atlas"].mean() / self.observed.mean(),
            **errors.add_prefix("error_"),
            "over_best_baseline": errors["atlas"] / errors[["flat", "smoother"]].min(),
            "over_no_sampling": errors["atlas"] / errors["no_sampling"],
        }


if __name__ == "__main__":
    logging.disable()
    results = recorded("held_out")
    for source in water_bodies, liverworts, ants, western_ghats:
        if source.__name__ in (sys.argv[1:] or [source.__name__]):
            survey = Survey(source)
            results[source.__name__] = {
                kind: {name: round(value, 3) for name, value in survey.figures(in_blocks).items()}
                for kind, in_blocks in (("random", False), ("blocks", True))
            }
    record("held_out", **results)
