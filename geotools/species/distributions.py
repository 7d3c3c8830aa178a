"""The tables of a fitted model: by cell, by cell and species, and by species."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.earth import Floats
from geotools.models.community.posterior import SpeciesLimits
from geotools.species.community import SpeciesModel
from geotools.species.protection import sites_to_protect
from geotools.species.totals import total_columns

MODELLED = ["modelled_km2", "modelled_lower_km2", "modelled_upper_km2"]


@dataclass(frozen=True)
class Distributions:
    """A model, its cells' codes and areas in km², and its species, of which some are reported."""

    model: SpeciesModel
    codes: pd.Series
    areas: Floats
    species: pd.Index
    reported: NDArray[np.bool_]

    @cached_property
    def _found(self) -> NDArray[np.bool_]:
        return self.model.found[:, self.reported]

    @cached_property
    def _chance(self) -> np.ndarray:
        """Without a fit, only the records speak."""
        community = self.model.community
        return community.chance[:, self.reported] if community else np.where(self._found, 1, np.nan)

    @cached_property
    def _limits(self) -> SpeciesLimits:
        if self.model.community:
            return self.model.community.limits(np.flatnonzero(self.reported), self.areas)
        return SpeciesLimits(self._chance, self._chance, np.empty(0))

    def by_cell(self, sites: int) -> pd.DataFrame:
        model = self.model
        counts = {"visits": model.visits, "species_recorded": self._found.sum(axis=1)}
        parts = [
            pd.DataFrame({"cell": self.codes, **counts}),
            total_columns(model, self.reported).assign(informed=model.informed),
            sites_to_protect(np.nan_to_num(self._chance), sites),
        ]
        return pd.concat(parts, axis=1)

    def occupancy(self) -> pd.DataFrame:
        """Return a row for each species and cell."""
        cells, species = self._found.shape
        chances = {
            "occupancy": self._chance,
            "lower": self._limits.lower,
            "upper": self._limits.upper,
        }
        return pd.DataFrame(
            {
                "cell": pd.Categorical.from_codes(np.tile(np.arange(cells), species), self.codes),
                "species": pd.Categorical.from_codes(
                    np.repeat(np.arange(species), cells), self.species[self.reported]
                ),
                **{
                    name: by_cell.T.astype(float).ravel().round(6)
                    for name, by_cell in chances.items()
                },
                "recorded": self._found.T.ravel(),
            },
            copy=False,
        )

    def ranges(self, recorded: pd.DataFrame) -> pd.DataFrame:
        """Return the recorded range sizes, with the modelled areas of the reported species."""
        modelled = pd.DataFrame(np.nan, self.species[self.reported], MODELLED)
        if not self.model.no_total:
            modelled[:] = self._limits.area.T
        return recorded.join(modelled).rename_axis("species").reset_index()
