"""Read the user's own neighbourhoods for Frescalo."""

import numpy as np
import pandas as pd
from scipy import sparse

from geotools.core.errors import InputError, listing
from geotools.declare.param import Source
from geotools.tables.reading import read_table


def read_weights(source: Source) -> pd.DataFrame:
    """Return ``cell`` and ``neighbour``, as ``code_keys`` spells them, and ``weight``."""
    table = read_table(source, "the weights")
    neighbour = table.find("neighbour", "neighbor", "neighbour_cell", "site2")
    weight = table.find("weight", "weights")
    others = [column for column in table.frame.columns if column not in (neighbour, weight)]
    cell = others[0] if len(others) == 1 else table.find("cell", "site", "target", "hectad")
    if not (cell and neighbour and weight):
        raise InputError(
            f"{table.name} needs the headings cell, neighbour and weight; "
            f"it has {listing(table.frame.columns)}."
        )
    weights = pd.DataFrame(
        {
            "cell": code_keys(table.text(cell)),
            "neighbour": code_keys(table.text(neighbour)),
            "weight": table.numbers(weight),
        }
    )
    faulty = weights.isna().any(axis=1) | (weights["weight"] < 0)
    if faulty.any():
        raise InputError(
            f"{table.row(int(faulty.argmax()))} needs two cells and a weight of 0 or more."
        )
    twice = weights.duplicated(["cell", "neighbour"]) & ~weights.duplicated()
    if twice.any():
        raise InputError(f"{table.row(int(twice.argmax()))} gives a pair of cells a second weight.")
    return weights[weights["weight"] > 0].drop_duplicates()


def code_keys(codes: pd.Series) -> pd.Series:
    return codes.astype("str").str.upper().str.replace(" ", "")


def weight_matrix(weights: pd.DataFrame, sites: pd.Series) -> sparse.csr_array:
    """Return the weights of the sites with these codes. Their other neighbours follow them."""
    own = code_keys(sites)
    weights = weights[weights["cell"].isin(own)]
    every = pd.Index(np.concatenate([own, weights["neighbour"]])).unique()
    pairs = every.get_indexer(weights["cell"]), every.get_indexer(weights["neighbour"])
    return sparse.csr_array((weights["weight"], pairs), shape=(len(every), len(every)))
