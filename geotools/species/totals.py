"""The number of species that live in each cell, for a tool that has read its records already."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.checks import Check
from geotools.core.errors import InputError
from geotools.core.ground import centres, ground_crs
from geotools.grids.grid import ground_km2
from geotools.records.records import Records
from geotools.species.community import Cells, SpeciesModel, fit_species
from geotools.species.map_checks import map_checks
from geotools.species.visits import visits_of

TOTALS = ["total_richness", "total_lower", "total_upper"]


@dataclass(frozen=True)
class Totals:
    """The ``TOTALS`` by cell, or None and the reason in whole sentences."""

    columns: pd.DataFrame | None
    reason: str | None
    checks: list[Check]


def total_richness(
    records: Records, position: np.ndarray, cells: gpd.GeoDataFrame, covariates: Sequence[str]
) -> Totals:
    """Estimate totals from the kept records, each of which lies in the cell at its ``position``."""
    visits = visits_of(records, position, len(cells), by_party=True)
    try:
        model = fit_species(visits, described(cells, cells[list(covariates)]), or_frequency=False)
    except InputError as error:
        return Totals(None, f"There is no total. {error}", [])
    if model.no_total:
        return Totals(None, model.no_total, [])
    columns = total_columns(model, np.ones(len(visits.species), bool))
    return Totals(columns.set_index(cells.index), None, map_checks(model))


def described(cells: gpd.GeoDataFrame, covariates: pd.DataFrame) -> Cells:
    """Return what the model needs of cells. A column ``inside`` has their shares in the area."""
    areas = ground_km2(cells.geometry) * np.asarray(cells.get("inside", 1.0))
    return Cells(centres(cells, ground_crs(cells)), areas, pd.DataFrame(covariates))


def total_columns(model: SpeciesModel, counted: NDArray[np.bool_]) -> pd.DataFrame:
    """Return the ``TOTALS`` of the counted species; empty values where there can be none."""
    if model.community is None or model.no_total:
        return pd.DataFrame(np.nan, range(len(model.found)), TOTALS)
    return pd.DataFrame(dict(zip(TOTALS, model.community.totals(counted), strict=True)))
