"""The atlas's two models, the choices that it makes for the user, and the test of them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from geotools.core.errors import InputError, in_prose, listing
from geotools.core.rows import Rows
from geotools.models.hyper import Array
from geotools.models.validation import Validation, cross_validate
from geotools.richness.finished_map import RichnessMap, expected_at, map_richness
from geotools.richness.fitting import Settings, X, Y
from geotools.richness.held_out import by_site, site_numbers
from geotools.richness.intensity import IntensityMap, map_intensity
from geotools.richness.intensity_columns import FROM_OTHERS
from geotools.richness.priority import choose_sites
from geotools.richness.visit_model import Counting
from geotools.richness.visits import (
    INSIDE,
    RESPONSE,
    Roles,
    pools_visits,
    usable_visits,
    with_groups,
)

POLYGON_SHARE, HOME, SAMPLING = "polygon_share", "home_km", "field"
_LEAST_MEAN_SHARE = 0.05
# A term is worth the visits that lack it only if nearly all have it.
_MOSTLY_KNOWN = 0.8
# Cells are hidden a third at a time, until this many give a sure verdict.
_THIRDS, _ENOUGH_HIDDEN = 3, 300


@dataclass(frozen=True)
class Choices:
    """What the user asked for."""

    covariates: Sequence[str]
    settings: Settings
    at: Sequence[str] = ()
    sampling: bool = True
    observers: bool = True
    season: bool = True
    folds: int | None = None
    sites: int = 0


@dataclass(frozen=True)
class Atlas:
    sampling: IntensityMap
    richness: RichnessMap
    covariates: list[str]
    columns: pd.DataFrame
    notes: list[str]


def usual_covariates(cells: pd.DataFrame, classes: Sequence[str]) -> list[str]:
    """Return each class with a mean share of 5% or more but the commonest, and the polygon share.

    >>> shares = pd.DataFrame({"lc_1": [0.6, 0.7], "lc_2": [0.4, 0.26], "lc_3": [0, 0.04]})
    >>> usual_covariates(shares, ["lc_1", "lc_2", "lc_3"])
    ['lc_2']
    """
    means = cells[list(classes)].mean()
    common = [
        name for name in classes if means[name] >= _LEAST_MEAN_SHARE and name != means.idxmax()
    ]
    return [*common, POLYGON_SHARE] if POLYGON_SHARE in cells else common


def with_steady_shares(cells: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Draw a cell's shares towards the area's mean where the raster covers under half of it.

    A border cell's few pixels may all be of one class, and make it the richest of the map.

    >>> cells = pd.DataFrame({"lc_1": [0.2, 0.2, 1], "valid_share": [1, 1, 0.01]})
    >>> with_steady_shares(cells, ["lc_1"])["lc_1"].round(2).tolist()
    [0.2, 0.2, 0.22]
    """
    if not classes:
        return cells
    shares, trust = cells[list(classes)], (2 * cells["valid_share"]).clip(0, 1)
    usual = shares.mul(trust, axis=0).sum() / trust.sum()
    return cells.assign(**(shares - usual).mul(trust, axis=0) + usual)


def make_atlas(
    cells: pd.DataFrame, visits: pd.DataFrame, dates: pd.DataFrame | None, choices: Choices
) -> Atlas:
    """Fit both models to the outputs of ``aggregate``; the cells also hold ``X`` and ``Y``.

    ``dates`` has the ``start`` and ``end`` of each visit's date.
    """
    if choices.folds == 1:
        raise InputError("--folds must be 2 or more, or 0 for no test.")
    chain = _Chain.of(cells, visits, dates, choices)
    counts = cells["visits"].to_numpy(float)
    sampling = plain = chain.sampling(counts)
    if HOME in cells:
        # A richness map that leaned on the distance from home would give the home away.
        sampling = chain.sampling(counts, HOME)
    frame, places = chain.with_sampling(plain)
    richness = map_richness(
        frame, Rows(len(frame)), places, chain.roles, Counting(), chain.settings
    )
    if choices.folds != 0:
        richness = richness.validated(chain.tested(choices.folds))
    columns = sampling.columns.join(richness.columns)
    columns[SAMPLING + FROM_OTHERS] = plain.columns[SAMPLING + FROM_OTHERS]
    if choices.sites:
        rng = np.random.default_rng(choices.settings.seed)
        columns = columns.join(choose_sites(richness, choices.sites, rng)).astype({"rank": "Int64"})
    covariates = list(chain.roles.covariates)
    notes = _chosen(covariates, HOME in cells, richness)
    notes += [f"Sampling model: {note}" for note in sampling.model.notes]
    notes += [f"Richness model: {note}" for note in richness.notes]
    return Atlas(sampling, richness, covariates, columns, notes)


@dataclass(frozen=True)
class _Chain:
    """The steps from counted cells to a map, which can be taken again with some cells hidden."""

    cells: pd.DataFrame
    # Each visit's cell, by position, and its own columns.
    cell: np.ndarray
    visits: pd.DataFrame
    roles: Roles
    settings: Settings

    @classmethod
    def of(
        cls, cells: pd.DataFrame, visits: pd.DataFrame, dates: pd.DataFrame | None, choices: Choices
    ) -> "_Chain":
        covariates = tuple(name for name in choices.covariates if name != HOME)
        cell = pd.Index(cells["cell"]).get_indexer(visits["cell"])
        frame = cells[[X, Y, *covariates]].iloc[cell].reset_index(drop=True)
        frame[RESPONSE] = visits["richness"].to_numpy(float)
        for name in ("collectors", "minutes", "year"):
            frame[name] = visits[name].to_numpy(float, na_value=np.nan)
        observers = visits.get("observer") if choices.observers else None
        roles = Roles(covariates, SAMPLING if choices.sampling else None, within_visited=True)
        frame, roles = with_groups(frame, roles, observers, dates, choices.season)
        single = frame[~pools_visits(frame)]
        effort = tuple(name for name in ("collectors", "minutes") if _usable(single[name]))
        roles = replace(roles, effort=effort, time="year" if _usable(single["year"]) else None)
        settings = replace(choices.settings, field="exponential")
        return cls(cells, cell, frame, roles.at_visit(choices.at), settings)

    def sampling(self, counts: Array, *more: str) -> IntensityMap:
        cells = self.cells
        return map_intensity(
            cells,
            Rows(len(cells)),
            counts,
            cells["exposure_km2"].to_numpy(float),
            [*self.roles.covariates, *more],
            replace(self.settings, field="matern"),
        )

    def with_sampling(self, sampling: IntensityMap | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the visits and the places, with any sampling field."""
        places = self.cells[[X, Y, *self.roles.covariates]].assign(**{INSIDE: self.cells["inside"]})
        if sampling is None:
            return self.visits, places
        field = sampling.columns[SAMPLING + FROM_OTHERS * self.settings.has_priors].to_numpy()
        return self.visits.assign(**{SAMPLING: field[self.cell]}), places.assign(
            **{SAMPLING: field}
        )

    def tested(self, folds: int | None) -> Validation | None:
        """Hide visited cells from both models, and compare their map with what was found there."""
        known = usable_visits(self.visits, replace(self.roles, sampling=None), Rows(len(self.cell)))
        points = known.groupby(site_numbers(known))[[X, Y]].first()
        visited = pd.MultiIndex.from_frame(self.cells[[X, Y]]).get_indexer_for(
            pd.MultiIndex.from_frame(points)
        )
        return cross_validate(
            partial(self._without, known, visited),
            points.to_numpy(),
            by_site(known, known[RESPONSE]),
            folds or _THIRDS,
            self.settings.seed,
            in_blocks=bool(folds),
            enough=np.inf if folds else _ENOUGH_HIDDEN,
        )

    def _without(
        self, known: pd.DataFrame, visited: np.ndarray, hidden: np.ndarray
    ) -> tuple[Array, Array]:
        counts = self.cells["visits"].to_numpy(float, copy=True)
        counts[visited[hidden]] = 0
        places = self.with_sampling(self.sampling(counts) if self.roles.sampling else None)[1]
        sites = places.iloc[visited]
        if self.roles.sampling:
            known = known.assign(**{SAMPLING: sites[SAMPLING].to_numpy()[site_numbers(known)]})
        return expected_at(sites, known, self.roles, Counting(), self.settings, hidden)


def _usable(values: pd.Series) -> bool:
    return bool((values > 0).mean() >= _MOSTLY_KNOWN and values[values > 0].nunique() > 1)


def _chosen(covariates: list[str], has_home: bool, richness: RichnessMap) -> list[str]:
    roles = richness.model.roles
    terms = {
        "the sampling field": roles.sampling,
        **{f"log {name}": True for name in roles.effort},
        "a straight trend over the years": roles.time,
        "the observer": roles.observers,
        "the month": roles.season,
    }
    added = [words for words, used in terms.items() if used]
    notes = [
        f"Both models take the covariates {listing(covariates, 30)}."
        if covariates
        else "The models take no covariate.",
        *(["The map of effort adds the distance from home."] if has_home else []),
        *([f"The richness model adds {in_prose(added)}."] if added else []),
    ]
    if richness.rows.dropped:
        notes.append(f"Visits left out of the richness model: {richness.rows.reasons()}.")
    return notes
