"""Checklists and their detections, also as an eBird download."""

from pathlib import Path

from geotools.declare.example import Run
from geotools.observers.sample import basic_dataset
from geotools.observers.simulation import simulate_birders, simulate_detections

SPECIES = [f"Avis simulata{number}" for number in range(100)]
_USUAL = "10,000 checklists, 300 observers"
_BOTH = {"checklists": "lists.csv", "detections": "detections.csv"}
RUNS = [
    Run(
        "import-ebird",
        {"observations": "ebd.txt", "output": "imported.gpkg", "detections": "found.csv"},
        _USUAL,
    ),
    Run("observer-skill", {"checklists": "lists.csv", "output": "skill.csv"}, _USUAL),
    Run("detection-rates", _BOTH | {"skill": "skill.csv", "output": "rates.csv"}, _USUAL),
    Run("skill-sdm", _BOTH | {"species": ",".join(SPECIES[20::30]), "output": "sdm.csv"}, _USUAL),
    Run("accumulation-curves", _BOTH | {"group_field": "observer", "output": "curves.csv"}, _USUAL),
]


def write(folder: Path, scale: float) -> None:
    birders = simulate_birders(round(10_000 * scale), round(300 * scale), seed=1, classes=6)
    detections = simulate_detections(birders, SPECIES, seed=1)
    birders.checklists.to_csv(folder / "lists.csv", index=False)
    detections.to_csv(folder / "detections.csv", index=False)
    download = basic_dataset(birders.checklists, detections, seed=1)
    download.to_csv(folder / "ebd.txt", sep="\t", index=False)
