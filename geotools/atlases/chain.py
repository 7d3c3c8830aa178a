"""The atlas's two models, and the choices that it makes for the user."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geotools.core.errors import in_prose, listing
from geotools.core.rows import Rows
from geotools.richness.finished_map import RichnessMap
from geotools.richness.fitting import Settings, UnboundedError, X, Y
from geotools.richness.intensity import IntensityMap, map_intensity
from geotools.richness.priority import choose_sites
from geotools.richness.visit_model import Counting, map_richness
from geotools.richness.visits import RESPONSE, Roles

POLYGON_SHARE, HOME = "polygon_share", "home_km"
_LEAST_MEAN_SHARE = 0.05
# A term is worth the visits that lack it only if nearly all have it.
_MOSTLY_KNOWN = 0.8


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


def make_atlas(
    cells: pd.DataFrame,
    visits: pd.DataFrame,
    covariates: Sequence[str],
    chosen_by_user: bool,
    at: Sequence[str],
    settings: Settings,
    sites: int,
) -> Atlas:
    """Fit both models to the outputs of ``aggregate``; the cells also hold ``X`` and ``Y``."""
    covariates = [name for name in covariates if name != HOME]
    notes = []
    while True:
        try:
            sampling, richness = _models(cells, visits, covariates, at, settings)
            break
        except UnboundedError as error:
            if chosen_by_user or set(error.covariates).isdisjoint(covariates):
                raise
            notes.append(
                f"Left out {listing(error.covariates)}: too few visits fall where it varies."
            )
            covariates = [name for name in covariates if name not in error.covariates]
    columns = sampling.columns.join(richness.columns)
    if sites:
        priority = choose_sites(richness, sites, np.random.default_rng(settings.seed))
        columns = columns.join(priority).astype({"rank": "Int64"})
    notes = [*_choices(covariates, HOME in cells, richness), *notes]
    notes += [f"Sampling model: {note}" for note in sampling.model.all_notes]
    notes += [f"Richness model: {note}" for note in richness.notes]
    return Atlas(sampling, richness, covariates, columns, notes)


def _models(
    cells: pd.DataFrame,
    visits: pd.DataFrame,
    covariates: list[str],
    at: Sequence[str],
    settings: Settings,
) -> tuple[IntensityMap, RichnessMap]:
    sampling = map_intensity(
        cells,
        Rows(len(cells)),
        cells["visits"].to_numpy(float),
        cells["exposure_km2"].to_numpy(float),
        [*covariates, HOME] if HOME in cells else covariates,
        settings,
    )
    places = cells[[X, Y, *covariates]].assign(field=sampling.columns["field"])
    frame = places.set_index(cells["cell"]).loc[visits["cell"]].reset_index(drop=True)
    frame[RESPONSE] = visits["richness"].to_numpy(float)
    for name in ("collectors", "minutes", "year"):
        frame[name] = visits[name].to_numpy(float, na_value=np.nan)
    effort = tuple(name for name in ("collectors", "minutes") if _usable(frame[name]))
    time = "year" if _usable(frame["year"]) else None
    roles = Roles(tuple(covariates), "field", effort, time=time).at_visit(at)
    richness = map_richness(
        frame, Rows(len(frame)), places, roles, Counting(), replace(settings, field="exponential")
    )
    return sampling, richness


def _usable(values: pd.Series) -> bool:
    return bool((values > 0).mean() >= _MOSTLY_KNOWN and values[values > 0].nunique() > 1)


def _choices(covariates: list[str], has_home: bool, richness: RichnessMap) -> list[str]:
    roles = richness.roles
    added = [
        "the sampling field",
        *(f"log {name}" for name in roles.effort),
        *(["a straight trend over the years"] if roles.time else []),
    ]
    notes = [
        f"Both models take the covariates {listing(covariates, 30)}."
        if covariates
        else "The models take no covariate.",
        *(["The sampling model adds the distance from home."] if has_home else []),
        f"The richness model adds {in_prose(added)}.",
    ]
    if richness.rows.dropped:
        notes.append(f"Visits left out of the richness model: {richness.rows.reasons()}.")
    return notes
