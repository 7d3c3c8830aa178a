"""Example runs on the cells of the simulated mosses."""

from geotools.declare.example import Example

EXAMPLES = [
    Example(
        "landcover",
        {
            "features": "results/cells.gpkg",
            "raster": "sample_data/land_use.tif",
            "output": "results/cells_cover.gpkg",
        },
    ),
    Example(
        "polygon-cover",
        {
            "features": "results/cells_cover.gpkg",
            "polygons": "sample_data/reserves.gpkg",
            "name": "reserve",
            "output": "results/cells_reserve.gpkg",
        },
    ),
    Example(
        "distance",
        {
            "features": "results/cells_reserve.gpkg",
            "to": "sample_data/home.gpkg",
            "name": "home_km",
            "output": "results/cells_ready.gpkg",
        },
    ),
]
