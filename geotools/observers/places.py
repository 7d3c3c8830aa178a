"""The places of checklists, at the scales on which the models tell them apart."""

import numpy as np
import pandas as pd

# The sides of squares in metres. A list covers about the smallest. The larger ones catch a
# richness that many places share, which would pass for the skill of those who live there.
SCALES = {"landscape": 25_000, "district": 5_000, "place": 1_000}
_FEWEST_SQUARES = 5


def place_codes(lists: pd.DataFrame) -> pd.DataFrame:
    """Number each list's square from west to east, at each of the ``SCALES`` that the lists tell.

    A place is the scheme's own site, or a square where the sites are seldom named or much coarser.
    The lists of unknown place are taken to be from one place of their observer's own.
    """
    levels = pd.DataFrame(index=lists.index)
    if "x" in lists:
        squares = {name: _squares(lists, side) for name, side in SCALES.items()}
        wide = {name: own for name, own in squares.items() if own.nunique() >= _FEWEST_SQUARES}
        levels = levels.assign(**wide).assign(place=squares["place"])
    if "place" in lists:
        named = pd.factorize(lists["place"], sort=True)[0]
        # Transect 1 of one landscape is not transect 1 of another.
        within = pd.factorize(levels["landscape"], sort=True)[0] if "landscape" in levels else 0
        sites = pd.Series(within * len(lists) + named, lists.index).where(named >= 0)
        is_telling = sites.notna().mean() > 0.5 and "x" in lists
        if "x" not in lists or (is_telling and 2 * sites.nunique() >= levels["place"].nunique()):
            levels["place"] = sites
    observer = pd.factorize(lists["observer"], sort=True)[0]
    return levels.apply(lambda level: _with_unknown(level, observer))


def shared_places(observer: np.ndarray, place: pd.Series) -> np.ndarray:
    """Count each observer's places at which somebody else has made a list too.

    >>> shared_places(np.array([0, 0, 1, 2]), pd.Series([7, 8, 7, 9]))
    array([1, 1, 0])
    """
    visits = pd.DataFrame({"observer": observer, "place": place}).drop_duplicates()
    return np.bincount(visits["observer"], visits["place"].duplicated(keep=False)).astype(int)


def gathered(lists: pd.DataFrame, most: int) -> pd.DataFrame:
    """Move the lists to so many positions at most: the middles of those in each small square."""
    side = max(np.ptp(lists[["x", "y"]], axis=0).max() / 10_000, 1e-3)
    spots = lists[["x", "y"]].drop_duplicates()
    if len(spots) <= most:
        return lists
    while _squares(spots, side).nunique() > most:
        side *= 1.2
    return lists.assign(**lists.groupby(_squares(lists, side))[["x", "y"]].transform("mean"))


def _squares(lists: pd.DataFrame, side: float) -> pd.Series:
    return lists["x"] // side * 2**24 + lists["y"] // side


def _with_unknown(level: pd.Series, observer: np.ndarray) -> np.ndarray:
    codes, known = pd.factorize(level, sort=True)
    return np.where(codes < 0, len(known) + observer, codes)
