"""Simulated birds: checklists, their detections, cells to map, and a small eBird download."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geotools.declare.example import Example
from geotools.observers import simulation as birders

# From common and conspicuous to scarce and hard to tell.
SPECIES = [
    *("Pica pica", "Parus major", "Turdus merula", "Corvus corone", "Columba palumbus"),
    *("Fulica atra", "Ardea cinerea", "Cygnus olor", "Buteo buteo", "Anser anser"),
    *("Sitta europaea", "Picus viridis", "Apus apus", "Chloris chloris", "Alauda arvensis"),
    *("Sylvia borin", "Regulus regulus", "Alcedo atthis", "Anthus trivialis", "Spinus spinus"),
    *("Poecile montanus", "Cettia cetti", "Dryobates minor", "Locustella naevia"),
    *("Rallus aquaticus", "Jynx torquilla", "Asio otus", "Porzana porzana"),
]
_LISTS = {"checklists": "sample_data/bird_checklists.csv"}
_DETECTIONS = {"detections": "sample_data/bird_detections.csv"}
_CELLS_A_SIDE = 14

EXAMPLES = [
    Example(
        "import-ebird",
        {
            "observations": "sample_data/ebird_download.txt",
            "output": "results/ebird_checklists.gpkg",
            "detections": "results/ebird_detections.csv",
            "report": "results/ebird.html",
        },
    ),
    Example(
        "observer-skill",
        _LISTS | {"output": "results/observer_skill.csv", "report": "results/observer_skill.html"},
    ),
    Example(
        "detection-rates",
        _LISTS
        | _DETECTIONS
        | {
            "skill": "results/observer_skill.csv",
            "output": "results/detection_rates.csv",
            "report": "results/detection_rates.html",
        },
    ),
    Example(
        "skill-sdm",
        _LISTS
        | _DETECTIONS
        | {
            "species": "Pica pica,Jynx torquilla,Cettia cetti",
            "cells": "sample_data/bird_cells.geojson",
            "output": "results/skill_sdm.csv",
            "map": "results/encounter_rates.gpkg",
            "report": "results/skill_sdm.html",
        },
    ),
    Example(
        "accumulation-curves",
        _DETECTIONS
        | {
            "checklists": "sample_data/bird_checklists.csv",
            "group_field": "observer",
            "output": "results/accumulation_curves.csv",
            "report": "results/accumulation_curves.html",
        },
    ),
]


def write(folder: Path) -> None:
    """Write this subject's sample files."""
    simulated = birders.simulate_birders(1100, 60, seed=1, species_an_hour=6.5)
    detections = birders.simulate_detections(simulated, SPECIES, seed=3)
    lists = simulated.checklists
    lists = lists.assign(species_count=np.minimum(lists["species_count"], len(SPECIES)))
    lists.to_csv(folder / "bird_checklists.csv", index=False, lineterminator="\n")
    detections.to_csv(folder / "bird_detections.csv", index=False, lineterminator="\n")
    download = basic_dataset(lists.iloc[::20], detections, seed=3)
    download.to_csv(folder / "ebird_download.txt", sep="\t", index=False, lineterminator="\n")
    (folder / "bird_cells.geojson").write_text(_cells().to_json(drop_id=True), encoding="utf-8")


def basic_dataset(lists: pd.DataFrame, detections: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return checklists as rows of eBird's Basic Dataset, in the columns that matter."""
    rng = np.random.default_rng(seed)
    rows = detections.merge(lists.assign(complete=rng.random(len(lists)) < 0.9))
    counts = rng.geometric(0.3, len(rows)).astype(str)
    return pd.DataFrame(
        {
            "CATEGORY": "species",
            "SCIENTIFIC NAME": rows["species"],
            "OBSERVATION COUNT": np.where(rng.random(len(rows)) < 0.05, "X", counts),
            "STATE CODE": np.where(rows["latitude"] < 51.15, "BE-VLG", "NL-NB"),
            "LATITUDE": rows["latitude"],
            "LONGITUDE": rows["longitude"],
            "OBSERVATION DATE": rows["date"],
            "TIME OBSERVATIONS STARTED": rows["start_time"] + ":00",
            "OBSERVER ID": rows["observer"],
            "SAMPLING EVENT IDENTIFIER": rows["checklist"],
            "PROTOCOL NAME": rows["protocol"].str.title(),
            "DURATION MINUTES": rows["minutes"],
            "EFFORT DISTANCE KM": rows["distance_km"].where(rows["protocol"] == "traveling"),
            "NUMBER OBSERVERS": rows["party_size"],
            "ALL SPECIES REPORTED": rows["complete"].astype(int),
            "APPROVED": 1,
        }
    )


def _cells() -> gpd.GeoDataFrame:
    east = np.linspace(birders.WEST, birders.WEST + birders.WIDTH, _CELLS_A_SIDE + 1).round(4)
    north = np.linspace(birders.SOUTH, birders.SOUTH + birders.HEIGHT, _CELLS_A_SIDE + 1).round(4)
    column, row = np.divmod(np.arange(_CELLS_A_SIDE**2), _CELLS_A_SIDE)
    boxes = shapely.box(east[column], north[row], east[column + 1], north[row + 1])
    longitude, latitude = shapely.get_coordinates(shapely.centroid(boxes)).T
    cover = birders.land_cover(longitude, latitude, classes=3)
    cover.insert(0, "cell", [f"c{k:03}" for k in range(len(cover))])
    return gpd.GeoDataFrame(cover, geometry=boxes, crs="EPSG:4326")
