"""Find the species that the user names among those of the records."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError, listing
from geotools.records.read.reading import listed_species
from geotools.records.records import Records
from geotools.species.shared_options import SpeciesOptions
from geotools.tables.taxon_names import species_name
from geotools.tables.text_values import name_key


@dataclass(frozen=True)
class Named:
    """For each species, whether to report it, and whether its places must stay hidden."""

    reported: NDArray[np.bool_]
    sensitive: NDArray[np.bool_]
    notes: list[str]


def read_names(options: SpeciesOptions, species: pd.Index, records: Records) -> Named:
    """Match ``--species``, ``--sensitive`` and ``--sensitive-list`` to the usable ``species``."""
    keys = species.map(name_key)
    reported = np.ones(len(species), bool)
    if options.species:
        reported = keys.isin(_typed(options.species, species, "--species"))
    # A sensitive species may well have only obscured records, none of which is usable.
    hidden = _typed(options.sensitive, records["species"].categories, "--sensitive")
    if options.sensitive_list is not None:
        listed = listed_species(options.sensitive_list, "the sensitive species")
        if not listed:
            raise InputError("--sensitive-list names no species, so it would hide nothing.")
        hidden |= listed
    sensitive = keys.isin(hidden)
    notes = []
    if options.sensitive or options.sensitive_list is not None:
        notes.append(
            f"Kept off the maps as sensitive: {listing(species[sensitive], 30)}."
            if sensitive.any()
            else "None of the sensitive species has a usable record."
        )
    return Named(reported, sensitive, notes)


def _typed(names: Sequence[str], known: pd.Index, option: str) -> set[str]:
    """Return the keys of typed names. A misspelt one is an error, since it would hide nothing."""
    keys, found = set(known.map(name_key)), set()
    for name in names:
        readings = (name, species_name(name, scientific=False), species_name(name, scientific=True))
        key = next((key for key in map(name_key, filter(None, readings)) if key in keys), None)
        if key is None:
            close = get_close_matches(name, known.tolist())
            raise InputError(
                f"{option}: no usable record is of {name!r}. "
                + (f"Did you mean {listing(close)}?" if close else f"There are {listing(known)}.")
            )
        found.add(key)
    return found
