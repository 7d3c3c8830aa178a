"""CPU time and peak memory of ``species-maps`` on up to two million records of 500 species."""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import expit

from benchmarks.harness import GEOTOOLS, measured, record

SPECIES, COLUMNS = 500, 125


def records(count, species=SPECIES):
    """Return about so many records over 30 years, on one 1 km cell for every 133 of them."""
    rng = np.random.default_rng(1)
    rows = max(round(count / 133.3 / COLUMNS), 2)
    noise = rng.standard_normal((rows, COLUMNS, species + 1), np.float32)
    fields = ndimage.gaussian_filter(noise, 6, axes=(0, 1)).reshape(-1, species + 1)
    fields /= fields.std(axis=0)
    lives = rng.random(fields[:, 1:].shape) < expit(rng.normal(-1.5, 1.3, species) + fields[:, 1:])
    appeal = np.exp(0.8 * fields[:, 0].astype(float))
    visit_cell = rng.choice(len(appeal), count // 5, p=appeal / appeal.sum())
    effort = rng.lognormal(0, 1, len(visit_cell))
    visit = rng.choice(len(effort), count, p=effort / effort.sum())
    cell = visit_cell[visit]
    # One search through all cells' running totals draws each record's species.
    shares = np.cumsum(lives * rng.lognormal(0, 0.8, species) + 1e-9, axis=1)
    shares = shares / shares[:, -1:] + np.arange(len(shares))[:, None]
    met = np.searchsorted(shares.ravel(), cell + rng.random(count)) % species
    codes = [f"1kmE{3900 + n % COLUMNS}N{3000 + n // COLUMNS}" for n in range(len(appeal))]
    letters = "abcdefghijklmnopqrstuvwxyz"
    names = [f"Planta fict{letters[n // 26]}{letters[n % 26]}a" for n in range(species)]
    days = np.datetime64("1995-01-01") + rng.integers(0, 10_957, len(effort))
    return pd.DataFrame(
        {
            "species": pd.Categorical.from_codes(met, names),
            "cell": pd.Categorical.from_codes(cell, codes),
            "date": pd.Categorical(days.astype(str))[visit],
        }
    )


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(largest=2_000_000):
    runs = []
    for count in (largest // 4, largest):
        with tempfile.TemporaryDirectory() as folder:
            table = records(count)
            table.to_csv(Path(folder) / "records.csv", index=False)
            start = _children_seconds()
            words = (
                "species-maps --records records.csv --grid eea1km --output cells.gpkg "
                "--occupancy occupancy.parquet --ranges ranges.csv"
            )
            run = measured([*GEOTOOLS, *words.split()], cwd=folder)
            runs.append(
                {
                    "records": count,
                    "cells": table["cell"].nunique(),
                    "species": table["species"].nunique(),
                    "cpu_seconds": round(_children_seconds() - start, 1),
                    "megabytes": round(run.megabytes),
                }
            )
    record("species_maps_scale", runs=runs)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
