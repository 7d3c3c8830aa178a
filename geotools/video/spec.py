"""Declarations of the video tools."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Located, Outputs, Prefixed
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool, tool_group
from geotools.video.shared_options import Detected, Simulated

tool_group("video", "Video counts", place=70)

FLEURE = (
    "Fleuré et al. (2025). Impact of deep learning and post-processing algorithms performances "
    "on biodiversity metrics assessed on videos. PLOS ONE. doi:10.1371/journal.pone.0327577"
)
FORMATS = (
    "eventmeasure",
    "camtrap-dp",
    "megadetector",
    "speciesnet",
    "pytorch-wildlife",
    "viame",
    "yolo",
    "coco",
)
PAPER_RATES = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)
_ANY_FORMAT = (
    "EventMeasure points, a Camtrap DP folder or zip, an export of Wildlife Insights or AddaxAI, "
    "JSON from MegaDetector, SpeciesNet, PytorchWildlife or COCO, VIAME CSV, a folder of YOLO "
    "labels, or a table of video, frame and taxon."
)
_FPS = Column("Frames processed a second")
_DISCARD = Column("Discard level", "The share of wrong labels that post-processing removes.")
_RATES = {
    "recall": Column("Recall", "The share of animals in a frame that get a box."),
    "precision": Column("Precision", "The share of boxes that hold an animal."),
    "accuracy": Column("Accuracy", "The share of boxed animals that get the right label."),
}
_METRICS = {
    "abundance": Column("Abundance (sum of MaxN)"),
    "richness": Column("Taxa seen"),
    "hill": Column("Hill diversity", "The exponential of the Shannon entropy of MaxN."),
    "jaccard": Column("Jaccard similarity", "Of the species seen to the true ones, from 0 to 1."),
    "bray_curtis": Column("Bray-Curtis similarity", "Of MaxN to the true MaxN, from 0 to 1."),
}


@tool(
    "video-simulate",
    "Simulate video pipelines",
    "video",
    columns={
        "fps": _FPS,
        **_RATES,
        "discard": _DISCARD,
        **_METRICS,
        **{
            f"{name}_se": Column(f"{column.label}: standard error", ramp="uncertainty")
            for name, column in _METRICS.items()
        },
    },
    citations=(FLEURE,),
)
class VideoSimulate(Simulated, Detected, Outputs):
    """Show how a detector's faults distort abundance, richness and diversity.

    Simulates videos of a known community, runs every combination of the settings on each, and
    gives the mean of five metrics. The defaults are the 14,406 pipelines of Fleuré et al. (2025)
    on their reef, whose true abundance is 65, richness 15 and Hill diversity 8.71.
    """

    recall: tuple[float, ...] = param.number(
        "Recall", _RATES["recall"].help, default=PAPER_RATES, many=True, minimum=0, maximum=1
    )
    precision: tuple[float, ...] = param.number(
        "Precision",
        _RATES["precision"].help,
        default=PAPER_RATES,
        many=True,
        minimum=0.01,
        maximum=1,
    )
    accuracy: tuple[float, ...] = param.number(
        "Accuracy",
        f"{_RATES['accuracy'].help} By default that of --confusion, or else the same seven "
        "levels as for recall.",
        default=(),
        many=True,
        minimum=0,
        maximum=1,
    )
    videos: int = param.integer(
        "Videos", "How many replicate videos to simulate.", default=10, minimum=1, maximum=100_000
    )
    method: str = param.choice(
        "Method",
        "'fast' draws MaxN from its distribution; 'literal' simulates every box, far more slowly.",
        ("fast", "literal"),
        default="fast",
        advanced=True,
    )
    output: Path | None = param.output("Pipelines", "A row for each pipeline.", "table")
    detectability: Path | None = param.output(
        "Detectability", "What a faultless model would see at each frame rate.", "table"
    )


@tool(
    "video-advise",
    "Advise on video settings",
    "video",
    columns={
        "rank": Column("Rank", "1 is the setting with the least expected error."),
        "fps": _FPS,
        "discard": _DISCARD,
        "frames": Column("Frames processed a video"),
        "error": Column("Expected error", "The mean distance from the truth, as a share of it."),
        "error_se": Column("Expected error: standard error", ramp="uncertainty"),
        **{
            f"{name}_error": Column(f"{column.label}: expected error")
            for name, column in _METRICS.items()
        },
    },
    citations=(FLEURE,),
)
class VideoAdvise(Simulated, Detected, Outputs):
    """Find the frame rate and discard level that suit your model.

    Give the model's recall, precision and accuracy, or the output of video-calibrate. The settings
    are ranked by their expected error on simulated videos. The summary and the report also say
    which of the three rates is most worth improving.
    """

    recall: float | None = param.number(
        "Recall", _RATES["recall"].help, default=None, minimum=0, maximum=1
    )
    precision: float | None = param.number(
        "Precision", _RATES["precision"].help, default=None, minimum=0.01, maximum=1
    )
    accuracy: float | None = param.number(
        "Accuracy", _RATES["accuracy"].help, default=None, minimum=0, maximum=1
    )
    calibration: Source | None = param.table(
        "Calibration",
        "The output of video-calibrate: the three rates, and what each discard level costs in "
        "right labels.",
        default=None,
    )
    metric: str = param.choice(
        "Metric",
        "Whose error to make least; 'all' takes the mean of the five.",
        ("all", *_METRICS),
        default="all",
    )
    videos: int = param.integer(
        "Videos", "How many replicate videos to simulate.", default=20, minimum=1, maximum=100_000
    )
    output: Path | None = param.output("Ranking", "A row for each setting, best first.", "table")


@tool(
    "video-maxn",
    "Count MaxN in videos",
    "video",
    columns={
        # A video's name is often a path, with the name of a person or a farm in it.
        "video": Column("Video", ramp="categories", private=True),
        "taxon": Column("Taxon", ramp="categories"),
        "stage": Column("Life stage", "Only with --by-stage.", ramp="categories"),
        "maxn": Column("MaxN", "The most individuals of the taxon in one frame."),
        "richness": Column("Taxa seen", answer=5),
        **{name: _METRICS[name] for name in ("abundance", "hill")},
        "outcome": Column("Outcome", "One of counted, empty and failed.", ramp="categories"),
    },
    citations=(FLEURE,),
)
class VideoMaxn(Detected, Located, Prefixed, Outputs):
    """Count MaxN, abundance, richness and diversity from detector output.

    MaxN is the most individuals of a taxon in one frame. The main output has a row for each taxon
    seen in each video. --metrics has a row for each video, with 0 for an empty one and no value
    for a failed one; given coordinates, it is a layer for richness-map and web-map.
    """

    detections: tuple[Source, ...] = param.file("Detections", _ANY_FORMAT, many=True)
    fps: float | None = param.number(
        "Frames to use a second",
        "How many frames of each second to count; by default all.",
        default=None,
        above=0,
    )
    thresholds: Source | None = param.table(
        "Cut-offs by taxon",
        "A table of taxon and threshold, such as the output of video-calibrate.",
        default=None,
        headings=("taxon", "threshold"),
    )
    min_frames: int | None = param.integer(
        "Least frames",
        "A taxon counts in a video only if it is in this many of the frames used. By default what "
        "the calibration in --thresholds chose, scaled to those frames, or else 1.",
        default=None,
        minimum=1,
    )
    deployments: Source | None = param.table(
        "Deployments",
        "A row for each video, empty ones too, with any coordinates and covariates. A column "
        "successful_count marks failed videos with No.",
        default=None,
    )
    zeros: bool = param.flag(
        "Add zeros", "Give every video a row for every taxon: 0 if unseen, no value if it failed."
    )
    by_stage: bool = param.flag(
        "Count each stage apart",
        "Give a MaxN for each life stage of EventMeasure, Camtrap DP or Wildlife Insights. The "
        "metrics by video still pool the stages.",
    )
    format: str = param.choice(
        "Format",
        "Needed only if the format is not recognised.",
        ("auto", *FORMATS, "table"),
        default="auto",
        advanced=True,
    )
    output: Path | None = param.output("MaxN", "A row for each video and taxon.", "table")
    metrics: Path | None = param.output(
        "Metrics by video", "Abundance, richness and Hill diversity of each video.", "layer"
    )


@tool(
    "video-calibrate",
    "Calibrate a video model",
    "video",
    columns={
        "taxon": Column("Taxon", ramp="categories"),
        "threshold": Column(
            "Score cut-off", "Labels that score lower do not show the taxon is there."
        ),
        "count_threshold": Column("Cut-off for counting", "For a taxon that is shown to be there."),
        "pooled": Column("Pooled cut-off", "Whether it comes from the mistakes of all labels."),
        **_RATES,
        "discard": _DISCARD,
        "animals": Column("Animals labelled"),
        "found": Column("Animals that got a box"),
        "boxes": Column("Boxes given this label"),
        "right": Column("Boxes given this label rightly"),
        "false": Column("Boxes given this label that hold no animal"),
        "discarded": Column("Share of wrong labels discarded", "On held-out videos."),
        "lost": Column("Share of right labels lost", "On held-out videos."),
        "loss_*": Column("Share of right labels lost at this discard level, in per cent"),
        "min_frames": Column("Least frames", "That a taxon must be in, to count in a video."),
        "min_frames_at": Column("Frames with a box, in a video for which that number holds"),
        "min_frames_growth": Column("The power of those frames with which that number grows"),
        "richness_ratio": Column("Counted over true richness", "On held-out videos."),
        "richness_lower": Column("Counted over true richness: lower 95% limit"),
        "richness_upper": Column("Counted over true richness: upper 95% limit"),
        "richness_videos": Column("Videos on which that was measured"),
        "calibration_format": Column("Version of this table's layout"),
    },
    citations=(FLEURE,),
)
class VideoCalibrate(Detected, Outputs):
    """Measure a model on labelled frames, and find each taxon's cut-off.

    Gives recall, precision and accuracy, the score under which a chosen share of wrong labels
    falls, and the least number of frames that keeps false species out. These are judged on videos
    that were held out in turn. The output serves as --thresholds of video-maxn and --calibration
    of video-advise.
    """

    detections: tuple[Source, ...] = param.file(
        "Detections",
        f"The model's output for the whole of the labelled videos, with scores: {_ANY_FORMAT}",
        many=True,
    )
    truth: tuple[Source, ...] = param.file(
        "Truth",
        "Every animal in a sample of frames, in any of the same formats. In a table, a row "
        "without a taxon marks an empty frame.",
        many=True,
    )
    discard: float = param.number(
        "Discard level", _DISCARD.help, default=0.95, minimum=0, maximum=1
    )
    labelled: str = param.choice(
        "What was labelled",
        "The frames that the truth lists, or every frame of the videos that it lists.",
        ("frames", "videos"),
        default="frames",
    )
    overlap: float = param.number(
        "Least overlap",
        "The intersection over union at which a box is on an animal. With 0, or without boxes "
        "in both inputs, each frame's counts are compared.",
        default=0.5,
        minimum=0,
        maximum=1,
        advanced=True,
    )
    output: Path | None = param.output("Calibration", "A row for each taxon.", "table")
    confusion: Path | None = param.output(
        "Confusion matrix", "True taxa by label, for video-simulate and video-advise.", "table"
    )
