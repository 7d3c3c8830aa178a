"""Groups of parameters that the video tools share."""

from geotools.declare import param
from geotools.declare.common import Seeded, Split
from geotools.declare.param import Source
from geotools.declare.tool import options


@options
class Detected:
    """How to read the output of a detector, or a person's annotations."""

    threshold: float | None = param.number(
        "Least box confidence",
        "Weaker boxes are left out. By default MegaDetector's own, 0.2 for other JSON files, "
        "which hold very weak boxes, and none for other formats.",
        default=None,
        minimum=0,
        maximum=1,
    )
    classes: Source | None = param.file(
        "Class names",
        "For YOLO, its data.yaml or classes.txt. For COCO results, their annotation file.",
        default=None,
        advanced=True,
    )
    video_fps: float | None = param.number(
        "Frame rate of the videos",
        "How many frame numbers make a second, where the file does not say.",
        default=None,
        above=0,
        advanced=True,
    )
    sample: str = param.choice(
        "What counts as one video",
        "What counts as one video: by default a video file, a folder of still images, a "
        "deployment or an EventMeasure "
        "OpCode. 'file' and 'folder' apply to JSON formats, and 'period' to diver transects.",
        ("auto", "file", "folder", "period"),
        default="auto",
        advanced=True,
    )
    video_field: str | None = param.text(
        "Video column",
        "A table's column of videos, if it has an unusual name.",
        default=None,
        advanced=True,
    )
    frame_field: str | None = param.text(
        "Frame column",
        "A table's column of frames, if it has an unusual name. Naming a column of events or "
        "sequences takes the largest group of any event in place of MaxN.",
        default=None,
        advanced=True,
    )
    species_field: str | None = param.text(
        "Taxon column",
        "A table's column of taxa, if it has an unusual name.",
        default=None,
        advanced=True,
    )
    count_field: str | None = param.text(
        "Count column",
        "A table's column of counts, if it has an unusual name; 'none' if each row is one animal.",
        default=None,
        advanced=True,
    )
    score_field: str | None = param.text(
        "Score column",
        "A table's column of scores, if it has an unusual name; 'none' to use no scores.",
        default=None,
        advanced=True,
    )


@options
class Simulated(Seeded, Split):
    """The community, the videos and the settings of a simulation."""

    fps: tuple[float, ...] = param.number(
        "Frame rates",
        "The frames processed a second.",
        default=(0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0),
        many=True,
        minimum=0.001,
        maximum=240,
    )
    discard: tuple[float, ...] = param.number(
        "Discard levels",
        "The shares of wrong labels that post-processing removes. These are not score cut-offs: "
        "video-calibrate finds the cut-off that reaches a level.",
        default=(0.0, 0.8, 0.85, 0.9, 0.95, 0.99),
        many=True,
        minimum=0,
        maximum=1,
    )
    community: Source | None = param.table(
        "Community",
        "A row for each species, with species, abundance, time_present and slots. By default "
        "the paper's reef.",
        default=None,
    )
    annotations: tuple[Source, ...] = param.file(
        "Annotations",
        "Videos annotated at least once a second, in any format that video-maxn reads, from "
        "which the community is estimated.",
        default=(),
        many=True,
    )
    minutes: float = param.number(
        "Length of a video",
        "How long each video is.",
        "minutes",
        default=10.0,
        above=0,
        maximum=1440,
    )
    confusion: Source | None = param.table(
        "Confusion matrix",
        "A row for each true species and a column for each label, as video-calibrate writes. By "
        "default all species are confused alike.",
        default=None,
    )
    recurring: float = param.number(
        "Share of false boxes that recur",
        "The share of false boxes that come from fixed spots, such as a sponge, each always given "
        "the same label.",
        default=0.0,
        minimum=0,
        maximum=1,
        advanced=True,
    )
    spots: int = param.integer(
        "Deceptive spots",
        "How many spots of a video give the recurring false boxes.",
        default=3,
        minimum=1,
        maximum=1000,
        advanced=True,
    )
