"""The report of ``video-maxn``."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style
from geotools.specs.video import VideoMaxn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = 20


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
