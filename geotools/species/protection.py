"""Sites that together hold most species."""

import numpy as np
import pandas as pd

# A site that is expected to add less than this many species is not worth a rank.
_LEAST_GAIN = 0.01


def sites_to_protect(chance: np.ndarray, count: int) -> pd.DataFrame:
    """Rank cells one after the other, each adding most to the expected number of species covered.

    ``chance`` is by cell and species. The second cell here adds less than the poorer third:

    >>> sites_to_protect(np.array([[1, 1, 0], [1, 0.9, 0], [0, 0, 0.5]]), 3).to_numpy().tolist()
    [[1, 2.0], [<NA>, nan], [2, 0.5]]
    """
    rank, gain = np.full((2, len(chance)), np.nan)
    uncovered = np.ones(chance.shape[1], chance.dtype)
    for number in range(count):
        gains = np.where(np.isnan(rank), chance @ uncovered, 0)
        best = gains.argmax()
        if gains[best] < _LEAST_GAIN:
            break
        rank[best], gain[best] = number + 1, gains[best]
        uncovered *= 1 - chance[best]
    return pd.DataFrame({"protect_rank": pd.array(rank, "Int64"), "protect_gain": gain})
