"""Draw a partial effect on a user's own axes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes


def draw_effect(
    effect: pd.DataFrame, quantity: str, at: Mapping[str, Any] | None, ax: Axes | None
) -> Axes:
    """Draw a line with a band, or for classes a point with a bar. ``at`` labels it."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    label = ", ".join(f"{name} = {value}" for name, value in (at or {}).items()) or None
    # A name with dollar signs in it is a name, not a formula.
    with rc_context({"text.parse_math": False}):
        if pd.api.types.is_numeric_dtype(effect.index):
            [line] = ax.plot(effect.index, effect["mean"], label=label)
            limits = effect["lower"], effect["upper"]
            ax.fill_between(effect.index, *limits, color=line.get_color(), alpha=0.2, linewidth=0)
        else:
            places = range(len(effect))
            [line] = ax.plot(places, effect["mean"], "o", label=label)
            ax.vlines(places, effect["lower"], effect["upper"], color=line.get_color())
            ax.set_xticks(places, list(effect.index), parse_math=False)
            ax.set_xlim(-0.5, len(effect) - 0.5)
        ax.set_xlabel(str(effect.index.name), parse_math=False)
        ax.set_ylabel(quantity)
        if label:
            ax.legend()
    return ax
