"""``video-simulate``: what each pipeline reports on videos of a known community."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.publish.result import Result
from geotools.video.intervals import FEWEST_VIDEOS, around
from geotools.video.pipelines import Grid, paper_loss
from geotools.video.simulation import Survey, detectability, simulate
from geotools.video.spec import PAPER_RATES, VideoSimulate
from geotools.video.tools.simulation_inputs import levels, read_scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABELS = {
    "abundance": "Abundance",
    "richness": "Richness",
    "hill": "Hill diversity",
    "jaccard": "Jaccard",
    "bray_curtis": "Bray-Curtis",
}
_AXES = {"fps": "Frames a second", "discard": "Discard level"}
_MOST_LINES = 7


def run(options: VideoSimulate) -> Result:
    scene = read_scene(options)
    usual_accuracy = PAPER_RATES if scene.accuracy is None else (scene.accuracy,)
    grid = Grid(
        levels(options.fps),
        levels(options.recall),
        levels(options.precision),
        levels(options.accuracy or usual_accuracy),
        levels(options.discard),
        paper_loss(levels(options.discard)),
        scene.classifier,
        options.recurring,
    )
    table = simulate(scene.survey, grid, options.method)
    truth, visible = detectability(scene.survey, grid.fps)
    return Result(
        table,
        scene.rows,
        partial(simulation_report, table, truth, visible, scene.survey),
        {"pipelines": len(table), "truth": truth, "detectability": visible, **scene.summary()},
        scene.checks,
        scene.notes,
        outputs={"detectability": visible},
    )


def simulation_report(
    table: pd.DataFrame, truth: dict[str, float], visible: pd.DataFrame, survey: Survey
) -> Report:
    abundance, richness, hill = (_span(table, name, survey.videos) for name in list(LABELS)[:3])
    doubt = (
        "In brackets are 95% intervals for the mean over videos."
        if survey.videos >= FEWEST_VIDEOS
        else "So few videos cannot tell how much of that is chance."
    )
    answer = [
        f"A video truly holds {truth['richness']:.3g} species, an abundance of "
        f"{truth['abundance']:.4g} and a Hill diversity of {truth['hill']:.3g}. The pipelines "
        f"report a richness of {richness}, an abundance of {abundance} and a diversity of {hill}. "
        + doubt,
        "To choose a frame rate and discard level, use video-advise. Its choice can differ from "
        "the row that looks best here: it weighs all five metrics, repeats each setting to average "
        "out chance, and can use the right labels that your model really loses. Here that loss is "
        "the paper's, a twentieth of the discard level.",
    ]
    fps = table["fps"][np.log(table["fps"]).abs().idxmin()]
    least = table["discard"].min()
    by_rate = _charts(table[table["discard"] == least], "fps", truth, f"discard level {least:g}")
    by_level = _charts(table[table["fps"] == fps], "discard", truth, f"{fps:g} fps")
    headings = ["Frames a second", "Frames", "Animals in them", "Species in view", "Species, SD"]
    seen = visible.set_axis([*headings, "Abundance in view", "Abundance, SD"], axis=1)
    return Report(
        answer,
        [
            Section("Frame rate", by_rate),
            Section("Post-processing", by_level),
            Section("Detectability", [Listing("What a faultless model would see.", seen)]),
            community_section(survey),
        ],
        methods=(
            f"Following Fleuré et al. (2025), we simulated {survey.videos:,} videos of "
            f"{survey.seconds / 60:g} minutes and processed each with {len(table):,} combinations "
            "of frame rate, recall, precision, accuracy and share of wrong labels discarded. "
            "Metrics were computed from each species' MaxN, and averaged over the videos."
        ),
    )


def community_section(survey: Survey) -> Section:
    """Return the simulated community as a table."""
    headings = ["Species or group", "In pool", "In a video", "Abundance", "Time present", "Slots"]
    groups = pd.DataFrame(survey.community).set_axis(headings, axis=1)
    return Section("Community", [Listing("Time present is a share of the video.", groups)])


def _span(table: pd.DataFrame, name: str, videos: int) -> str:
    ends = table.loc[[table[name].idxmin(), table[name].idxmax()], [name, f"{name}_se"]]
    texts = (around(mean, error, videos).text(".1f") for mean, error in ends.to_numpy())
    return " to ".join(dict.fromkeys(texts))


def _charts(table: pd.DataFrame, along: str, truth: dict[str, float], at: str) -> list[Block]:
    recalls, precisions = _spread(table["recall"], 2), _spread(table["precision"], 3)
    detectors = [(recall, precision) for precision in precisions for recall in recalls]
    accuracies = _spread(table["accuracy"], _MOST_LINES)
    table = table[table["accuracy"].isin(accuracies)]
    estimates = [[(name, *pair) for name in list(LABELS)[:3]] for pair in detectors]
    charts: list[Block] = [
        _chart(f"Estimates at {at}. The dashed line is the truth.", table, along, estimates, truth)
    ]
    for name in ("bray_curtis", "jaccard"):
        panels = [[(name, r, p) for r in _spread(table["recall"], 3)] for p in precisions]
        caption = f"{LABELS[name]} similarity to the truth at {at}."
        charts.append(_chart(caption, table, along, panels, truth))
    return charts


def _spread(values: pd.Series, most: int) -> list[float]:
    """Return the least and greatest level, and others evenly between them."""
    levels = np.unique(values)
    return levels[np.unique(np.linspace(0, len(levels) - 1, most).round().astype(int))].tolist()


Panels = list[list[tuple[str, float, float]]]


def _chart(
    caption: str, table: pd.DataFrame, along: str, panels: Panels, truth: dict[str, float]
) -> Chart:
    draw = partial(_draw_panels, table, along, panels, truth)
    return Chart(f"{caption} Bars are standard errors.", draw, (8.0, 1.0 + 1.6 * len(panels)))


def _draw_panels(
    table: pd.DataFrame, along: str, panels: Panels, truth: dict[str, float], figure: "Figure"
) -> None:
    """Draw a panel for each metric, recall and precision, with a line for each accuracy."""
    grid: Any = figure.subplots(
        len(panels), len(panels[0]), sharex=True, sharey="col", squeeze=False
    )
    ticks = np.unique(table[along])
    shades = colours.shades(table["accuracy"].nunique())
    cells = (panel for row in panels for panel in row)
    for axes, (name, recall, precision) in zip(grid.flat, cells, strict=True):
        rows = table[(table["recall"] == recall) & (table["precision"] == precision)]
        for shade, (accuracy, line) in zip(shades, rows.groupby("accuracy"), strict=True):
            style = {"color": shade, "marker": "o", "markersize": 2.5, "linewidth": 1}
            x = np.searchsorted(ticks, line[along])
            axes.errorbar(x, line[name], line[f"{name}_se"], label=f"{accuracy:.3g}", **style)
        axes.axhline(truth[name], color=colours.OUTLINE, linestyle="--", linewidth=1)
        axes.set_title(
            f"Recall {recall:g}, precision {precision:g}", fontsize=8, fontweight="normal"
        )
        axes.set_ylabel(LABELS[name])
        axes.set_xticks(range(len(ticks)), [f"{tick:g}" for tick in ticks], fontsize=8)
    figure.supxlabel(_AXES[along], fontsize=9)
    handles = grid[0, 0].get_legend_handles_labels()
    figure.legend(*handles, title="Accuracy", loc="outside upper center", ncols=_MOST_LINES)
