"""The atlas of the simulated mosses."""

from geotools.declare.example import Example
from geotools.records.sample import GRID, RECORDS

EXAMPLES = [
    Example(
        "atlas",
        RECORDS
        | GRID
        | {
            "landcover": "sample_data/land_use.tif",
            "legend": "sample_data/land_use_legend.csv",
            "polygons": "sample_data/reserves.gpkg",
            "home": "sample_data/home.gpkg",
            "output": "results/atlas.gpkg",
            "map": "results/atlas.html",
            "report": "results/atlas_report.html",
        },
    ),
]
