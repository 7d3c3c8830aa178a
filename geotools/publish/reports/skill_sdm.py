"""The report of skill-sdm: figure 9 of Kelling et al. (2015), and the maps."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from geotools.observers.distribution import Comparison
from geotools.observers.selection import of_region
from geotools.publish.colours import MUTED
from geotools.publish.content import Block, Chart, Listing, Maps, Report, Section, Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAPPED = 20
_HEADINGS = {
    "region": "Region",
    "species": "Species",
    "auc_without": "AUC without",
    "auc_with": "AUC with",
    "kappa_without": "Kappa without",
    "kappa_with": "Kappa with",
    "test_detections": "Held-out detections",
    "likeness": "Chosen as",
}


def sdm_report(
    scores: pd.DataFrame,
    summary: dict,
    regions: dict[str, Comparison],
    layer: pd.DataFrame | None,
    styles: dict[str, Style],
) -> Report:
    models, gain = summary["models"], summary["mean_gain"]
    improved = {name: round(share * models) for name, share in summary["share_improved"].items()}
    table = scores.dropna(axis=1, how="all").round(3).rename(columns=_HEADINGS)
    sections = [Section("Scores", [Listing("Each species' models, on the held-out lists.", table)])]
    if layer is not None:
        sections.append(Section("Encounter rates", _maps(regions, layer, list(styles.values()))))
    training = sum(region.training for region in regions.values())
    held_out = sum(region.held_out for region in regions.values())
    return Report(
        [
            f"Observer skill improves {improved['auc']:,} of {models:,} models by AUC and "
            f"{improved['kappa']:,} by kappa. On average AUC changes by {gain['auc']:+.3f} and "
            f"kappa by {gain['kappa']:+.3f}."
        ],
        sections,
        opening=[
            Chart(
                "Accuracy on the held-out checklists. Above the line, skill improves the model.",
                partial(_draw_scores, scores),
                (7.0, 3.7),
            )
        ],
        methods="Following Kelling et al. (2015), we fitted binomial additive models of each "
        f"species' presence on a checklist, with {_covariates(regions)}, "
        f"with and without a spline of the observer's SAC index, to {training:,} checklists, and "
        f"scored them on {held_out:,} others. The index and kappa's threshold were estimated from "
        "the training checklists alone.",
    )


def _covariates(regions: dict[str, Comparison]) -> str:
    used = {name for own in regions.values() for name in own.search.values}
    has_cover = any(name.startswith("lc_") for name in used)
    optional = "start time, " * ("start" in used) + "land cover, " * has_cover
    return f"effort, {optional}season and position"


def _maps(regions: dict[str, Comparison], layer: pd.DataFrame, styles: list[Style]) -> list[Block]:
    blocks: list[Block] = [
        of_region(
            region,
            f"The maps are for an observer with a SAC index of {own.standard_skill:.1f}, the "
            f"middle of the highest quartile, in a standard search ({own.search.words()}).",
        )
        for region, own in regions.items()
    ]
    caption = "The chance that the species is listed. It is not a probability of occupancy."
    shown = styles[:_MAPPED]
    return blocks + [Maps(caption, layer, shown[k : k + 2]) for k in range(0, len(shown), 2)]


def _draw_scores(scores: pd.DataFrame, figure: "Figure") -> None:
    kinds = scores.groupby(scores["likeness"].fillna("chosen"))
    for axes, (name, title) in zip(
        figure.subplots(1, 2), {"auc": "AUC", "kappa": "Kappa"}.items(), strict=True
    ):
        for kind, own in kinds:
            axes.scatter(own[f"{name}_without"], own[f"{name}_with"], s=18, label=f"Species {kind}")
        limits = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
        axes.plot(limits, limits, color=MUTED, linewidth=0.8, zorder=0)
        axes.set(title=title, xlabel="Without skill", ylabel="With skill", aspect="equal")
    if len(kinds) > 1:
        axes.legend(loc="lower right")
