"""Which species each sighting was reported as. Each is scored from its own sightings alone."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.invasives.sightings import CONFIRMED, REJECTED, UNCHECKED, UNNAMED
from geotools.tables.table import Table
from geotools.tables.taxon_columns import whole_names
from geotools.tables.taxon_names import bare_name, species_names

MOST_SPECIES = 200
NOT_STATED = "Species not stated"
_ONE = "If all are reports of one species, add --one-species."


def stated_species(table: Table, column: str | None, known: Collection[str]) -> pd.Series:
    """Return each row's species, spelt as a model knows it; missing where the row has none.

    A model that names no species takes any table of one.
    """
    if column is None:
        return pd.Series(index=table.frame.index, dtype="str")
    written = whole_names(table, column)
    distinct = [name for name in written.dropna().unique().tolist() if name != "<Null>"]
    settled = species_names([*distinct, *filter(None, known)])
    spellings = {name.casefold(): name for name in known}
    names = {}
    for text, species in zip(distinct, settled, strict=False):
        name = species or bare_name(text)
        names[text] = spellings.setdefault(name.casefold(), name)
    if len(spellings) > MOST_SPECIES:
        raise InputError(
            f"The column {column!r} of {table.name} gives {len(spellings):,} species, and the "
            f"limit is {MOST_SPECIES}. Split the table. {_ONE}"
        )
    if UNNAMED not in known:
        return written.map(names).astype("str")
    if len(set(names.values())) > 1:
        raise InputError(
            f"{table.name} holds {listing(sorted(set(names.values())))}, but the model does not "
            f"tell species apart. Fit it again with credibility. {_ONE}"
        )
    return stated_species(table, None, known)


def blank_species(stated: pd.Series, known: Collection[str]) -> str:
    """Return the species of a row that names none: the only one there is, if there is one."""
    names = {*stated.dropna().unique(), *known} or {UNNAMED}
    return names.pop() if len(names) == 1 else NOT_STATED


def refuse_identifications(
    table: Table, column: str, species: pd.Series, verdict: NDArray[np.int8]
) -> None:
    """Refuse a column that says what the mistakes turned out to be, and so gives them away."""
    claimed = species[(verdict == CONFIRMED) | (verdict == UNCHECKED)].unique()
    look_alikes = species[(verdict == REJECTED) & species.notna() & ~species.isin(claimed)]
    if species.nunique() > 1 and 2 * len(look_alikes) > np.count_nonzero(verdict == REJECTED):
        raise InputError(
            f"In {table.name}, {listing(look_alikes.unique(), 3)} in the column {column!r} are "
            f"always rejected, so it may say what was found rather than what was reported. {_ONE} "
            "To score each species by itself, name the column with --species-field."
        )
