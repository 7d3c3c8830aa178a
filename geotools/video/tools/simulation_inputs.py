"""What several video tools do alike with their options: the survey, the classifier, the boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.video.community import PAPER_REEF, Group, species_of
from geotools.video.detections import too_weak
from geotools.video.estimation import estimate_community
from geotools.video.pipelines import Classifier, overall_accuracy
from geotools.video.read.model_tables import read_community, read_confusion
from geotools.video.simulation import Survey
from geotools.video.spec import VideoAdvise, VideoSimulate


@dataclass
class Scene:
    """The videos to simulate and the classifier's habits. ``accuracy`` is a confusion table's."""

    survey: Survey
    classifier: Classifier
    accuracy: float | None
    rows: Rows
    notes: list[str]
    checks: list[Check]

    def summary(self) -> dict[str, Any]:
        return {"seconds": self.survey.seconds, "community": self.survey.community}


def levels(values: Sequence[float]) -> tuple[float, ...]:
    """Return a setting's distinct values in order, so that their order as typed has no effect."""
    return tuple(sorted(set(values)))


def read_scene(options: VideoSimulate | VideoAdvise) -> Scene:
    """Read the community and the confusion matrix that the options name."""
    seconds = round(options.minutes * 60)
    if options.community is not None and options.annotations:
        raise InputError("Give --community or --annotations, not both.")
    notes: list[str] = []
    checks: list[Check] = []
    if options.annotations:
        community, rows = _estimated(options, seconds, notes, checks)
    elif options.community is not None:
        community = read_community(options.community)
        rows = Rows(len(community))
    else:
        community, rows = list(PAPER_REEF), Rows()
        notes.append("The community is the paper's reef. Give --community for your own.")

    classifier, accuracy = Classifier.even(len(species_of(community))), None
    if options.confusion is not None:
        species = species_of(community)
        confusion, community = read_confusion(options.confusion, community)
        classifier, accuracy = Classifier.measured(confusion), overall_accuracy(confusion)
        if unmeasured := [name for row, name in enumerate(species) if not confusion[row].any()]:
            notes.append(
                f"The confusion matrix has no counts for {listing(unmeasured, 5)}, so they get "
                "the overall accuracy and are confused with all species alike."
            )
    spots = options.spots if options.recurring else 0
    survey = Survey(community, seconds, options.videos, options.seed, spots)
    return Scene(survey, classifier, accuracy, rows, notes, checks)


def _estimated(
    options: VideoSimulate | VideoAdvise, seconds: int, notes: list[str], checks: list[Check]
) -> tuple[list[Group], Rows]:
    from geotools.video.read.reading import read_detections

    found = read_detections(options.annotations, "the annotations", options)
    boxes = found.boxes
    faults = {
        "score under the threshold": too_weak(boxes, found.threshold, {}),
        "not identified": boxes["taxon"].isin(found.unidentified),
    }
    community = estimate_community(boxes[found.rows.keep(faults)], found.videos, seconds)
    notes += [*found.notes, "The summary lists the community that was estimated."]
    checks += found.checks
    visits = pd.Series([group.time_present * seconds / group.slots for group in community])
    if visits.median() < 1.5:
        message = (
            "Most visits in the annotations last one second, as when only some frames were "
            "annotated. Time present is then far too low: give a --community table instead."
        )
        checks.append(Check("sparse_annotations", "warn", message))
    return community, found.rows
