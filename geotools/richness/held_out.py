"""What a map is tested against at hidden places, and the verdict in words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geotools.core.checks import Check
from geotools.models.hyper import Array, Indices
from geotools.models.validation import Validation
from geotools.richness.fitting import X, Y
from geotools.richness.visits import ANONYMOUS, OBSERVER

HELD_OUT = "cross_validation"
_TOLERATED_LEVEL, _TOLERATED_ERROR = 1.15, 1.05
# The one-sided 5% point: a map must show that it is better, and chance must not fail one.
_CLEAR = 1.645
_LEAST_GAIN = 0.02


def site_numbers(visits: pd.DataFrame) -> Indices:
    return visits.groupby([X, Y]).ngroup().to_numpy()


def by_site(visits: pd.DataFrame, values: pd.Series) -> Array:
    """Return each site's mean of a value for each visit. An observer counts once at a site."""
    who = visits[OBSERVER] if ANONYMOUS in visits else np.zeros(len(visits))
    return values.groupby([site_numbers(visits), who]).mean().groupby(level=0).mean().to_numpy()


def held_out_checks(scores: Validation | None) -> list[Check]:
    """Say how the map compares with a flat one."""
    if scores is None:
        message = "The data are too few to test this map on hidden cells. Treat it as a guess."
        return [Check(HELD_OUT, "warn", message)]
    ratio, margin = scores.ratio, _CLEAR * scores.ratio_se
    size = f"{abs(ratio - 1):.0%} {'smaller' if ratio < 1 else 'larger'} than"
    hidden = f"{scores.places:,} cells that were hidden from it"
    hidden += f" in blocks of {scores.block_size:,.0f} m" if scores.block_size else ""
    found = (
        f"In {hidden}, its error was {'the same as' if abs(ratio - 1) < 0.005 else size} the flat "
        f"map's, and it predicted {scores.level:.2f} times what was found there."
    )
    is_off = abs(np.log(scores.level)) > np.log(_TOLERATED_LEVEL)
    is_off &= abs(scores.level - 1) > 2 * scores.level_se
    if ratio > max(_TOLERATED_ERROR, 1 + margin):
        message = (
            f"Where nobody went, this map is worse than a flat one. {found} Do not use it there."
        )
        return [Check(HELD_OUT, "fail", message)]
    if ratio > 1 - max(margin, _LEAST_GAIN):
        how = "no better" if ratio > 1 - _LEAST_GAIN else "not clearly better"
        message = (
            f"Where nobody went, this map is {how} than a flat one, which has the same value "
            f"in every cell. {found} Do not rely on its pattern in unvisited cells."
        )
        return [Check(HELD_OUT, "fail" if is_off else "warn", message)]
    message = f"Where nobody went, this map is better than a flat one. {found}"
    if is_off:
        return [Check(HELD_OUT, "warn", f"{message} Trust its pattern more than its level.")]
    return [Check(HELD_OUT, "pass", message)]


def held_out_answer(checks: Sequence[Check]) -> list[str]:
    return [check.message for check in checks if check.name == HELD_OUT]
