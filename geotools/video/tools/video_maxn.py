"""``video-maxn``: counts from a detector's output or a person's annotations."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from geotools.core.checks import Check
from geotools.core.errors import InputError, listing
from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.publish.result import Result
from geotools.tables.text_values import name_key
from geotools.video import intervals
from geotools.video.detections import Detections, between_frames, busy_frames, too_weak
from geotools.video.intervals import Estimate
from geotools.video.keys import without_folders
from geotools.video.lineages import are_fall_backs
from geotools.video.maxn import count_by_stage, frequent_pairs, video_metrics, with_zeros
from geotools.video.read.deployments import Deployments, read_deployments
from geotools.video.read.exports import USUAL_THRESHOLD
from geotools.video.read.model_tables import Cutoffs, read_cutoffs
from geotools.video.read.reading import read_detections
from geotools.video.spec import VideoMaxn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = 20
# The error that a calibration measured is not carried to videos with so many times its frames.
_UNLIKE = 2


def run(options: VideoMaxn) -> Result:
    found = read_detections(
        options.detections, "the detections", options, options.format, stages=options.by_stage
    )
    places = found.deployments if options.deployments is None else options.deployments
    deployments = None if places is None else read_deployments(places, found, options)
    processed = found.videos["processed"] if deployments is None else deployments.processed
    cutoffs = Cutoffs({}) if options.thresholds is None else read_cutoffs(options.thresholds)
    is_model = bool((found.boxes["confidence"] < 1).any() or (found.boxes["label_score"] < 1).any())

    boxes, busy = _boxes_that_count(found, processed, cutoffs, options)
    needed = pd.Series(options.min_frames or 1, found.videos.index)
    if cutoffs.least and busy is not None and options.min_frames is None:
        needed = pd.Series(cutoffs.least.needed(busy), busy.index)
    pairs = frequent_pairs(boxes, needed, options.min_frames is None, found.rows)
    asked = needed[boxes["video"].unique().tolist()].tolist() or [1]
    unidentified = pairs["taxon"].isin(found.unidentified).to_numpy()
    fall_backs = are_fall_backs(pairs, found.lineages)
    by_video = video_metrics(pairs, processed, ~(unidentified | fall_backs))

    table = count_by_stage(boxes, pairs) if options.by_stage else pairs
    shown = by_video.assign(video=by_video["video"].map(without_folders(by_video["video"])))
    outcome = shown.groupby("outcome")["video"].agg(list)
    richness = intervals.mean(by_video["richness"].dropna())
    unknown, true = _unknown_error(cutoffs, busy, is_model, options), None
    if cutoffs.richness and not unknown:
        counted = max(by_video["richness"].count(), 1)
        true = intervals.corrected(richness.value, cutoffs.richness, cutoffs.videos, counted)
    summary = {
        "threshold": found.threshold,
        "min_frames": {"least": min(asked), "most": max(asked)},
        "two_cutoffs": bool(boxes["sure"].sum() < len(boxes)),
        "videos": len(by_video),
        "empty_videos": outcome.get("empty", []),
        "failed_videos": outcome.get("failed", []),
        "taxa": pairs["taxon"].nunique(),
        "unidentified": sorted(set(pairs["taxon"][unidentified])),
        "fall_backs": sorted(set(pairs["taxon"][fall_backs])),
        "mean_richness": richness._asdict(),
        "true_richness": true and true._asdict(),
        "metrics": shown,
    }
    _explain(found, summary, deployments, options)
    caution = _caution(cutoffs, options) if is_model else None
    if caution:
        found.checks.insert(0, Check("uncalibrated", "warn", caution))
    layer = by_video if deployments is None else _joined(by_video, deployments, options.prefix)
    style = Style(f"{options.prefix}richness", "Taxa seen")
    return Result(
        with_zeros(table, processed) if options.zeros else table,
        found.rows,
        partial(maxn_report, pairs, layer, style, summary.copy(), unknown, caution, options),
        summary,
        found.checks,
        found.notes,
        outputs={"metrics": layer},
        styles={"metrics": style},
    )


def _boxes_that_count(
    found: Detections, processed: pd.Series, cutoffs: Cutoffs, options: VideoMaxn
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return the boxes, and for a calibration's least frames each video's frames with any box."""
    boxes = found.boxes
    if options.by_stage and boxes["stage"].isna().any():
        raise InputError("--by-stage needs EventMeasure, Camtrap DP or Wildlife Insights.")
    faults = {"video failed": boxes["video"].isin(processed.index[~processed]).to_numpy()}
    if options.fps is not None:
        faults["frame not sampled"] = between_frames(found, options.fps)
    busy = None
    if cutoffs.least:
        sampled = ~faults.get("frame not sampled", faults["video failed"])
        busy = busy_frames(boxes[sampled & ~too_weak(boxes, found.threshold, {})])
    taxa = boxes["taxon"].cat.categories
    if options.thresholds is not None:
        _check_taxa(found, cutoffs)
    sure = counts = ~too_weak(boxes, found.threshold, cutoffs.of(taxa))
    if cutoffs.for_counting:
        counts = sure | ~too_weak(boxes, found.threshold, cutoffs.for_counting.of(taxa))
    kept = found.rows.keep(faults | {"score under the threshold": ~counts})
    _check_scores(found, boxes["confidence"][kept], options)
    counted = boxes.drop(columns=["confidence", "label_score"])
    return counted.assign(sure=sure, by_person=boxes["confidence"].isna())[kept], busy


def _check_taxa(found: Detections, cutoffs: Cutoffs) -> None:
    taxa = found.boxes["taxon"].cat.categories
    if not (others := [taxon for taxon in taxa if name_key(taxon) not in cutoffs.by_taxon]):
        return
    if len(others) == len(taxa):
        raise InputError(
            f"--thresholds names none of the detected taxa, which are {listing(others, 5)}. "
            "Use the same names in both."
        )
    if cutoffs.others is not None:
        found.notes.append(
            f"The calibration never met {listing(others, 5)}, so they got its usual cut-off, "
            f"{cutoffs.others:.6f}."
        )
    else:
        message = (
            f"--thresholds has no cut-off for {listing(others, 5)}, so only the threshold of "
            f"{found.threshold:g} applies to them. Add their rows."
        )
        found.checks.append(Check("taxa_without_cutoff", "warn", message))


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


def _caution(cutoffs: Cutoffs, options: VideoMaxn) -> str | None:
    if cutoffs.others is None:
        return (
            "These are a model's labels, and it has not been calibrated. One wrong box adds a "
            "species to a video, so richness and abundance may be far too high. Label a sample of "
            "frames, run video-calibrate, and give its output as --thresholds."
        )
    if cutoffs.least is None and options.min_frames is None:
        return (
            "This calibration is of format 1, which has no least number of frames. One wrong box "
            "above its cut-off adds a species, so richness may be far too high. Run "
            "video-calibrate again."
        )
    return None


def _unknown_error(
    cutoffs: Cutoffs, busy: pd.Series | None, is_model: bool, options: VideoMaxn
) -> str | None:
    """Return why the error in richness is not known, or None if the calibration tells it."""
    error, least = cutoffs.richness, cutoffs.least
    if not is_model:
        return "the labels have no scores under 1, and were taken to be a person's"
    if error is None or least is None or busy is None or not error.is_known:
        return f"that needs a calibration on {intervals.FEWEST_VIDEOS} videos or more"
    if options.min_frames is not None:
        return "the calibration measured that for its own least number of frames"
    if not 1 / _UNLIKE <= busy[busy > 0].median() / least.usual <= _UNLIKE:
        return "the calibration measured that at another frame rate or length of video"
    return None


def _explain(
    found: Detections, summary: dict[str, Any], deployments: Deployments | None, options: VideoMaxn
) -> None:
    if options.min_frames is None and summary["min_frames"]["most"] > 1:
        found.notes.append(
            f"By the calibration, a taxon had to be in {_frames_text(summary)} of a video, "
            "depending on how many of its frames have a box."
        )
    if summary["unidentified"]:
        found.notes.append(
            f"Unidentified animals ({listing(summary['unidentified'], 5)}) count towards "
            "abundance, but not towards richness or diversity."
        )
    if summary["fall_backs"]:
        found.notes.append(
            f"Fall-back labels ({listing(summary['fall_backs'], 5)}) add nothing to the richness "
            "or diversity of a video that holds a finer taxon which they may stand for."
        )
    if options.deployments is None and found.deployments is None and not found.lists_empty:
        found.notes.append(
            "This format may leave out videos in which nothing was found. List all videos in "
            "--deployments to give those a 0."
        )
    if deployments is not None and deployments.unlisted:
        unlisted = without_folders(deployments.unlisted).values()
        message = f"The deployments lack {listing(unlisted, 5)}. Add their rows."
        found.checks.append(Check("videos_not_deployed", "warn", message))


def _frames_text(summary: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys(map(str, summary["min_frames"].values()))) + " frames"


def _joined(by_video: pd.DataFrame, deployments: Deployments, prefix: str) -> pd.DataFrame:
    layer = deployments.table.with_columns(by_video.drop(columns="video"), prefix)
    layer.insert(0, "video", by_video["video"])
    return layer


def maxn_report(
    pairs: pd.DataFrame,
    layer: pd.DataFrame,
    style: Style,
    summary: dict[str, Any],
    unknown: str | None,
    caution: str | None,
    options: VideoMaxn,
) -> Report:
    by_video, richness = summary["metrics"], Estimate(**summary["mean_richness"])
    counted = f"We counted {richness.value:.1f} taxa in the average video"
    if true := summary["true_richness"]:
        verdict = (
            f". Allowing for the model's mistakes, these videos truly hold {true['value']:.1f} "
            f"(95% interval: {true['lower']:.1f} to {true['upper']:.1f})."
        )
    else:
        spread = f" (95% interval for such videos: {richness.lower:.1f} to {richness.upper:.1f})"
        verdict = (
            f"{spread * richness.is_known}. We cannot tell how many labels are wrong: {unknown}."
        )
    answer = [
        counted + verdict if by_video["richness"].count() else "No video could be counted.",
        f"Videos: {len(by_video):,}, of which {len(summary['empty_videos']):,} empty and "
        f"{len(summary['failed_videos']):,} failed. Taxa: {summary['taxa']:,}, whose MaxN sum to "
        f"{pairs['maxn'].sum():,}.",
    ]
    taxa = pairs.groupby("taxon")["maxn"].agg(["size", "sum", "max"])
    taxa = taxa.sort_values("sum", ascending=False, kind="stable").reset_index()
    opening: list[Block] = []
    if len(taxa):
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
        caution=caution,
        opening=opening,
        methods=_methods(summary, options),
    )


def _methods(summary: dict[str, Any], options: VideoMaxn) -> str:
    threshold, most = summary["threshold"], summary["min_frames"]["most"]
    sentences = {
        "MaxN was the largest number of individuals of a taxon in one frame of a video.": True,
        f"We used {options.fps or 0:g} frames a second.": options.fps,
        f"Boxes with a confidence under {threshold:g} were left out.": threshold,
        "Score cut-offs came from a table by taxon.": options.thresholds is not None,
        "A taxon that passed its cut-off was counted with a lower one.": summary["two_cutoffs"],
        f"A taxon had to appear in {_frames_text(summary)} of a video.": most > 1,
        "Abundance is the sum of MaxN. Richness and Hill diversity (the exponential of Shannon "
        "entropy) leave out unidentified animals, and higher taxa beside a finer one that they "
        "may stand for.": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _draw_taxa(taxa: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Sum of MaxN over the videos")
    names = taxa["taxon"].str.slice(0, 45)
    axes.barh(range(len(taxa)), taxa["sum"], color=colours.ACCENT, tick_label=names)
    axes.invert_yaxis()
