"""A national scheme's dated records, on British 1 km squares."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from geotools.declare.example import Run

RUNS = [
    Run(
        "species-maps",
        {"records": "lists.csv", "grid": "bng1km", "output": "totals.gpkg"},
        "20,000 records of 80 species",
    ),
    Run(
        "species-trends",
        {"records": "scheme.csv", "grid": "bng1km", "output": "trends.csv"},
        "20,000 records of 20 species",
    ),
]


def write(folder: Path, scale: float) -> None:
    for name, species in ("lists.csv", 80), ("scheme.csv", 20):
        records = scheme(round(20_000 * scale), species, round(1000 * scale), 15)
        records.to_csv(folder / name, index=False)


def scheme(records: int, species: int, cells: int, years: int) -> pd.DataFrame:
    """Return so many records, in lists of about five species."""
    rng = np.random.default_rng(1)
    log_odds = rng.normal(-1, 1.2, species) + rng.normal(0, 1.5, (cells, species))
    threshold, slope = rng.random(log_odds.shape), rng.normal(0, 0.04, species)
    rate = rng.lognormal(0, 0.8, species)
    rate *= 5 / (expit(log_odds).mean(axis=0) @ rate)
    appeal, parts, count = rng.lognormal(0, 1.1, cells), [], 0
    while count < records:
        cell = rng.choice(cells, 5000, p=appeal / appeal.sum())
        year = (years * rng.random(5000) ** 0.7).astype(int)
        lives = threshold[cell] < expit(log_odds[cell] + np.outer(year - years / 2, slope))
        chance = -np.expm1(-np.outer(rng.lognormal(-0.3, 0.8, 5000), rate))
        visit, listed = np.nonzero(lives & (rng.random(lives.shape) < chance))
        date = (year + 25).astype("M8[Y]") + rng.integers(90, 270, 5000).astype("m8[D]")
        parts.append(pd.DataFrame({"species": listed, "cell": cell[visit], "date": date[visit]}))
        count += len(visit)
    table = pd.concat(parts)[:records]
    letters = "abcdefghijklmnopqrstuvwxyz"
    names = [f"Genus fict{letters[k // 26]}{letters[k % 26]}a" for k in range(species)]
    codes = [f"{('SP', 'SK')[k // 10_000]}{k % 100:02}{k // 100 % 100:02}" for k in range(cells)]
    return table.assign(species=np.take(names, table.species), cell=np.take(codes, table.cell))
