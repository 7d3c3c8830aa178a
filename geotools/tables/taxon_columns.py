"""A taxon whose name is spread over the columns family, genus and species."""

import pandas as pd

from geotools.tables.table import Table

RANKS = ("genus", "family")
_EPITHET = r"[a-z][a-z.-]* ?\d*"


def higher_taxa(table: Table) -> pd.Series:
    """Return each row's genus, or its family where the genus is not known."""
    genus, family = (
        table.names(column) if column else pd.Series(index=table.frame.index, dtype="str")
        for column in map(table.find, RANKS)
    )
    return genus.mask(genus.str.lower() == "unknown").fillna(family)


def whole_names(table: Table, column: str) -> pd.Series:
    """Return the taxa, with its genus before each bare epithet such as "major" or "spp"."""
    names = table.names(column)
    if not table.find("genus"):
        return names
    epithets = names.where(names.str.fullmatch(_EPITHET))
    return (higher_taxa(table) + " " + epithets).fillna(names)
