"""``video-maxn``: counts from a detector's output or a person's annotations."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.result import Result
from geotools.tables.text_values import name_key
from geotools.video.detections import Detections, between_frames, too_weak
from geotools.video.maxn import count_by_stage, count_maxn, video_metrics, with_zeros
from geotools.video.read.deployments import Deployments, read_deployments
from geotools.video.read.fields import USUAL_THRESHOLD
from geotools.video.read.model_tables import read_cutoffs
from geotools.video.read.reading import read_detections
from geotools.video.spec import VideoMaxn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = 20


def run(options: VideoMaxn) -> Result:
    found = read_detections(
        options.detections, "the detections", options, options.format, stages=options.by_stage
    )
    places = found.deployments if options.deployments is None else options.deployments
    deployments = None if places is None else read_deployments(places, found, options)
    processed = found.videos["processed"] if deployments is None else deployments.processed

    boxes = _boxes_that_count(found, processed, options)
    pairs = count_maxn(boxes)
    brief = pairs.pop("frames") < options.min_frames
    found.rows.drop("taxon in too few frames", pairs.pop("rows")[brief].sum())
    pairs = pairs[~brief].reset_index(drop=True)
    by_video = video_metrics(pairs, processed, found.unidentified)
    _explain(found, pairs, deployments)

    table = count_by_stage(boxes, pairs) if options.by_stage else pairs
    outcome = by_video.groupby("outcome")["video"].agg(list)
    summary = {
        "threshold": found.threshold,
        "videos": len(by_video),
        "empty_videos": outcome.get("empty", []),
        "failed_videos": outcome.get("failed", []),
        "taxa": pairs["taxon"].nunique(),
        "unidentified": sorted(found.unidentified & set(pairs["taxon"])),
        "metrics": by_video,
    }
    layer = by_video if deployments is None else _joined(by_video, deployments, options.prefix)
    style = Style(f"{options.prefix}richness", "Taxa seen")
    return Result(
        with_zeros(table, processed) if options.zeros else table,
        found.rows,
        partial(maxn_report, pairs, by_video, layer, style, found.threshold, options),
        summary,
        found.checks,
        found.notes,
        outputs={"metrics": layer},
        styles={"metrics": style},
    )


def _boxes_that_count(found: Detections, processed: pd.Series, options: VideoMaxn) -> pd.DataFrame:
    boxes = found.boxes
    if options.by_stage and boxes["stage"].isna().any():
        raise InputError("--by-stage needs EventMeasure points or a Camtrap DP package.")
    faults = {"video failed": boxes["video"].isin(processed.index[~processed]).to_numpy()}
    if options.fps is not None:
        faults["frame not sampled"] = between_frames(found, options.fps)
    cutoffs = {} if options.thresholds is None else _cutoffs(found, options)
    faults["score under the threshold"] = too_weak(boxes, found.threshold, cutoffs)
    kept = found.rows.keep(faults)
    _check_scores(found, boxes["confidence"][kept], options)
    return boxes.drop(columns=["confidence", "label_score"])[kept]


def _cutoffs(found: Detections, options: VideoMaxn) -> dict[str, float]:
    given = read_cutoffs(options.thresholds)
    taxa = found.boxes["taxon"].cat.categories
    cutoffs = {taxon: given[name_key(taxon)] for taxon in taxa if name_key(taxon) in given}
    if others := [taxon for taxon in taxa if taxon not in cutoffs]:
        if not cutoffs:
            raise InputError(
                f"--thresholds names none of the detected taxa, which are {listing(others, 5)}. "
                "Use the same names in both."
            )
        message = (
            f"--thresholds has no cut-off for {listing(others, 5)}, so only the threshold of "
            f"{found.threshold:g} applies to them. Add their rows."
        )
        found.checks.append(Check("taxa_without_cutoff", "warn", message))
    return cutoffs


def _check_scores(found: Detections, kept: pd.Series, options: VideoMaxn) -> None:
    asked = options.threshold is not None or options.thresholds is not None
    if options.threshold is None and found.threshold:
        found.notes.append(f"Boxes under a confidence of {found.threshold:g} were left out.")
    if asked and len(found.boxes) and found.boxes["confidence"].isna().all():
        message = "The detections have no scores, so no threshold applies. See --score-field."
        found.checks.append(Check("no_scores", "warn", message))
    if not (asked or found.threshold) and (weak := int((kept < USUAL_THRESHOLD).sum())):
        message = (
            f"{weak:,} boxes with a confidence under {USUAL_THRESHOLD} were counted. Give "
            "--threshold, or the output of video-calibrate as --thresholds."
        )
        found.checks.append(Check("weak_boxes", "warn", message))


def _explain(found: Detections, pairs: pd.DataFrame, deployments: Deployments | None) -> None:
    if unidentified := sorted(found.unidentified & set(pairs["taxon"])):
        found.notes.append(
            f"Unidentified animals ({listing(unidentified, 5)}) count towards abundance, but not "
            "towards richness or diversity."
        )
    if deployments is None and not found.lists_empty:
        found.notes.append(
            "This format may leave out videos in which nothing was found. List all videos in "
            "--deployments to give those a 0."
        )
    if deployments is not None and deployments.unlisted:
        message = f"The deployments lack {listing(deployments.unlisted, 5)}. Add their rows."
        found.checks.append(Check("videos_not_deployed", "warn", message))


def _joined(by_video: pd.DataFrame, deployments: Deployments, prefix: str) -> pd.DataFrame:
    layer = deployments.table.with_columns(by_video.drop(columns="video"), prefix)
    layer.insert(0, "video", by_video["video"])
    return layer


def maxn_report(
    pairs: pd.DataFrame,
    by_video: pd.DataFrame,
    layer: pd.DataFrame,
    style: Style,
    threshold: float,
    options: VideoMaxn,
) -> Report:
    outcomes = by_video["outcome"].value_counts()
    answer = [
        f"Videos: {len(by_video):,}, of which {outcomes.get('empty', 0):,} empty and "
        f"{outcomes.get('failed', 0):,} failed. Taxa: {pairs['taxon'].nunique():,}, whose MaxN "
        f"sum to {pairs['maxn'].sum():,}."
    ]
    taxa = pairs.groupby("taxon")["maxn"].agg(["size", "sum", "max"])
    taxa = taxa.sort_values("sum", ascending=False, kind="stable").reset_index()
    opening: list[Block] = []
    if len(taxa):
        answer.append(f"The median video has a richness of {by_video['richness'].median():g}.")
        shown = taxa.head(_BARS)
        size = 7.0, 1.0 + 0.22 * len(shown)
        opening.append(Chart("The most numerous taxa.", partial(_draw_taxa, shown), size))
    if getattr(layer, "active_geometry_name", None) and layer.geometry.notna().any():
        opening.append(Maps("Richness of each video.", layer[layer.geometry.notna()], [style]))
    videos = by_video.set_axis(
        ["Video", "Abundance", "Richness", "Hill diversity", "Outcome"], axis=1
    )
    totals = taxa.set_axis(["Taxon", "Videos", "Sum of MaxN", "Largest MaxN"], axis=1)
    return Report(
        answer,
        [
            Section("Videos", [Listing("A failed video has no value.", videos)]),
            Section("Taxa", [Listing("Each taxon over all videos.", totals)]),
        ],
        opening=opening,
        methods=_methods(threshold, options),
    )


def _methods(threshold: float, options: VideoMaxn) -> str:
    sentences = {
        "MaxN was the largest number of individuals of a taxon in one frame of a video.": True,
        f"We used {options.fps or 0:g} frames a second.": options.fps,
        f"Boxes with a confidence under {threshold:g} were left out.": threshold,
        "Score cut-offs came from a table by taxon.": options.thresholds is not None,
        f"A taxon had to appear in {options.min_frames} frames of a video.": options.min_frames > 1,
        "Abundance is the sum of MaxN. Richness and Hill diversity (the exponential of Shannon "
        "entropy) leave out unidentified animals.": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _draw_taxa(taxa: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Sum of MaxN over the videos")
    names = taxa["taxon"].str.slice(0, 45)
    axes.barh(range(len(taxa)), taxa["sum"], color=colours.ACCENT, tick_label=names)
    axes.invert_yaxis()
