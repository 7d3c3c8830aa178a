"""Simulated moss visits in a made-up outline at the place of Limburg, with the true richness.

Volunteers favour cells near home and in reserves. Richness rises with forest and reserves, and
does not depend on where they like to go. A designed survey samples the same truth at random.
"""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from geotools.core.gaussian_field import gaussian_field
from geotools.declare.example import Example

_CRS = "EPSG:31370"
# The north-west corner of a block of IFBL 1 km cells, and its size in cells.
_WEST, _NORTH, _SHAPE = 194_017, 220_173, (64, 58)
_PIXELS_PER_CELL = 10
_HOME = shapely.Point(210_500, 190_500)
_LAND_USE = {1: "heath", 2: "forest", 3: "grassland", 4: "arable", 5: "built-up"}
_SPECIES, _VISITS, _SURVEY_SITES = 90, 800, 300

_MODEL = {"cells": "results/sampling.gpkg", "response": "richness", "covariates": "lc_2,reserve"}
_CITIZENS = _MODEL | {"visits": "results/visits.gpkg", "sampling": "field", "time": "year"}
EXAMPLES = [
    Example(
        "lgcp",
        {
            "cells": "results/cells_ready.gpkg",
            "count": "visits",
            "covariates": "reserve,home_km",
            "exposure": "exposure_km2",
            "output": "results/sampling.gpkg",
        },
    ),
    Example(
        "richness-map",
        _CITIZENS
        | {
            "output": "results/citizen_map.gpkg",
            "summary": "results/citizen_map.json",
            "model": "results/citizens.model",
        },
    ),
    Example(
        "richness-map",
        _MODEL
        | {
            "visits": "sample_data/moss_survey.csv",
            "output": "results/survey_map.gpkg",
            "summary": "results/survey_map.json",
        },
    ),
    Example(
        "compare-maps",
        {
            "first": "results/citizen_map.gpkg",
            "second": "results/survey_map.gpkg",
            "first_summary": "results/citizen_map.json",
            "second_summary": "results/survey_map.json",
            "output": "results/difference.gpkg",
            "report": "results/difference.html",
        },
    ),
    Example(
        "fuse-surveys",
        _MODEL
        | {
            "citizen": "results/visits.gpkg",
            "survey": "sample_data/moss_survey.csv",
            "output": "results/fused_map.gpkg",
        },
    ),
    Example(
        "predict",
        {
            "model": "results/citizens.model",
            "cells": "results/sampling.gpkg",
            "at": "year=2024",
            "output": "results/map_2024.gpkg",
        },
    ),
    Example("survey-priority", _CITIZENS | {"sites": "10", "output": "results/priority.gpkg"}),
]


def write(folder: Path) -> None:
    """Write the landscape, the volunteers' records, the designed survey and the truth."""
    rng = np.random.default_rng(2019)
    outline = _blob(rng, shapely.Point(223_000, 188_000), 26_000, roughness=0.05)
    corners = rng.uniform(outline.bounds[:2], outline.bounds[2:], size=(24, 2))
    reserves = [_blob(rng, at, rng.uniform(1200, 3800), 0.12) for at in shapely.points(corners)]
    land_use = _land_use(rng)
    cells = _true_cells(rng, outline, shapely.union_all(reserves), land_use)

    layers = {"limburg_outline": [outline], "reserves": reserves, "home": [_HOME]}
    for name, shapes in layers.items():
        labels = [f"simulated {name} {number + 1}" for number in range(len(shapes))]
        layer = gpd.GeoDataFrame({"name": labels}, geometry=shapes, crs=_CRS)
        (folder / f"{name}.gpkg").unlink(missing_ok=True)
        layer.to_file(folder / f"{name}.gpkg")
    _write_land_use(land_use, folder)
    tables = {
        "moss_records": _records(rng, cells),
        "moss_survey": _survey(rng, cells),
        "moss_truth": _placed(cells.x, cells.y).assign(richness=cells.richness.round(3)),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


def _blob(
    rng: np.random.Generator, centre: shapely.Point, radius: float, roughness: float
) -> shapely.Polygon:
    angle = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    waves = sum(np.sin(k * angle + rng.uniform(0, 2 * np.pi)) * 2 / k for k in range(2, 9))
    reach = radius * (1 + roughness * waves)
    x, y = centre.x + reach * np.cos(angle), centre.y + reach * np.sin(angle)
    return shapely.Polygon(np.column_stack([x, y]).round())


def _land_use(rng: np.random.Generator) -> NDArray[np.uint8]:
    pixels = np.multiply(_SHAPE, _PIXELS_PER_CELL)
    suitability = [
        head_start
        + ndimage.zoom(gaussian_field(rng, _SHAPE, 2.0), _PIXELS_PER_CELL, order=1)
        + 12 * ndimage.gaussian_filter(rng.standard_normal(pixels), 4)
        for head_start in (-0.9, 0.3, 0.0, 0.7, -0.3)
    ]
    return (np.argmax(suitability, axis=0) + 1).astype(np.uint8)


def _write_land_use(land_use: NDArray[np.uint8], folder: Path) -> None:
    height, width = land_use.shape
    side = 1000 / _PIXELS_PER_CELL
    transform = rasterio.Affine(side, 0, _WEST, 0, -side, _NORTH)
    profile = {"count": 1, "dtype": "uint8", "nodata": 0, "crs": _CRS, "compress": "deflate"}
    with rasterio.open(
        folder / "land_use.tif", "w", width=width, height=height, transform=transform, **profile
    ) as raster:
        raster.write(land_use, 1)
    legend = pd.DataFrame(_LAND_USE.items(), columns=["code", "label"])
    legend.to_csv(folder / "land_use_legend.csv", index=False, lineterminator="\n")


def _true_cells(
    rng: np.random.Generator,
    outline: shapely.Polygon,
    reserves: shapely.Geometry,
    land_use: NDArray[np.uint8],
) -> pd.DataFrame:
    row, column = np.indices(_SHAPE).reshape(2, -1)
    x, y = _WEST + 1000 * column + 500, _NORTH - 1000 * row - 500
    squares = shapely.box(x - 500, y - 500, x + 500, y + 500)
    reserve = shapely.area(shapely.intersection(squares, reserves)) / 1e6
    blocks = land_use.reshape(_SHAPE[0], _PIXELS_PER_CELL, _SHAPE[1], _PIXELS_PER_CELL)
    forest = (blocks == 2).mean(axis=(1, 3)).ravel()
    home_km = np.hypot(x - _HOME.x, y - _HOME.y) / 1000
    liking = 0.7 * gaussian_field(rng, _SHAPE, 2.5).ravel()
    habitat = 0.35 * gaussian_field(rng, _SHAPE, 6.0, "exponential").ravel()
    cells = pd.DataFrame(
        {
            "x": x,
            "y": y,
            "appeal": np.exp(1.2 * reserve - 0.05 * home_km + liking),
            "richness": np.exp(1.2 + 0.8 * forest + 0.4 * reserve + habitat),
        }
    )
    return cells[shapely.contains(outline, squares)].reset_index(drop=True)


def _species_found(rng: np.random.Generator, expected: pd.Series) -> NDArray[np.int64]:
    luck = 0.2
    return rng.poisson(expected * rng.lognormal(-(luck**2) / 2, luck, len(expected)))


def _records(rng: np.random.Generator, cells: pd.DataFrame) -> pd.DataFrame:
    visited = cells.iloc[rng.choice(len(cells), _VISITS, p=cells.appeal / cells.appeal.sum())]
    x, y = visited[["x", "y"]].to_numpy().T + rng.uniform(-450, 450, (2, _VISITS))
    visits = _placed(x, y).assign(
        date=np.datetime64("2010-01-01") + rng.integers(0, 15 * 365, _VISITS),
        observer=[f"obs{number:03d}" for number in rng.integers(1, 13, _VISITS)],
    )
    commonness = 1 / np.arange(3, _SPECIES + 3)
    found = _species_found(rng, visited.richness)
    species = [
        f"Muscus {_epithet(number)}"
        for count in found
        for number in rng.choice(_SPECIES, count, replace=False, p=commonness / commonness.sum())
    ]
    return visits.loc[visits.index.repeat(found)].assign(species=species)


def _epithet(number: int) -> str:
    # Letters only: a reader would take "sp12" for a record not identified to species.
    return "fict" + "aeiou"[number % 5] + "bcdfghjklmnpqrstvz"[number // 5] + "us"


def _survey(rng: np.random.Generator, cells: pd.DataFrame) -> pd.DataFrame:
    sites = cells.sample(_SURVEY_SITES, random_state=rng).sort_index()
    return _placed(sites.x, sites.y).assign(richness=_species_found(rng, sites.richness))


def _placed(x: pd.Series, y: pd.Series) -> pd.DataFrame:
    points = gpd.points_from_xy(x, y, crs=_CRS).to_crs(4326)
    return pd.DataFrame({"longitude": points.x.round(5), "latitude": points.y.round(5)})
