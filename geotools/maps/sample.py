"""A web map of the simulated mosses' atlas."""

from geotools.declare.example import Example

EXAMPLES = [
    Example(
        "web-map",
        {
            "layers": "results/atlas.gpkg",
            "title": "Simulated mosses of Limburg",
            "output": "results/web_map.html",
        },
    ),
]
