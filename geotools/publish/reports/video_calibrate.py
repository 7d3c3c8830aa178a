"""The report of ``video-calibrate``."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from geotools.publish import colours
from geotools.publish.content import Block, Chart, Listing, Report, Section
from geotools.video.calibration import LOSS_LEVELS
from geotools.video.pipelines import PAPER_LOSS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADINGS = {
    "taxon": "Taxon",
    "animals": "Animals",
    "recall": "Recall",
    "precision": "Precision",
    "accuracy": "Accuracy",
    "threshold": "Cut-off",
    "pooled": "Pooled",
    "discarded": "Wrong labels discarded",
    "lost": "Right labels lost",
}
_MISTAKES = 15


def calibration_report(
    table: pd.DataFrame, confusion: pd.DataFrame, measured: dict[str, Any], discard: float
) -> Report:
    answer = [
        f"On {measured['animals']:,} labelled animals, the model has a recall of "
        f"{measured['recall']:.3f}, a precision of {measured['precision']:.3f} and an accuracy of "
        f"{measured['accuracy']:.3f}."
    ]
    opening: list[Block] = []
    if is_judged := not math.isnan(measured["discarded"]):
        answer.append(
            f"Cut-offs set to discard {100 * discard:g}% of the wrong labels discard "
            f"{measured['discarded']:.1%} of them on held-out videos, at the cost of "
            f"{measured['lost']:.1%} of the right ones."
        )
        caption = "What each discard level costs, on held-out videos."
        opening.append(Chart(caption, partial(_draw_losses, measured), (7.0, 3.2)))
    taxa = Listing(
        "A pooled cut-off comes from the mistakes of all labels, since its own were too few.",
        table[list(_HEADINGS)].rename(columns=_HEADINGS),
    )
    return Report(
        answer,
        [Section("Taxa", [taxa]), Section("Confusions", [_commonest_mistakes(confusion)])],
        opening=opening,
        methods=(
            f"We compared {measured['boxes']:,} boxes with {measured['animals']:,} labelled "
            f"animals, and set score cut-offs to discard {100 * discard:g}% of the wrong labels; "
            f"{table['pooled'].sum():,} of {len(table):,} taxa shared one pooled cut-off."
            + " Cut-offs were judged by cross-validation over whole videos."
            * is_judged
        ),
    )


def _commonest_mistakes(confusion: pd.DataFrame) -> Listing:
    cells = confusion.set_index("true_taxon").stack().reset_index()
    cells.columns = ["True taxon", "Label", "Boxes"]
    wrong = cells[(cells["True taxon"] != cells["Label"]) & (cells["Boxes"] > 0)]
    return Listing(
        "The commonest wrong labels on real animals.", wrong.nlargest(_MISTAKES, "Boxes")
    )


def _draw_losses(measured: dict[str, Any], figure: "Figure") -> None:
    axes = figure.add_subplot(xlabel="Wrong labels to discard (%)", ylabel="Right labels lost (%)")
    levels = [100 * level for level in LOSS_LEVELS.values()]
    lost = [100 * measured[column] for column in LOSS_LEVELS]
    axes.plot(levels, lost, "o-", color=colours.ACCENT, label="This model")
    assumed = [level * PAPER_LOSS for level in levels]
    axes.plot(levels, assumed, "--", color=colours.MUTED, label="Assumed by Fleuré et al.")
    axes.set_xticks(levels)
    axes.set_ylim(bottom=0)
    axes.legend()
