"""A finished richness map, with the model or the two models behind it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from geotools.core.rows import Rows
from geotools.models.expectation import Expected
from geotools.richness.fitting import Model
from geotools.richness.visits import Roles, in_words


@dataclass(frozen=True)
class RichnessMap:
    model: Model
    roles: Roles
    rows: Rows
    standard: dict[str, Any]
    # The places that the model can predict, as its rows, and what it expects there.
    places: pd.DataFrame
    expected: Expected
    # A row for every place, in the input's order.
    columns: pd.DataFrame
    # The share of the variance that enters a mean.
    share: float
    # In two parts, this maps the chance of a count above ``floor``, and ``model`` the excess.
    chance: "RichnessMap | None" = None
    floor: int = 0

    @property
    def least(self) -> int:
        """The least count of a visit."""
        return self.floor if self.chance else self.model.fit.counts[0].source.family.least

    @property
    def notes(self) -> list[str]:
        notes = self.model.all_notes
        if self.least:
            notes.append("No count is 0, so the map is of visits that record a species.")
        if self.standard:
            notes.append(f"The map is for a visit with {in_words(self.standard)}.")
        if blank := self.columns["richness"].isna().sum():
            notes.append(
                f"{blank:,} of {len(self.columns):,} places have no prediction: they lack a "
                "position or a covariate, lie in a class that no visit does, or are so unlike "
                "the visits that the model could only guess."
            )
        return notes

    def summary(self) -> dict[str, Any]:
        summary = self.model.summary() | {
            "standard_visit": self.standard,
            "log_transformed": list(self.roles.effort),
        }
        if self.chance:
            summary["chance"] = {"of_more_than": self.floor, **self.chance.model.summary()}
        return summary
