"""Tell which rows of a table, or of a table and a model, are the same sighting."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.errors import InputError
from geotools.invasives.globe import Array, Mask
from geotools.invasives.read.columns import filled_text
from geotools.invasives.sightings import UNCHECKED, UNNAMED, Sightings, keys_of
from geotools.tables.table import Table

_MADE = "auto-"
# Coordinates that a spreadsheet has rounded still agree to this many decimals.
_DECIMALS = 4
# What spreadsheets and databases add to an id, or take from it.
_RESPELLING = re.compile(r"^0+|\.0$|[{}]")


def read_ids(
    table: Table, column: str | None, content: Array, species: pd.Series, verdict: NDArray[np.int8]
) -> tuple[pd.Series, int]:
    """Return each row's id, and how many were made, from what the row says, for want of one."""
    ids = filled_text(table, column) if column else pd.Series(index=table.frame.index, dtype="str")
    missing = ids.isna().to_numpy()
    if missing.any():
        stated = pd.DataFrame(np.nan_to_num(content[missing], nan=np.inf) + 0.0)
        digest = pd.util.hash_pandas_object(stated, index=False)
        named = species[missing]
        digest ^= np.where(named == UNNAMED, np.uint64(0), keys_of(named))
        # Rows that agree in all this are still separate sightings, numbered by verdict.
        twin = pd.Series(-verdict[missing]).groupby(digest).rank(method="first").astype(int)
        made = _MADE + digest.astype("str") + "-" + twin.astype("str")
        ids = ids.fillna(made.set_axis(ids.index[missing]))
    return ids, int(missing.sum())


def distinct_rows(
    table: Table, ids: pd.Series, species: pd.Series, sightings: Sightings, placed: Mask
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row that stands for each id, and each row's position among those.

    An id may come again, as in a log that gains a line with the verdict; it may not disagree.
    """
    rows = np.flatnonzero(placed)
    unchecked = sightings.verdict[rows] == UNCHECKED
    rows = rows[np.lexsort([sightings.decided[rows], unchecked, sightings.key[rows]])]
    keys = sightings.key[rows]
    first = np.r_[True, keys[1:] != keys[:-1]][: len(rows)]
    distinct, position = rows[first], np.cumsum(first) - 1
    again, original = rows[~first], distinct[position[~first]]
    repeat, kept = sightings[again], sightings[original]
    verdict = np.where(repeat.verdict == UNCHECKED, kept.verdict, repeat.verdict)
    differs = replace(repeat, verdict=verdict, decided=kept.decided).differs(kept)
    clashes = np.flatnonzero(differs | (species.array[again] != species.array[original]))
    if len(clashes):
        one, other = original[clashes[0]], again[clashes[0]]
        raise InputError(
            f"{table.row(one)} and {table.row(other)} have the id {ids.iloc[one]!r}, but not the "
            "same species, place, dates or verdict. Keep the right one, or name the column of "
            "unique ids with --id-field."
        )
    sighting_of_row = np.full(len(table), -1)
    sighting_of_row[rows] = position
    return distinct, sighting_of_row


def refuse_renamed(
    name: str, ids: pd.Series, sightings: Sightings, earlier_ids: pd.Series, earlier: Sightings
) -> None:
    """Refuse earlier sightings that come again with their id lost or respelt, to count twice.

    Two people may sighting from one place on one day, so plainly different ids pass.
    """
    rows = np.flatnonzero(np.isin(_spots(earlier), _spots(sightings)))
    old: dict[tuple, str] = {}
    for text, place in _sightings(earlier_ids.iloc[rows], earlier[rows]):
        old[place, _bare(text)] = old[place, text.startswith(_MADE)] = text
    for text, place in _sightings(ids, sightings):
        if twin := old.get((place, _bare(text))) or old.get((place, not text.startswith(_MADE))):
            raise InputError(
                f"A report with {_named(text)} in {name} seems to be the one with {_named(twin)} "
                "in the model, and would count twice. Write the ids as in the model, name their "
                "column with --id-field, or fit the model again."
            )


def _spots(sightings: Sightings) -> Array:
    """Return one whole number for each rounded position."""
    return np.rint(sightings.degrees * 10**_DECIMALS) @ [1000 * 10**_DECIMALS, 1]


def _sightings(ids: pd.Series, sightings: Sightings) -> Iterator[tuple[str, tuple[float, float]]]:
    places = zip(_spots(sightings), np.fmin(sightings.seen, np.inf), strict=True)
    return zip(ids.tolist(), places, strict=True)


def _bare(text: str) -> str:
    return _RESPELLING.sub("", text.lower())


def _named(text: str) -> str:
    return "no id" if text.startswith(_MADE) else f"the id {text!r}"
