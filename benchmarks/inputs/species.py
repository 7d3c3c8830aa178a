"""The scheme of ``trends``, with more species, for their maps."""

from benchmarks.inputs import Run
from benchmarks.inputs.trends import scheme

RUNS = [
    Run(
        "species-maps",
        {"records": "lists.csv", "grid": "bng1km", "output": "totals.gpkg"},
        "20,000 records of 80 species",
    )
]


def write(folder, scale):
    records = scheme(round(20_000 * scale), 80, round(1000 * scale), 15)
    records.to_csv(folder / "lists.csv", index=False)
