"""Example runs on the simulated mosses."""

from geotools.declare.example import Example

RECORDS = {"records": "sample_data/moss_records.csv"}
GRID = {"area": "sample_data/limburg_outline.gpkg", "grid": "ifbl1km"}
EXAMPLES = [
    Example("import-records", RECORDS | {"output": "results/moss_records.gpkg"}),
    Example("make-grid", GRID | {"output": "results/grid.gpkg"}),
    Example(
        "aggregate",
        RECORDS | GRID | {"output": "results/cells.gpkg", "visits": "results/visits.gpkg"},
    ),
]
