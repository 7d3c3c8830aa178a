"""The exports that are known: how each is recognised, its columns and labels, and the source."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from geotools.tables.table import Table

# Files that hold every box down to a confidence near 0 are cut here unless the user says otherwise.
USUAL_THRESHOLD = 0.2


@dataclass(frozen=True)
class Export:
    """One program's output.

    Attributes
    ----------
    format
        The value of ``--format`` whose reader takes it.
    signature
        The columns that a table has, or the keys of an entry of a JSON file's ``key``.
    columns
        For the reader of tables, the column of each role. No other column is then looked at.
    nothing, unidentified, unclassified
        Its labels for no animal, for some animal, and for a picture that nobody has judged.
    threshold
        The least box confidence, if the export also holds very weak boxes.
    taxa_have_ranks
        Whether a name without any rank, such as a vehicle's, is therefore no animal.
    """

    name: str
    source: str
    format: str
    signature: tuple[str, ...] = ()
    key: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    nothing: tuple[str, ...] = ()
    unidentified: tuple[str, ...] = ()
    unclassified: tuple[str, ...] = ()
    threshold: float = 0.0
    taxa_have_ranks: bool = False


def _wildlife_insights(name: str, **columns: str) -> Export:
    return Export(
        f"Wildlife Insights' {name}",
        "inbo/camtraptor, R/read_wi.R",
        "table",
        ("deployment_id", *columns.values()),
        columns={"video": "deployment_id", "taxon": "species", "other_name": "common_name"}
        | {"blank": "is_blank", "percent": "cv_confidence", "labeller": "identified_by"}
        | {rank: rank for rank in ("class", "order", "family", "genus")}
        | {"stage": "age", **columns},
        unclassified=("cv needed", "cv failed", "no cv result"),
        taxa_have_ranks=True,
    )


_MEGADETECTOR = "agentmorris/MegaDetector, megadetector-output-format.md"
_COCO = "cocodataset.org, Data format and Results format; COCO Camera Traps (lila.science)"
_SPECIESNET = "google/cameratrapai, README.md"

# The first entry that fits is taken.
EXPORTS = (
    Export(
        "EventMeasure's points",
        "GlobalArchiveManual/CheckEM, R/read_points.R",
        "eventmeasure",
        ("OpCode", "Filename", "Frame", "Family", "Genus", "Number"),
        unidentified=("sus", "unknown"),
    ),
    Export(
        "Camtrap DP, as Agouti and AddaxAI write it",
        "tdwg/camtrap-dp, observations-table-schema.json",
        "camtrap-dp",
        ("deploymentID", "observationType", "observationLevel"),
    ),
    Export(
        "Agouti's packages before Camtrap DP 1.0",
        "inbo/camtraptor, NEWS.md (0.21.0) and R/read_wi.R",
        "camtrap-dp",
        ("deploymentID", "observationType", "sequenceID", "mediaID"),
    ),
    _wildlife_insights("images", frame="image_id", count="number_of_objects"),
    _wildlife_insights("sequences", event="sequence_id", count="group_size"),
    Export(
        "AddaxAI's detections",
        "PetervanLunteren/AddaxAI, backend/app/api/crud/export.py and ml/label_exclusion.py",
        "table",
        ("detection_category", "detection_confidence", "classification_label"),
        columns={"video": "deployment_id", "path": "relative_path", "file": "file_id"}
        | {"frame": "frame_number", "kind": "detection_category", "taxon": "classification_label"}
        | {"score": "detection_confidence", "label_score": "classification_confidence"}
        | {"verified": "is_verified", "epithet": "taxon_species"}
        | {rank: f"taxon_{rank}" for rank in ("class", "order", "family", "genus")},
        nothing=("bait", "blank", "empty", "false detection", "non-animal", "none", "vide"),
        threshold=USUAL_THRESHOLD,
    ),
    Export(
        "AddaxAI's and EcoAssist's results_detections.csv",
        "PetervanLunteren/AddaxAI, AddaxAI_GUI.py",
        "table",
        ("relative_path", "data_type", "label", "confidence"),
        columns={"path": "relative_path", "taxon": "label", "score": "confidence"}
        | {"verified": "human_verified"},
    ),
    Export("COCO annotations", _COCO, "coco", ("id",), "images"),
    Export("MegaDetector", _MEGADETECTOR, "megadetector", (), "images", unidentified=("animal",)),
    Export("MegaDetector's bare list", _MEGADETECTOR, "megadetector", ("file",), ""),
    Export("MegaDetector", _MEGADETECTOR, "megadetector", (), "detection_categories"),
    Export("SpeciesNet", _SPECIESNET, "speciesnet", (), "predictions"),
    Export(
        "SpeciesNet's bare list",
        _SPECIESNET,
        "speciesnet",
        ("filepath",),
        "",
        unidentified=("no cv result",),
    ),
    Export(
        "PytorchWildlife",
        "microsoft/CameraTraps, PytorchWildlife/utils/post_process.py",
        "pytorch-wildlife",
        ("img_id",),
        "annotations",
        nothing=("no-species",),
        unidentified=("other",),
    ),
    Export("COCO annotations", _COCO, "coco", (), "annotations"),
    Export("COCO results", _COCO, "coco", (), ""),
    Export("Camtrap DP", "tdwg/camtrap-dp, camtrap-dp-profile.json", "camtrap-dp", (), "resources"),
    Export("VIAME and DIVE", "Kitware/dive, server/dive_utils/serializers/viame.py", "viame"),
    Export("YOLO", "ultralytics/ultralytics, engine/results.py", "yolo"),
)


def table_export(header: Table) -> Export | None:
    """Return the export whose columns a table has, if any."""
    tables = (export for export in EXPORTS if export.key is None and export.signature)
    return next((export for export in tables if all(map(header.find, export.signature))), None)
