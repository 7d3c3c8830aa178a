"""The model of where each species lives, and whether the records can set its level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from geotools.core.earth import Floats
from geotools.core.errors import InputError
from geotools.models.community.basis import Group, field
from geotools.models.community.detection import Lists
from geotools.models.community.fit import fit_frequency, fit_occupancy
from geotools.models.community.posterior import Community
from geotools.species.visits import Visits

MOST_PAIRS = 50_000_000
_LEAST_SPECIES, _LEAST_CELLS = 2, 2
_LEAST_REPEATS = 20
_LARGEST_LEVEL_SD = 0.5
_FEWEST_KNOTS, _MOST_KNOTS, _CELLS_PER_KNOT = 30, 200, 5
_COVARIATE_KNOTS = 60
_NEIGHBOURS = 21
# A cell is far from any visit beyond so many steps between neighbouring cells.
_FAR = 5


@dataclass(frozen=True)
class Cells:
    """The cells' centres in metres, their areas in km², and covariates as numbers or as text."""

    centres: Floats
    areas: Floats
    covariates: pd.DataFrame


@dataclass(frozen=True)
class SpeciesModel:
    """The records by cell, and the fit if there can be one. ``no_total`` says why there is none."""

    found: NDArray[np.bool_]
    visits: NDArray[np.int64]
    informed: NDArray[np.bool_]
    community: Community | None
    no_total: str | None

    @property
    def method(self) -> str:
        return "none" if self.community is None else "frequency" if self.no_total else "occupancy"


def fit_species(visits: Visits, cells: Cells, or_frequency: bool = True) -> SpeciesModel:
    """Fit occupancy where repeat visits allow it, and otherwise how often species are listed."""
    if visits.cell_count * len(visits.species) > MOST_PAIRS:
        raise InputError(
            f"{visits.cell_count:,} cells and {len(visits.species):,} species make more than "
            f"{MOST_PAIRS:,} pairs. Take a coarser --grid, a smaller --area or a --species-list."
        )
    counts = np.bincount(visits.cell, minlength=visits.cell_count)
    visited = counts > 0
    in_cell = sparse.csr_array(
        (np.ones(len(visits), np.int32), (visits.cell, np.arange(len(visits)))),
        shape=(visits.cell_count, len(visits)),
    )
    found = (in_cell @ visits.listed).astype(bool).toarray()
    records = found, counts, _informed(cells.centres, visited)
    if len(visits.species) < _LEAST_SPECIES or visited.sum() < _LEAST_CELLS:
        lacking = "are of one species" if len(visits.species) == 1 else "lie in one cell"
        reason = (
            f"The records {lacking}, so nothing shows where people looked and found none. Give "
            "the records of the whole group, and name the species to map with --species."
        )
        return SpeciesModel(*records, None, reason)
    groups = _groups(cells, visited)
    repeats = visits.listed.nnz - int(found.sum())
    how_often = f"only {repeats:,} of the records list" if repeats else "no record lists"
    cause = f"{how_often} a species again in a cell, on another date or by other observers"
    if repeats >= _LEAST_REPEATS:
        lists = Lists(visits.listed, visits.cell, visits.month)
        popularity = Group("popularity", _popularity(cells.centres, counts)[:, None])
        community = fit_occupancy(lists, [*groups, popularity], visits.cell_count)
        if community.level_sd <= _LARGEST_LEVEL_SD:
            return SpeciesModel(*records, community, None)
        cause = "the repeat visits are too few, or find the same species too seldom, to set it"
    reason = (
        f"There is no total, because {cause}. Without enough repeats, a species that is absent "
        "cannot be told from one that was missed. A coarser --grid or more years may bring more."
    )
    return SpeciesModel(*records, fit_frequency(found, groups) if or_frequency else None, reason)


def _groups(cells: Cells, visited: NDArray[np.bool_]) -> list[Group]:
    knots = int(np.clip(visited.sum() // _CELLS_PER_KNOT, _FEWEST_KNOTS, _MOST_KNOTS))
    groups = field("space", cells.centres, visited, knots, follows_effort=True)
    numbers = cells.covariates.select_dtypes(["number", "bool"])
    for name in cells.covariates.columns.difference(numbers.columns):
        classes = cells.covariates[name]
        seen = classes.where(classes.isin(classes[visited]))
        groups.append(Group(name, pd.get_dummies(seen).to_numpy(float)))
    scores = _scores(numbers.astype(float), visited)
    if scores.size:
        groups += [Group(name, scores[[name]].to_numpy()) for name in scores]
        groups += field("covariate curves", scores.to_numpy(), visited, _COVARIATE_KNOTS)
    # Slivers along a border would otherwise set the slope.
    size = np.log(np.maximum(cells.areas / np.median(cells.areas), 0.05))
    if size[visited].std() > 0.1:
        groups.append(Group("cell size", size[:, None], follows_effort=True))
    return groups


def _scores(values: pd.DataFrame, visited: NDArray[np.bool_]) -> pd.DataFrame:
    """Return the columns that vary as z-scores, held to their range in the visited cells."""
    values = values.where(np.isfinite(values))
    values = values.loc[:, values[visited].nunique() > 1]
    known = values[visited]
    return ((values.clip(known.min(), known.max(), axis=1) - known.mean()) / known.std()).fillna(0)


def _popularity(centres: Floats, visits: NDArray[np.int64]) -> Floats:
    """Return the mean log number of visits around each cell.

    Its slope is learnt from the lists, so it helps only where popular places really differ.
    """
    apart, nearest = KDTree(centres).query(centres, min(_NEIGHBOURS, len(centres)))
    weights = np.exp(-2 * (apart / (apart[:, -1:] + 1e-9)) ** 2)
    return np.average(np.log(visits + 0.5)[nearest], axis=1, weights=weights)


def _informed(centres: Floats, visited: NDArray[np.bool_]) -> NDArray[np.bool_]:
    step = np.median(KDTree(centres).query(centres, [2])[0])
    return KDTree(centres[visited]).query(centres)[0] <= _FAR * step
